package localhub

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// inRepo finds the repository and demands one of the permissions: read for GET, else write.
func inRepo(e endpoint, anyOf ...permission) endpoint {
	return func(c *call) reply {
		if !c.authenticate() {
			return badCredentials()
		}
		owner, name := c.PathValue("owner"), c.PathValue("repo")
		if c.repo = c.hub.findRepo(owner, name); owner == "" {
			c.repo = c.hub.repoByID(c.number("repoID"))
		}
		if !c.token.sees(c.repo) {
			return notFound()
		}
		needed, moved := write, http.StatusTemporaryRedirect
		if c.Method == http.MethodGet || c.Method == http.MethodHead {
			needed, moved = read, http.StatusMovedPermanently
		}
		allowed := slices.ContainsFunc(anyOf, func(p permission) bool { return c.token.may(c.repo, p, needed) })
		switch {
		case owner != "" && !c.repo.isNamed(owner+"/"+name):
			rest := strings.TrimPrefix(c.URL.RequestURI(), apiRoot+"/repos/"+owner+"/"+name)
			return redirect(moved, fmt.Sprintf("%s/repositories/%d%s", c.hub.APIURL(), c.repo.id, rest))
		case !allowed && c.token == nil:
			return problem(http.StatusUnauthorized, "Requires authentication")
		case !allowed:
			return problem(http.StatusForbidden, notAccessible)
		case needed == write:
			return withinBudget(e)(c)
		}
		return e(c)
	}
}

const notAccessible = "Resource not accessible by integration"

var writeLimits = map[time.Duration]int{time.Minute: 80, time.Hour: 500}

// withinBudget counts a write against the installation, or answers with GitHub's secondary rate limit.
func withinBudget(e endpoint) endpoint {
	return func(c *call) reply {
		if !c.hub.opts.WriteBudget {
			return e(c)
		}
		in, now := c.token.installation, c.hub.now()
		var wait time.Duration
		for window, limit := range writeLimits {
			if len(in.writes) >= limit {
				wait = max(wait, in.writes[len(in.writes)-limit].Add(window).Sub(now))
			}
		}
		if wait == 0 {
			in.writes = append(in.writes[max(0, len(in.writes)-writeLimits[time.Hour]):], now)
			return e(c)
		}
		refusal := jsonReply(http.StatusForbidden, struct {
			Message       string `json:"message"`
			Documentation string `json:"documentation_url"`
		}{
			"You have exceeded a secondary rate limit and have been temporarily blocked from content creation. Please retry your request again later.",
			"https://docs.github.com/rest/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits",
		})
		refusal.header.Set("Retry-After", strconv.Itoa(int(wait.Seconds())))
		return refusal
	}
}
