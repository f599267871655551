package localhub

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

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

type account struct {
	id    int64
	login string
	kind  string
}

// account exists from its first mention. Logins ignore case.
func (h *Hub) account(login string) *account {
	key := strings.ToLower(login)
	if h.accounts[key] == nil {
		h.accounts[key] = &account{id: h.nextID(), login: login, kind: "User"}
		if strings.HasSuffix(login, "[bot]") {
			h.accounts[key].kind = "Bot"
		}
	}
	return h.accounts[key]
}

// SetUserType overrides an account's type, which is "Bot" for a login that ends in [bot], else "User".
func (h *Hub) SetUserType(login, kind string) {
	defer h.lock()()
	h.account(login).kind = kind
}

// Grant sets a person's role.
func (r *Repo) Grant(login string, role Role) {
	defer r.hub.lock()()
	r.roles[r.hub.account(login)] = role
	r.hub.notify()
}

// SetAssociation sets the author_association that a person is shown with, whatever their role.
func (r *Repo) SetAssociation(login, association string) {
	defer r.hub.lock()()
	r.associations[r.hub.account(login)] = association
}

// grantedRole leaves out what a public repository allows to anyone.
func (r *Repo) grantedRole(login string) Role {
	if strings.EqualFold(login, r.owner) {
		return Admin
	}
	return cmp.Or(r.roles[r.hub.account(login)], None)
}

func (r *Repo) role(login string) Role {
	if granted := r.grantedRole(login); granted != None || !r.public {
		return granted
	}
	return Read
}

func (role Role) permissions() map[string]bool {
	rank := slices.Index([]Role{Read, Triage, Write, Maintain, Admin}, role)
	return map[string]bool{"pull": rank >= 0, "triage": rank >= 1, "push": rank >= 2, "maintain": rank >= 3, "admin": rank >= 4}
}

func (r *Repo) association(login string) string {
	who := r.hub.account(login)
	switch {
	case r.associations[who] != "":
		return r.associations[who]
	case strings.EqualFold(login, r.owner):
		return "OWNER"
	case cmp.Or(r.roles[who], None) != None:
		return "COLLABORATOR"
	}
	return "NONE"
}

func (h *Hub) userJSON(login string) *github.User {
	who := h.account(login)
	return &github.User{
		ID:        new(who.id),
		Login:     new(who.login),
		Type:      new(who.kind),
		SiteAdmin: new(false),
		URL:       new(h.APIURL() + "/users/" + url.PathEscape(who.login)),
		HTMLURL:   new(h.url + "/" + url.PathEscape(who.login)),
	}
}

func getUser(c *call) reply {
	if c.hub.accounts[strings.ToLower(c.PathValue("user"))] == nil {
		return notFound()
	}
	return ok(c.hub.userJSON(c.PathValue("user")))
}

func getPermission(c *call) reply {
	login := c.PathValue("user")
	role := c.repo.role(login)
	user := c.hub.userJSON(login)
	user.RoleName = new(string(role))
	return ok(struct {
		Permission Role         `json:"permission"`
		RoleName   Role         `json:"role_name"`
		User       *github.User `json:"user"`
	}{cmp.Or(map[Role]Role{Maintain: Write, Triage: Read}[role], role), role, user})
}
