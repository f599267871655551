package state

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

// Role is what a person may do in a repository.
type Role string

// The roles, from least to most.
const (
	None     Role = "none"
	Read     Role = "read"
	Triage   Role = "triage"
	Write    Role = "write"
	Maintain Role = "maintain"
	Admin    Role = "admin"
)

// Account is a person, an organization or a bot.
type Account struct {
	ID      int64
	login   string
	Kind    string
	members []*Account // of an organization
	// LimitedUntil is when a person's tokens may make requests again.
	LimitedUntil time.Time
	// NeedsApproval makes an attempt to install the App on an organization a request to its owners.
	NeedsApproval bool
}

// Account finds an account, and makes it if this is its first mention. Logins ignore case.
func (h *Hub) Account(login string) *Account {
	key := strings.ToLower(login)
	if h.Accounts[key] == nil {
		h.Accounts[key] = &Account{ID: h.NextID(), login: login, Kind: "User"}
		if strings.HasSuffix(login, "[bot]") {
			h.Accounts[key].Kind = "Bot"
		}
	}
	return h.Accounts[key]
}

// AddMember makes a person a member of an organization.
func (h *Hub) AddMember(org, login string) {
	account := h.Account(org)
	account.Kind, account.members = "Organization", append(account.members, h.Account(login))
}

// MayAuthorize reports whether a person can sign in through the App. A private App admits only its owner's members.
func (h *Hub) MayAuthorize(login string) bool {
	return h.MayInstall(login) || slices.Contains(h.Account(h.App.Owner).members, h.Account(login))
}

// MayInstall reports whether the App can be installed on an account. A private App can be only on its owner's.
func (h *Hub) MayInstall(login string) bool {
	return h.Settings.Public || strings.EqualFold(login, h.App.Owner)
}

// grantedRole leaves out what a public repository allows to anyone.
func (r *Repo) grantedRole(login string) Role {
	if strings.EqualFold(login, r.Owner) {
		return Admin
	}
	return cmp.Or(r.Roles[r.Hub.Account(login)], r.BaseRole, None)
}

// Role is a person's role, which is at least Read in a public repository.
func (r *Repo) Role(login string) Role {
	if granted := r.grantedRole(login); granted != None || !r.Public {
		return granted
	}
	return Read
}

func (r *Repo) association(login string) string {
	who := r.Hub.Account(login)
	switch {
	case r.Associations[who] != "":
		return r.Associations[who]
	case strings.EqualFold(login, r.Owner):
		return "OWNER"
	case cmp.Or(r.Roles[who], None) != None:
		return "COLLABORATOR"
	}
	return "NONE"
}

// UserJSON is an account as the API and events show it.
func (h *Hub) UserJSON(login string) *github.User {
	who := h.Account(login)
	return &github.User{
		ID:        new(who.ID),
		Login:     new(who.login),
		Type:      new(who.Kind),
		SiteAdmin: new(false),
		URL:       new(h.APIURL() + "/users/" + url.PathEscape(who.login)),
		HTMLURL:   new(h.URL + "/" + url.PathEscape(who.login)),
	}
}
