package localhub

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"time"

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
)

type access string

const (
	read  access = "read"
	write access = "write"
)

type grants map[permission]access

var appGrants = grants{metadata: read, contents: write, issues: write, pullRequests: write, checks: write, actions: read}

func (g grants) allow(p permission, a access) bool { return g[p] == write || g[p] == read && a == read }

func (g grants) json() *github.InstallationPermissions {
	of := func(p permission) *string {
		if g[p] == "" {
			return nil
		}
		return new(string(g[p]))
	}
	return &github.InstallationPermissions{
		Metadata: of(metadata), Contents: of(contents), Issues: of(issues),
		PullRequests: of(pullRequests), Checks: of(checks), Actions: of(actions),
	}
}

type token struct {
	secret       string
	installation *installation
	only         []*Repo // empty unless narrowed
	grants       grants
	expiresAt    time.Time
}

// reaches is false for a nil token, which stands for an anonymous client.
func (t *token) reaches(r *Repo) bool {
	return t != nil && r.installation == t.installation && (len(t.only) == 0 || slices.Contains(t.only, r))
}

func (t *token) sees(r *Repo) bool { return r != nil && (r.public || t.reaches(r)) }

func (t *token) may(r *Repo, p permission, a access) bool {
	return r.public && a == read || t.reaches(r) && t.grants.allow(p, a)
}

// Token issues an installation token for the repository, as the App would get one.
func (r *Repo) Token() string {
	defer r.hub.lock()()
	if r.installation == nil {
		return ""
	}
	return r.hub.issueToken(r.installation, []*Repo{r}, appGrants).secret
}

// RevokeTokens makes every token issued so far answer 401.
func (h *Hub) RevokeTokens() {
	defer h.lock()()
	clear(h.tokens)
}

func (h *Hub) issueToken(in *installation, only []*Repo, g grants) *token {
	t := &token{
		secret:       "ghs_" + (rand.Text() + rand.Text())[:36],
		installation: in,
		only:         only,
		grants:       g,
		expiresAt:    h.now().Add(h.opts.TokenTTL),
	}
	h.tokens[t.secret] = t
	return t
}

func (h *Hub) liveToken(secret string) *token {
	if t := h.tokens[secret]; t != nil && h.now().Before(t.expiresAt) {
		return t
	}
	return nil
}

// authenticate reports false for bad credentials. Giving none is not bad.
func (c *call) authenticate() bool {
	header := c.Header.Get("Authorization")
	_, secret, _ := strings.Cut(header, " ")
	c.token = c.hub.liveToken(secret)
	return header == "" || c.token != nil
}

func badCredentials() reply { return problem(http.StatusUnauthorized, "Bad credentials") }

func asInstallation(e endpoint) endpoint {
	return func(c *call) reply {
		if !c.authenticate() || c.token == nil {
			return badCredentials()
		}
		return e(c)
	}
}

// inRepo finds the repository and demands one of the permissions: read for GET, else write.
func inRepo(e endpoint, anyOf ...permission) endpoint {
	return func(c *call) reply {
		if !c.authenticate() {
			return badCredentials()
		}
		c.repo = c.hub.findRepo(c.PathValue("owner"), c.PathValue("repo"))
		if id := c.number("repoID"); id != 0 {
			c.repo = c.hub.repoByID(id)
		}
		if !c.token.sees(c.repo) {
			return notFound()
		}
		needed := write
		if c.Method == http.MethodGet || c.Method == http.MethodHead {
			needed = read
		}
		switch {
		case slices.ContainsFunc(anyOf, func(p permission) bool { return c.token.may(c.repo, p, needed) }):
			return e(c)
		case c.token == nil:
			return problem(http.StatusUnauthorized, "Requires authentication")
		}
		return problem(http.StatusForbidden, "Resource not accessible by integration")
	}
}

func createToken(c *call) reply {
	at := slices.IndexFunc(c.hub.installations, func(in *installation) bool { return in.id == c.number("id") })
	if at < 0 {
		return notFound()
	}
	in := c.hub.installations[at]
	var input struct {
		Names       []string `json:"repositories"`
		IDs         []int64  `json:"repository_ids"`
		Permissions grants   `json:"permissions"`
	}
	if !c.decode(&input) {
		return badJSON()
	}
	var only []*Repo
	for _, name := range input.Names {
		only = append(only, c.hub.findRepo(in.owner, name))
	}
	for _, id := range input.IDs {
		only = append(only, c.hub.repoByID(id))
	}
	var views []*github.Repository
	for _, repo := range only {
		if repo == nil || repo.installation != in {
			return problem(http.StatusUnprocessableEntity,
				"There is at least one repository that does not exist or is not accessible to the parent installation.")
		}
		views = append(views, repo.json())
	}
	granted := appGrants
	if len(input.Permissions) > 0 {
		granted = grants{metadata: read}
	}
	for p, a := range input.Permissions {
		if a != read && a != write || !appGrants.allow(p, a) {
			return problem(http.StatusUnprocessableEntity, "The permissions requested are not granted to this installation.")
		}
		granted[p] = a
	}
	t := c.hub.issueToken(in, only, granted)
	return created(github.InstallationToken{
		Token: new(t.secret), ExpiresAt: stamp(t.expiresAt), Permissions: granted.json(), Repositories: views,
	})
}

func revokeToken(c *call) reply {
	delete(c.hub.tokens, c.token.secret)
	return reply{status: http.StatusNoContent}
}
