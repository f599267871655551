package localhub

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/google/go-github/v62/github"
)

type manifest struct {
	Name, URL    string
	Hook         struct{ URL string } `json:"hook_attributes"`
	RedirectURL  string               `json:"redirect_url"`
	CallbackURLs []string             `json:"callback_urls"`
	SetupURL     string               `json:"setup_url"`
	Events       []string             `json:"default_events"`
	Permissions  grants               `json:"default_permissions"`
}

// A pendingApp is a confirmed manifest whose code has not been exchanged.
type pendingApp struct {
	manifest
	owner     string
	expiresAt time.Time
}

// eventNeeds gives the permissions, one of which an App needs to subscribe to an event.
// The events of installations are absent: they always come, and GitHub refuses a manifest that names them.
var eventNeeds = map[string][]permission{
	"check_run": {checks}, "check_suite": {checks}, "issue_comment": {issues, pullRequests}, "issues": {issues},
	"pull_request": {pullRequests}, "pull_request_review": {pullRequests}, "pull_request_review_comment": {pullRequests},
	"pull_request_review_thread": {pullRequests}, "push": {contents}, "repository": {metadata},
}

func parseManifest(text string) (manifest, error) {
	m := manifest{Permissions: grants{metadata: read}}
	if err := json.Unmarshal([]byte(text), &m); err != nil {
		return m, err
	}
	for field, value := range map[string]string{"url": m.URL, "redirect_url": m.RedirectURL, "hook_attributes.url": m.Hook.URL} {
		if address, err := url.Parse(value); err != nil || address.Host == "" {
			return m, fmt.Errorf("%s must be a URL", field)
		}
	}
	for _, event := range m.Events {
		if !slices.ContainsFunc(eventNeeds[event], func(p permission) bool { return m.Permissions.allow(p, read) }) {
			return m, fmt.Errorf("the default event %s is not supported by the permissions", event)
		}
	}
	return m, nil
}

// registerApp shows the manifest's confirmation page, and takes its answer.
func registerApp(c *call) reply {
	fields := c.fields()
	m, err := parseManifest(fields.Get("manifest"))
	switch {
	case err != nil:
		return form{Title: "Invalid GitHub App configuration: " + err.Error()}.reply(http.StatusUnprocessableEntity)
	case !fields.Has("confirm"):
		return form{Title: "Create GitHub App " + m.Name, Button: "Create GitHub App", Action: c.URL.Path, Hidden: fields}.reply(http.StatusOK)
	}
	if org := c.PathValue("org"); org != "" {
		c.hub.account(org).kind = "Organization"
	}
	code := rand.Text()
	c.hub.manifests[code] = pendingApp{m, cmp.Or(c.PathValue("org"), fields.Get("login"), defaultLogin), c.hub.now().Add(time.Hour)}
	return sendBack(m.RedirectURL, "code", code, "state", fields.Get("state"))
}

// convertManifest remakes the hub's one App, which keeps its ID, slug and secrets.
func convertManifest(c *call) reply {
	h := c.hub
	m, found := h.manifests[c.PathValue("code")]
	delete(h.manifests, c.PathValue("code"))
	if !found || !h.now().Before(m.expiresAt) {
		return notFound()
	}
	h.app.Owner, h.outbox.url = m.owner, m.Hook.URL
	h.settings = appSettings{name: cmp.Or(m.Name, appSlug), grants: grants{}, events: m.Events, callbackURLs: m.CallbackURLs, setupURL: m.SetupURL}
	maps.Copy(h.settings.grants, m.Permissions)
	h.notify()
	return created(struct {
		*github.App
		ClientID      string `json:"client_id"`
		ClientSecret  string `json:"client_secret"`
		WebhookSecret string `json:"webhook_secret"`
		PEM           string `json:"pem"`
	}{h.appJSON(), h.app.ClientID, h.app.ClientSecret, h.app.WebhookSecret, string(h.app.PEM)})
}

// installApp installs the App on its owner's account, without asking.
func installApp(c *call) reply {
	h := c.hub
	in := h.installationOf(h.app.Owner)
	if in == nil {
		in = h.addInstallation(h.app.Owner, nil)
	}
	if h.settings.setupURL == "" {
		return form{Title: "The App is installed on " + in.owner}.reply(http.StatusOK)
	}
	return sendBack(h.settings.setupURL, "installation_id", fmt.Sprint(in.id), "setup_action", "install", "state", c.query("state"))
}
