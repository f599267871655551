package localhub

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"
)

type permission string

const (
	metadata     permission = "metadata"
	contents     permission = "contents"
	issues       permission = "issues"
	pullRequests permission = "pull_requests"
	checks       permission = "checks"
	actions      permission = "actions"
	workflows    permission = "workflows"
)

type access string

const (
	read  access = "read"
	write access = "write"
)

type grants map[permission]access

func (g grants) allow(p permission, a access) bool { return g[p] == write || g[p] == read && a == read }

func (g grants) json() *github.InstallationPermissions {
	view := &github.InstallationPermissions{}
	data, _ := json.Marshal(g) // strings both ways, so neither call fails
	_ = json.Unmarshal(data, view)
	return view
}

// appSettings is what the App's owner can change.
type appSettings struct {
	name         string
	grants       grants
	events       []string
	callbackURLs []string
	setupURL     string
}

func defaultSettings() appSettings {
	return appSettings{
		name:   appSlug,
		grants: grants{metadata: read, contents: write, issues: write, pullRequests: write, checks: write, actions: read},
		events: []string{"issue_comment", "issues", "pull_request", "pull_request_review", "pull_request_review_comment", "push"},
	}
}

func (s appSettings) receives(event string) bool {
	return slices.Contains(s.events, event) || strings.HasPrefix(event, "installation") ||
		event == "check_run" && s.grants.allow(checks, write)
}

// SetPermission sets one of the App's permissions, named as in the API, to "read", "write" or "" for none.
// The App starts with all that wbbot needs but "workflows". As on GitHub, a token gains nothing after it is issued.
func (h *Hub) SetPermission(name, level string) {
	defer h.lock()()
	h.settings.grants[permission(name)] = access(level)
	if level == "" {
		delete(h.settings.grants, permission(name))
	}
	for _, in := range h.installations {
		h.emit("installation", in, in.owner, event{Action: "new_permissions_accepted"})
	}
}

// SetEvents replaces the events that the App subscribes to.
func (h *Hub) SetEvents(events ...string) {
	defer h.lock()()
	h.settings.events = slices.Clone(events)
}

// SetCallbackURLs says where signing in may lead back to. The App starts with none.
func (h *Hub) SetCallbackURLs(urls ...string) {
	defer h.lock()()
	h.settings.callbackURLs = slices.Clone(urls)
}
