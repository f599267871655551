package localhub

import (
	"bytes"
	"html/template"
	"net/http"
	"net/url"
)

// A form is a page on which a person says who they are and confirms. Without a Button it is only a message.
type form struct {
	Title, Button string
	Action        string
	Hidden        url.Values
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
</form>{{end}}
</html>
`))

// defaultLogin is who confirms a form that was left empty.
const defaultLogin = "octocat"

func (f form) reply(status int) reply {
	var page bytes.Buffer
	if err := formPage.Execute(&page, f); err != nil {
		return serverError(err)
	}
	return rawReply(status, "text/html; charset=utf-8", page.Bytes())
}

// fields joins a request's query and its posted form, which wins.
func (c *call) fields() url.Values {
	fields, _ := url.ParseQuery(string(c.body) + "&" + c.URL.RawQuery)
	return fields
}

// sendBack redirects the browser to an App's address, with those pairs of name and value added whose value is not empty.
func sendBack(address string, pairs ...string) reply {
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
	return redirect(http.StatusFound, target.String())
}
