package endpoint

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"wbbot/internal/localhub/apps"
	"wbbot/internal/localhub/state"
)

// inRepo finds the repository and demands one of the permissions: read for GET, else write.
func inRepo(e Func, anyOf ...apps.Permission) Func {
	return func(c *Call) Reply {
		if !c.authenticate() {
			return badCredentials()
		}
		if limit, limited := c.rateLimit(); limited {
			return limit
		}
		owner, name := c.PathValue("owner"), c.PathValue("repo")
		if c.Repo = c.Hub.FindRepo(owner, name); owner == "" {
			c.Repo = c.Hub.RepoByID(c.Number("repoID"))
		}
		if !c.Token.Sees(c.Repo) {
			return NotFound()
		}
		needed, moved := apps.Write, http.StatusTemporaryRedirect
		if c.Method == http.MethodGet || c.Method == http.MethodHead {
			needed, moved = apps.Read, http.StatusMovedPermanently
		}
		allowed := slices.ContainsFunc(anyOf, func(p apps.Permission) bool { return c.Token.May(c.Repo, p, needed) })
		switch {
		case owner != "" && !c.Repo.IsNamed(owner+"/"+name):
			rest := strings.TrimPrefix(c.URL.RequestURI(), state.APIRoot+"/repos/"+owner+"/"+name)
			return Redirect(moved, fmt.Sprintf("%s/repositories/%d%s", c.Hub.APIURL(), c.Repo.ID, rest))
		case !allowed && c.Token == nil:
			return Problem(http.StatusUnauthorized, "Requires authentication")
		case !allowed:
			return Problem(http.StatusForbidden, NotAccessible)
		}
		return e(c)
	}
}

// NotAccessible is GitHub's message for a token that lacks a permission.
const NotAccessible = "Resource not accessible by integration"

// AsApp lets through only requests with the App's JSON web token.
func AsApp(e Func) Func {
	return func(c *Call) Reply {
		signed := strings.TrimPrefix(c.Header.Get("Authorization"), "Bearer ")
		if err := c.Hub.App.CheckJWT(signed); err != nil {
			return Problem(http.StatusUnauthorized, "A JSON web token could not be decoded: "+err.Error())
		}
		return e(c)
	}
}

// AsUser lets through only requests with a person's token.
func AsUser(e Func) Func {
	return WithToken(func(c *Call) Reply {
		if c.Token.User == "" {
			return Problem(http.StatusForbidden, NotAccessible)
		}
		return e(c)
	})
}

// authenticate sets the call's token, and reports false for wrong credentials. A request with none is anonymous, and passes.
func (c *Call) authenticate() bool {
	header := c.Header.Get("Authorization")
	_, secret, _ := strings.Cut(header, " ")
	c.Token = c.Hub.ValidToken(secret)
	return header == "" || c.Token != nil
}

// rateLimit is the answer to a person who has used up their requests.
func (c *Call) rateLimit() (limit Reply, limited bool) {
	if c.Token == nil || c.Token.User == "" {
		return limit, false
	}
	until := c.Hub.Account(c.Token.User).LimitedUntil
	limit = Problem(http.StatusTooManyRequests, "API rate limit exceeded for this user.")
	limit.Header.Set("X-Ratelimit-Remaining", "0")
	limit.Header.Set("X-Ratelimit-Reset", fmt.Sprint(until.Unix()))
	return limit, c.Hub.Now().Before(until)
}

func badCredentials() Reply { return Problem(http.StatusUnauthorized, "Bad credentials") }

// WithToken lets through only requests with a valid access token of either kind.
func WithToken(e Func) Func {
	return func(c *Call) Reply {
		if !c.authenticate() || c.Token == nil {
			return badCredentials()
		}
		if limit, limited := c.rateLimit(); limited {
			return limit
		}
		return e(c)
	}
}

// AsInstallation lets through only requests with an installation's token.
func AsInstallation(e Func) Func {
	return WithToken(func(c *Call) Reply {
		if c.Token.Installation == nil {
			return Problem(http.StatusForbidden, "You must authenticate with an installation access token.")
		}
		return e(c)
	})
}
