package rest

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"path"
	"strconv"
	"strings"

	"github.com/google/go-github/v62/github"

	"wbbot/internal/localhub/endpoint"
	"wbbot/internal/localhub/gitcli"
	"wbbot/internal/localhub/state"
)

// maxInlineContent is the size above which GitHub serves a file's bytes only raw.
const maxInlineContent = 1 << 20

func getContents(c *endpoint.Call) endpoint.Reply {
	if len(c.Repo.Tips) == 0 {
		return endpoint.Problem(http.StatusNotFound, "This repository is empty.")
	}
	ref := cmp.Or(c.Query("ref"), state.DefaultBranch)
	commit, err := c.Repo.Resolve(ref)
	if err != nil {
		return endpoint.Problem(http.StatusNotFound, "No commit found for the ref "+ref)
	}
	name := strings.Trim(c.PathValue("path"), "/")
	id, err := gitcli.Trimmed(c.Repo.Git().Run("rev-parse", "--verify", commit+":"+name))
	if err != nil {
		return endpoint.NotFound()
	}
	content, err := c.Repo.Git().Run("cat-file", "blob", id)
	if err != nil {
		return listFolder(c.Repo, name, id)
	}
	if c.Accepts("raw") {
		return endpoint.Media("raw", []byte(content))
	}
	file := contentJSON("file", name, id)
	file.Size, file.Encoding, file.Content = new(len(content)), new("none"), new("")
	if len(content) <= maxInlineContent {
		file.Encoding, file.Content = new("base64"), new(base64.StdEncoding.EncodeToString([]byte(content)))
	}
	return endpoint.OK(file)
}

func listFolder(r *state.Repo, folder, tree string) endpoint.Reply {
	out, err := r.Git().Run("ls-tree", "-z", tree)
	if err != nil {
		return endpoint.NotFound()
	}
	entries := []*github.RepositoryContent{}
	for line := range strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 }) {
		info, name, _ := strings.Cut(line, "\t")
		modeTypeID := strings.Fields(info)
		kind := cmp.Or(map[string]string{"040000": "dir", "120000": "symlink"}[modeTypeID[0]], "file")
		entries = append(entries, contentJSON(kind, path.Join(folder, name), modeTypeID[2]))
	}
	return endpoint.OK(entries)
}

func contentJSON(kind, name, id string) *github.RepositoryContent {
	return &github.RepositoryContent{Type: &kind, Name: new(path.Base(name)), Path: &name, SHA: &id}
}

func getTree(c *endpoint.Call) endpoint.Reply {
	id, args := c.PathValue("sha"), []string{"ls-tree", "-z", "--long"}
	if c.Query("recursive") != "" {
		args = append(args, "-r", "-t")
	}
	if c.Repo.Git().ObjectType(id) != "tree" {
		return endpoint.NotFound()
	}
	out, err := c.Repo.Git().Run(append(args, id)...)
	if err != nil {
		return endpoint.NotFound()
	}
	// go-github's type for an entry is made for requests, and leaves out the size.
	type entry struct {
		Path string `json:"path"`
		Mode string `json:"mode"`
		Type string `json:"type"`
		SHA  string `json:"sha"`
		Size int    `json:"size,omitempty"`
	}
	entries := []entry{}
	for line := range strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 }) {
		info, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(info)
		size, _ := strconv.Atoi(fields[3]) // only a blob has one
		entries = append(entries, entry{name, fields[0], fields[1], fields[2], size})
	}
	return endpoint.OK(struct {
		SHA       string  `json:"sha"`
		Tree      []entry `json:"tree"`
		Truncated bool    `json:"truncated"`
	}{SHA: id, Tree: entries})
}
