package pages

import (
	"bytes"
	"html/template"
	"net/http"
	"net/url"

	"wbbot/internal/localhub/apps"
	"wbbot/internal/localhub/endpoint"
)

// A form is a page on which a person says who they are and confirms. Without a Button it is only a message.
type form struct {
	Title, Button string
	Action        string
	Hidden        url.Values
	CanDecline    bool
}

var formPage = template.Must(template.New("form").Parse(`<!doctype html>
<html lang="en">
<meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{{.Title}}</title>
<h1>{{.Title}}</h1>
{{if .Button}}<form method="post" action="{{.Action}}">
{{range $name, $values := .Hidden}}<input type="hidden" name="{{$name}}" value="{{index $values 0}}">
{{end}}<label>Login <input id="login" name="login" placeholder="` + defaultLogin + `"></label>
<button id="confirm" name="confirm" value="yes">{{.Button}}</button>
{{if .CanDecline}}<button id="decline" name="decline" value="yes">Cancel</button>{{end}}
</form>{{end}}
</html>
`))

// defaultLogin is who confirms a form that was left empty.
const defaultLogin = "octocat"

func (f form) reply(status int) endpoint.Reply {
	var page bytes.Buffer
	if err := formPage.Execute(&page, f); err != nil {
		return endpoint.ServerError(err)
	}
	return endpoint.Raw(status, "text/html; charset=utf-8", page.Bytes())
}

// pageNotFound is all that GitHub tells someone who may not use a private App.
func pageNotFound() endpoint.Reply { return form{Title: "Page not found"}.reply(http.StatusNotFound) }

// formFields merges a request's query and its posted form. The form wins where both have a field.
func formFields(c *endpoint.Call) url.Values {
	fields, _ := url.ParseQuery(string(c.RawBody) + "&" + c.URL.RawQuery)
	return fields
}

// redirectWith redirects the browser to an App's address. It adds the pairs of name and value to the query, except those with an empty value.
func redirectWith(address string, pairs ...string) endpoint.Reply {
	target, err := url.Parse(address)
	if err != nil {
		return form{Title: err.Error()}.reply(http.StatusBadRequest)
	}
	query := target.Query()
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	target.RawQuery = query.Encode()
	return endpoint.Redirect(http.StatusFound, target.String())
}

// codes holds the one-time codes that the pages have given out. The hub's lock guards it.
type codes struct {
	manifests map[string]pendingApp
	signIns   map[string]signIn
}

// Register adds the routes of the pages, and of the two calls that exchange their codes.
func Register(r endpoint.Router) {
	p := codes{map[string]pendingApp{}, map[string]signIn{}}
	registerViews(r)
	r.API("POST", "/app-manifests/{code}/conversions", p.convertManifest)
	r.Route("POST /settings/apps/new", p.registerApp)
	r.Route("POST /organizations/{org}/settings/apps/new", p.registerApp)
	r.Route("GET /apps/"+apps.Slug+"/installations/new", installApp)
	r.Route("GET /github-apps/"+apps.Slug+"/installations/new", installApp)
	r.Route("GET /github-apps/"+apps.Slug+"/installations/new/permissions", installApp)
	r.Route("GET /login/oauth/authorize", p.authorize)
	r.Route("POST /login/oauth/authorize", p.authorize)
	r.Route("POST /login/oauth/access_token", p.exchangeCode)
}
