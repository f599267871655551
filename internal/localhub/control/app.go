package control

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"wbbot/internal/localhub/apps"
	"wbbot/internal/localhub/state"
)

// App returns what a server needs to act as the App.
func (h *Hub) App() apps.App {
	defer h.lock()()
	return h.state.App
}

// Install gives the App access to the repository. All but forks start that way.
func (r *Repo) Install() {
	defer r.lock()()
	r.state.Install()
}

// Uninstall takes the repository out of its installation.
func (r *Repo) Uninstall() {
	defer r.lock()()
	r.state.Uninstall()
}

// UninstallApp removes the App from an account and all its repositories, and ends its tokens there.
func (h *Hub) UninstallApp(owner string) {
	defer h.lock()()
	in := h.state.InstallationOf(owner)
	if in == nil {
		return
	}
	var removed []*github.Repository
	for _, r := range h.state.Repos {
		if r.Installation == in {
			r.Installation, removed = nil, append(removed, r.BriefJSON())
		}
	}
	h.state.Installations = state.Where(h.state.Installations, func(other *state.Installation) bool { return other != in })
	maps.DeleteFunc(h.state.Tokens, func(_ string, t *state.Token) bool { return t.Installation == in })
	h.state.Emit("installation", in, owner, state.Event{Action: "deleted", Repositories: removed})
}

// SuspendApp suspends the App's installation on an account, which ends its tokens there.
func (h *Hub) SuspendApp(owner string) {
	defer h.lock()()
	if in := h.state.InstallationOf(owner); in != nil {
		in.SuspendedAt = h.state.Now()
		maps.DeleteFunc(h.state.Tokens, func(_ string, t *state.Token) bool { return t.Installation == in })
		h.state.Emit("installation", in, owner, state.Event{Action: "suspend"})
	}
}

// HoldInstallation makes installing the App on an account, from its page, a request that waits for approve.
func (h *Hub) HoldInstallation(owner string) (approve func()) {
	defer h.lock()()
	h.state.Account(owner).NeedsApproval = true
	return func() {
		defer h.lock()()
		h.state.Account(owner).NeedsApproval = false
		others := state.Where(h.state.Requests, func(r *state.InstallationRequest) bool { return !strings.EqualFold(r.Owner, owner) })
		if len(others) < len(h.state.Requests) {
			h.state.Requests = others
			h.state.AddInstallation(owner, nil)
		}
	}
}

// LimitUser answers a person's tokens with a rate limit for a while.
func (h *Hub) LimitUser(login string, d time.Duration) {
	defer h.lock()()
	h.state.Account(login).LimitedUntil = h.state.Now().Add(d)
}

// InstallationID is 0 where the App is not installed.
func (r *Repo) InstallationID() int64 {
	defer r.lock()()
	if r.state.Installation == nil {
		return 0
	}
	return r.state.Installation.ID
}

// SetPermission sets one of the App's permissions, named as in the API, to "read", "write" or "" for none.
// The App starts with all that wbbot needs but "workflows". As on GitHub, a token gains nothing after it is issued.
func (h *Hub) SetPermission(name, level string) {
	defer h.lock()()
	h.state.Settings.Grants[apps.Permission(name)] = apps.Access(level)
	if level == "" {
		delete(h.state.Settings.Grants, apps.Permission(name))
	}
	for _, in := range h.state.Installations {
		h.state.Emit("installation", in, in.Owner, state.Event{Action: "new_permissions_accepted"})
	}
}

// SetAppPublic says whether accounts other than the App's owner can install it and sign in. It starts public.
func (h *Hub) SetAppPublic(public bool) {
	defer h.lock()()
	h.state.Settings.Public = public
}

// SetEvents replaces the events that the App subscribes to.
func (h *Hub) SetEvents(events ...string) {
	defer h.lock()()
	h.state.Settings.Events = slices.Clone(events)
}

// SetCallbackURLs says where signing in may lead back to. The App starts with none.
func (h *Hub) SetCallbackURLs(urls ...string) {
	defer h.lock()()
	h.state.Settings.CallbackURLs = slices.Clone(urls)
}

// UserToken issues the token that a person would get by signing in through the App.
func (h *Hub) UserToken(login string) string {
	defer h.lock()()
	return h.state.IssueUserToken(login)
}

// Token issues an installation token for the repository, as the App would get one.
func (r *Repo) Token() string {
	defer r.lock()()
	if r.state.Installation == nil {
		return ""
	}
	return r.state.Hub.IssueToken(r.state.Installation, []*state.Repo{r.state}, r.state.Hub.Settings.Grants).Secret
}

// InstallationOfToken is the ID of the installation that a valid token belongs to, or 0.
func (h *Hub) InstallationOfToken(secret string) int64 {
	defer h.lock()()
	if t := h.state.ValidToken(secret); t != nil && t.Installation != nil {
		return t.Installation.ID
	}
	return 0
}

// RevokeTokens makes every token issued so far answer 401.
func (h *Hub) RevokeTokens() {
	defer h.lock()()
	clear(h.state.Tokens)
}
