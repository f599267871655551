package localhub

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

const (
	signInCodeTTL = 10 * time.Minute
	userTokenTTL  = 8 * time.Hour
)

// A signIn is an authorization whose code has not been exchanged.
type signIn struct {
	login, callback, challenge string
	expiresAt                  time.Time
}

// UserToken issues the token that a person would get by signing in through the App.
func (h *Hub) UserToken(login string) string {
	defer h.lock()()
	return h.issueUserToken(login)
}

func (h *Hub) issueUserToken(login string) string {
	t := &token{secret: newSecret("ghu_"), user: login, grants: grants{}, expiresAt: h.now().Add(userTokenTTL)}
	for p := range h.settings.grants {
		t.grants[p] = read
	}
	h.tokens[t.secret] = t
	return t.secret
}

// authorize shows the page on which a person picks their login, and takes its answer.
func authorize(c *call) reply {
	fields, callbacks := c.fields(), c.hub.settings.callbackURLs
	callback := cmp.Or(fields.Get("redirect_uri"), cmp.Or(callbacks...))
	switch {
	case fields.Get("client_id") != c.hub.app.ClientID:
		return form{Title: "No App has this client_id"}.reply(http.StatusNotFound)
	case !slices.Contains(callbacks, callback):
		return form{Title: "The redirect_uri is not associated with this application"}.reply(http.StatusBadRequest)
	case fields.Has("code_challenge") && fields.Get("code_challenge_method") != "S256":
		return form{Title: "The code_challenge_method must be S256"}.reply(http.StatusBadRequest)
	case c.Method == http.MethodGet:
		fields.Del("login")
		return form{Title: "Sign in to " + c.hub.settings.name, Button: "Authorize", Action: c.URL.Path, Hidden: fields}.reply(http.StatusOK)
	}
	code := rand.Text()
	c.hub.signIns[code] = signIn{cmp.Or(fields.Get("login"), defaultLogin), callback, fields.Get("code_challenge"), c.hub.now().Add(signInCodeTTL)}
	return sendBack(callback, "code", code, "state", fields.Get("state"))
}

// exchangeCode, like GitHub, gives its errors with status 200, and JSON only to those who ask.
func exchangeCode(c *call) reply {
	answer := c.redeem(c.fields())
	if strings.Contains(c.Header.Get("Accept"), "application/json") {
		return ok(answer)
	}
	values := url.Values{}
	for name, value := range answer {
		values.Set(name, value)
	}
	return rawReply(http.StatusOK, "application/x-www-form-urlencoded", []byte(values.Encode()))
}

func (c *call) redeem(fields url.Values) map[string]string {
	h := c.hub
	id, secret, _ := c.BasicAuth()
	if cmp.Or(id, fields.Get("client_id")) != h.app.ClientID || cmp.Or(secret, fields.Get("client_secret")) != h.app.ClientSecret {
		return map[string]string{"error": "incorrect_client_credentials"}
	}
	s, found := h.signIns[fields.Get("code")]
	delete(h.signIns, fields.Get("code"))
	proof := sha256.Sum256([]byte(fields.Get("code_verifier")))
	switch {
	case !found || !h.now().Before(s.expiresAt):
		return map[string]string{"error": "bad_verification_code"}
	case cmp.Or(fields.Get("redirect_uri"), s.callback) != s.callback:
		return map[string]string{"error": "redirect_uri_mismatch"}
	case s.challenge != "" && s.challenge != base64.RawURLEncoding.EncodeToString(proof[:]):
		return map[string]string{"error": "invalid_grant"}
	}
	return map[string]string{"access_token": h.issueUserToken(s.login), "token_type": "bearer", "scope": ""}
}

func asUser(e endpoint) endpoint {
	return withToken(func(c *call) reply {
		if c.token.user == "" {
			return problem(http.StatusForbidden, notAccessible)
		}
		return e(c)
	})
}

func getSignedInUser(c *call) reply { return ok(c.hub.userJSON(c.token.user)) }

func (c *call) reachedIn(in *installation) []*Repo {
	return where(c.hub.repos, func(r *Repo) bool { return r.installation == in && c.token.reaches(r) })
}

func listUserInstallations(c *call) reply {
	found := where(c.hub.installations, func(in *installation) bool { return len(c.reachedIn(in)) > 0 })
	views, links := page(c, found, c.hub.installationJSON)
	return ok(struct {
		Total         int                    `json:"total_count"`
		Installations []*github.Installation `json:"installations"`
	}{len(found), views}).linking(links)
}

func listUserRepos(c *call) reply {
	if reached := c.reachedIn(c.hub.installationByID(c.number("id"))); len(reached) > 0 {
		return c.repoList(reached)
	}
	return notFound()
}
