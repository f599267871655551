package pages

import (
	"bytes"
	"fmt"
	"html/template"
	"net/http"
	"regexp"
	"strconv"

	"wbbot/internal/localhub/endpoint"
	"wbbot/internal/localhub/state"
	"wbbot/internal/text/markdown"
)

// A view is a page that a link in a comment, or on a run's page, leads to. It can only be read.
type view struct {
	Title    string
	Comments []state.Comment
	Text     string // what git printed
}

// hiddenHTML is what GitHub would not show of the bot's comments.
var hiddenHTML = regexp.MustCompile(`<!--.*?-->|</?(?:details|summary|sub)>`)

var viewPage = template.Must(template.New("view").Funcs(template.FuncMap{
	"markdown": func(body string) template.HTML {
		return template.HTML(markdown.HTML(hiddenHTML.ReplaceAllString(body, "")))
	},
}).Parse(`<!doctype html>
<html lang="en">
<meta charset="utf-8"><meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<title>{{.Title}}</title>
<style>
body { max-width: 50rem; margin: 1rem auto; padding: 0 1rem; font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
article { margin: 1rem 0; padding: 0 1rem; border: 1px solid #8886; border-radius: 8px; }
h2 { font-size: 1rem; }
pre { white-space: pre-wrap; }
</style>
<h1>{{.Title}}</h1>
<p><small>This is a stand-in for GitHub, whose pages can only be read.</small></p>
{{range .Comments}}<article><h2>{{.User}}{{if .Path}} on {{.Path}}:{{.Line}}{{end}}</h2>{{markdown .Body}}</article>{{end}}
{{with .Text}}<pre>{{.}}</pre>{{end}}
</html>
`))

// viewing serves a view of the repository in the path. show reports whether there is one.
func viewing(show func(c *endpoint.Call, repo *state.Repo) (view, bool)) endpoint.Func {
	return func(c *endpoint.Call) endpoint.Reply {
		repo := c.Hub.FindRepo(c.PathValue("owner"), c.PathValue("repo"))
		if repo == nil {
			return pageNotFound()
		}
		v, found := show(c, repo)
		if !found {
			return pageNotFound()
		}
		var page bytes.Buffer
		if err := viewPage.Execute(&page, v); err != nil {
			return endpoint.ServerError(err)
		}
		return endpoint.Raw(http.StatusOK, "text/html; charset=utf-8", page.Bytes())
	}
}

func showThread(c *endpoint.Call, repo *state.Repo) (view, bool) {
	number, _ := strconv.Atoi(c.PathValue("number"))
	if number < 1 || number > len(repo.Threads) {
		return view{}, false
	}
	t := repo.Threads[number-1]
	v := view{Title: fmt.Sprintf("%s #%d", t.Info.Title, number), Comments: []state.Comment{{User: t.Info.Author, Body: t.Info.Body}}}
	for _, comment := range t.Comments {
		v.Comments = append(v.Comments, *comment)
	}
	return v, true
}

// showCommit shows a commit with its changes: the one that is named, or the tip of a branch.
func showCommit(c *endpoint.Call, repo *state.Repo) (view, bool) {
	rev := c.PathValue("rev")
	shown, err := repo.Git().Run("show", "--stat", "--patch", "--no-color", "--end-of-options", rev+"^{commit}", "--")
	return view{Title: repo.FullName() + " at " + rev, Text: shown}, err == nil
}

func registerViews(r endpoint.Router) {
	for _, path := range []string{"/issues/{number}", "/pull/{number}"} {
		r.Route("GET /{owner}/{repo}"+path, viewing(showThread))
	}
	for _, path := range []string{"/commit/{rev}", "/tree/{rev...}"} {
		r.Route("GET /{owner}/{repo}"+path, viewing(showCommit))
	}
}
