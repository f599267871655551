package pages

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

	"wbbot/internal/localhub/endpoint"
)

const signInCodeTTL = 10 * time.Minute

// A signIn is an authorization whose code has not been exchanged.
type signIn struct {
	login, callback, challenge string
	expiresAt                  time.Time
}

// authorize shows the page on which a person picks their login, and takes its answer.
func (p codes) authorize(c *endpoint.Call) endpoint.Reply {
	fields, callbacks := formFields(c), c.Hub.Settings.CallbackURLs
	callback := cmp.Or(fields.Get("redirect_uri"), cmp.Or(callbacks...))
	switch {
	case fields.Get("client_id") != c.Hub.App.ClientID:
		return form{Title: "No App has this client_id"}.reply(http.StatusNotFound)
	case !slices.Contains(callbacks, callback):
		return form{Title: "The redirect_uri is not associated with this application"}.reply(http.StatusBadRequest)
	case fields.Has("code_challenge") && fields.Get("code_challenge_method") != "S256":
		return form{Title: "The code_challenge_method must be S256"}.reply(http.StatusBadRequest)
	case c.Method == http.MethodGet:
		fields.Del("login")
		return form{Title: "Sign in to " + c.Hub.Settings.Name, Button: "Authorize", Action: c.URL.Path, Hidden: fields, CanDecline: true}.reply(http.StatusOK)
	case fields.Has("decline"):
		return redirectWith(callback, "error", "access_denied", "error_description", "The user has denied your application access.", "state", fields.Get("state"))
	}
	login, code := cmp.Or(fields.Get("login"), defaultLogin), rand.Text()
	if !c.Hub.MayAuthorize(login) {
		return pageNotFound()
	}
	p.signIns[code] = signIn{login, callback, fields.Get("code_challenge"), c.Hub.Now().Add(signInCodeTTL)}
	return redirectWith(callback, "code", code, "state", fields.Get("state"))
}

// A tokenAnswer has either an error or the rest.
type tokenAnswer struct {
	Error       string  `json:"error,omitempty"`
	AccessToken string  `json:"access_token,omitempty"`
	TokenType   string  `json:"token_type,omitempty"`
	Scope       *string `json:"scope,omitempty"`
}

func (a tokenAnswer) values() url.Values {
	if a.Error != "" {
		return url.Values{"error": {a.Error}}
	}
	return url.Values{"access_token": {a.AccessToken}, "token_type": {a.TokenType}, "scope": {*a.Scope}}
}

// exchangeCode trades a sign-in's code for a token. Like GitHub, it gives errors with status 200, and JSON only on request.
func (p codes) exchangeCode(c *endpoint.Call) endpoint.Reply {
	answer := p.redeem(c)
	if strings.Contains(c.Header.Get("Accept"), "application/json") {
		return endpoint.OK(answer)
	}
	return endpoint.Raw(http.StatusOK, "application/x-www-form-urlencoded", []byte(answer.values().Encode()))
}

func (p codes) redeem(c *endpoint.Call) tokenAnswer {
	h, fields := c.Hub, formFields(c)
	id, secret, _ := c.BasicAuth()
	if cmp.Or(id, fields.Get("client_id")) != h.App.ClientID || cmp.Or(secret, fields.Get("client_secret")) != h.App.ClientSecret {
		return tokenAnswer{Error: "incorrect_client_credentials"}
	}
	s, found := p.signIns[fields.Get("code")]
	delete(p.signIns, fields.Get("code"))
	proof := sha256.Sum256([]byte(fields.Get("code_verifier")))
	switch {
	case !found || !h.Now().Before(s.expiresAt):
		return tokenAnswer{Error: "bad_verification_code"}
	case cmp.Or(fields.Get("redirect_uri"), s.callback) != s.callback:
		return tokenAnswer{Error: "redirect_uri_mismatch"}
	case s.challenge != "" && s.challenge != base64.RawURLEncoding.EncodeToString(proof[:]):
		return tokenAnswer{Error: "invalid_grant"}
	}
	return tokenAnswer{AccessToken: h.IssueUserToken(s.login), TokenType: "bearer", Scope: new("")}
}
