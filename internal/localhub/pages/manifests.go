package pages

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

	"wbbot/internal/localhub/apps"
	"wbbot/internal/localhub/endpoint"
	"wbbot/internal/localhub/state"
)

type manifest struct {
	Name, URL    string
	Public       bool
	Hook         struct{ URL string } `json:"hook_attributes"`
	RedirectURL  string               `json:"redirect_url"`
	CallbackURLs []string             `json:"callback_urls"`
	SetupURL     string               `json:"setup_url"`
	Events       []string             `json:"default_events"`
	Permissions  apps.Grants          `json:"default_permissions"`
}

// A pendingApp is a confirmed manifest whose code has not been exchanged.
type pendingApp struct {
	manifest
	owner     string
	expiresAt time.Time
}

// eventNeeds gives the permissions, one of which an App needs to subscribe to an event.
// Those of apps.AlwaysSent are absent: they always come, and GitHub refuses a manifest that names them.
var eventNeeds = map[string][]apps.Permission{
	"status": {apps.Statuses}, "check_run": {apps.Checks}, "check_suite": {apps.Checks}, "issue_comment": {apps.Issues, apps.PullRequests}, "issues": {apps.Issues},
	"pull_request": {apps.PullRequests}, "pull_request_review": {apps.PullRequests}, "pull_request_review_comment": {apps.PullRequests},
	"pull_request_review_thread": {apps.PullRequests}, "push": {apps.Contents}, "repository": {apps.Metadata},
	"installation_target": {apps.Metadata},
}

func parseManifest(text string) (manifest, error) {
	m := manifest{Permissions: apps.Grants{apps.Metadata: apps.Read}}
	if err := json.Unmarshal([]byte(text), &m); err != nil {
		return m, err
	}
	for field, value := range map[string]string{"url": m.URL, "redirect_url": m.RedirectURL, "hook_attributes.url": m.Hook.URL} {
		if address, err := url.Parse(value); err != nil || address.Host == "" {
			return m, fmt.Errorf("%s must be a URL", field)
		}
	}
	for _, event := range m.Events {
		if !slices.ContainsFunc(eventNeeds[event], func(p apps.Permission) bool { return m.Permissions.Allow(p, apps.Read) }) {
			return m, fmt.Errorf("the default event %s is not supported by the permissions", event)
		}
	}
	return m, nil
}

// registerApp shows the manifest's confirmation page, and takes its answer.
func (p codes) registerApp(c *endpoint.Call) endpoint.Reply {
	fields := formFields(c)
	m, err := parseManifest(fields.Get("manifest"))
	switch {
	case err != nil:
		return form{Title: "Invalid GitHub App configuration: " + err.Error()}.reply(http.StatusUnprocessableEntity)
	case !fields.Has("confirm"):
		return form{Title: "Create GitHub App " + m.Name, Button: "Create GitHub App", Action: c.URL.Path, Hidden: fields}.reply(http.StatusOK)
	}
	login := cmp.Or(fields.Get("login"), defaultLogin)
	if org := c.PathValue("org"); org != "" {
		c.Hub.AddMember(org, login)
	}
	code := rand.Text()
	p.manifests[code] = pendingApp{m, cmp.Or(c.PathValue("org"), login), c.Hub.Now().Add(time.Hour)}
	return redirectWith(m.RedirectURL, "code", code, "state", fields.Get("state"))
}

// convertManifest remakes the hub's one App, which keeps its ID, slug and secrets.
func (p codes) convertManifest(c *endpoint.Call) endpoint.Reply {
	h := c.Hub
	m, found := p.manifests[c.PathValue("code")]
	delete(p.manifests, c.PathValue("code"))
	if !found || !h.Now().Before(m.expiresAt) {
		return endpoint.NotFound()
	}
	h.App.Owner, h.Outbox.URL = m.owner, m.Hook.URL
	h.Settings = apps.Settings{Name: cmp.Or(m.Name, apps.Slug), Public: m.Public, Grants: apps.Grants{}, Events: m.Events, CallbackURLs: m.CallbackURLs, SetupURL: m.SetupURL}
	maps.Copy(h.Settings.Grants, m.Permissions)
	h.Notify()
	return endpoint.Created(struct {
		*github.App
		ClientID      string `json:"client_id"`
		ClientSecret  string `json:"client_secret"`
		WebhookSecret string `json:"webhook_secret"`
		PEM           string `json:"pem"`
	}{h.AppJSON(), h.App.ClientID, h.App.ClientSecret, h.App.WebhookSecret, string(h.App.PEM)})
}

// installApp installs the App on the account with the ID target_id, or else on its owner's, without asking.
// Where that needs approval, it only requests it.
func installApp(c *endpoint.Call) endpoint.Reply {
	h := c.Hub
	target := h.App.Owner
	if id := c.Query("target_id"); id != "" {
		target = ""
		for login, account := range h.Accounts {
			if fmt.Sprint(account.ID) == id {
				target = login
			}
		}
	}
	if target == "" || !h.MayInstall(target) {
		return pageNotFound()
	}
	in := h.InstallationOf(target)
	if in == nil && h.Account(target).NeedsApproval {
		h.Requests = append(h.Requests, &state.InstallationRequest{ID: h.NextID(), Owner: target, CreatedAt: h.Now()})
		if h.Settings.SetupURL == "" {
			return form{Title: "The owners of " + target + " have been asked"}.reply(http.StatusOK)
		}
		return redirectWith(h.Settings.SetupURL, "setup_action", "request")
	}
	if in == nil {
		in = h.AddInstallation(target, nil)
	}
	if h.Settings.SetupURL == "" {
		return form{Title: "The App is installed on " + in.Owner}.reply(http.StatusOK)
	}
	return redirectWith(h.Settings.SetupURL, "installation_id", fmt.Sprint(in.ID), "setup_action", "install", "state", c.Query("state"))
}
