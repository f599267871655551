package graphql

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"wbbot/internal/localhub/endpoint"
	"wbbot/internal/localhub/state"
)

// templatePath matches a single template, and each in a folder of several.
var templatePath = regexp.MustCompile(`(?i)^(?:\.github/|docs/)?pull_request_template(?:\.md|\.txt|/[^/]+\.md)?$`)

func pullRequestTemplates(c *endpoint.Call, v graphVariables) endpoint.Reply {
	r := c.Hub.FindRepo(v.Owner, v.Name)
	if !c.Token.Sees(r) {
		return graphError("NOT_FOUND", fmt.Sprintf("Could not resolve to a Repository with the name '%s/%s'.", v.Owner, v.Name))
	}
	tip := r.Tips[state.DefaultBranch]
	names, err := r.Git().Run("ls-tree", "-r", "-z", "--name-only", tip)
	if err != nil {
		return endpoint.ServerError(err)
	}
	templates := []templateNode{}
	for name := range strings.SplitSeq(names, "\x00") {
		if !templatePath.MatchString(name) {
			continue
		}
		body, err := r.Git().Run("cat-file", "blob", tip+":"+name)
		if err != nil {
			return endpoint.ServerError(err)
		}
		templates = append(templates, templateNode{path.Base(name), body})
	}
	return endpoint.OK(graphAnswer{Data: &graphData{Repository: &repositoryNode{PullRequestTemplates: templates}}})
}
