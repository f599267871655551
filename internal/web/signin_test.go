package web_test

import (
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"wbbot/internal/bot/bottest"
	"wbbot/internal/localhub/hubtest"
)

var nextLink = regexp.MustCompile(`id="next" href="([^"]*)"`)

// next is where a page's main button leads.
func (r reply) next() string {
	return must(r.Request.URL.Parse(html.UnescapeString(nextLink.FindStringSubmatch(r.body)[1]))).String()
}

// confirm fills in one field of the hub's page as the reader, and returns the page that it leads to.
func (v visitor) confirm(page reply, field string) reply {
	form, action := page.Request.URL.Query(), *page.Request.URL
	form.Set(field, bottest.Reader)
	action.RawQuery = ""
	response := must(v.PostForm(action.String(), form))
	defer response.Body.Close()
	return reply{response, string(must(io.ReadAll(response.Body)))}
}

// atGitHub opens a page, and presses its button to sign in.
func (v visitor) atGitHub(address string) reply {
	return v.expect(v.expect(address, http.StatusUnauthorized).next(), http.StatusOK, "Sign in to")
}

func TestAFailedSignInNamesItsCauseAndLeadsBack(t *testing.T) {
	t.Parallel()
	const exchange = "/login/oauth/access_token"
	failing := func(fault hubtest.Fault) func(*testing.T, *bottest.World, visitor) {
		return func(_ *testing.T, w *bottest.World, _ visitor) { w.Hub.Inject(fault) }
	}
	for name, c := range map[string]struct {
		prepare      func(*testing.T, *bottest.World, visitor)
		field, cause string
	}{
		"declined":                 {func(*testing.T, *bottest.World, visitor) {}, "decline", "You declined the sign-in at GitHub."},
		"GitHub is down":           {failing(hubtest.Fault{Path: exchange, Status: 503, Body: "unicorn"}), "login", "GitHub answered 503 Service Unavailable."},
		"GitHub drops the request": {failing(hubtest.Fault{Path: exchange, LoseReply: true}), "login", "The request to GitHub failed: EOF."},
		"its API is down":          {failing(hubtest.Fault{Path: "/user", Status: 503, Message: "No server"}), "login", "The request to GitHub failed: No server."},
		"its API is limited":       {failing(hubtest.Fault{Path: "/user", Status: 429}), "login", "rate limit holds until"},
		"GitHub hangs": {func(t *testing.T, w *bottest.World, _ visitor) {
			w.Hub.Inject(hubtest.Fault{Path: exchange, After: func() { <-t.Context().Done() }})
		}, "login", "GitHub did not answer in time."},
		"too slow": {func(_ *testing.T, w *bottest.World, v visitor) {
			site := must(url.Parse(w.URL))
			for _, cookie := range v.Jar.Cookies(site) {
				v.Jar.SetCookies(site, []*http.Cookie{{Name: cookie.Name, Path: "/", MaxAge: -1}})
			}
		}, "login", "This sign-in was not started here, or took too long."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, v := newWorld(t), newVisitor(t)
			pull := w.OpenPull()
			pull.Run("secret plans")
			form := v.atGitHub(pageOf(pull))
			c.prepare(t, w, v)
			failed := v.confirm(form, c.field)
			if !strings.Contains(failed.body, c.cause) || !strings.Contains(w.Log.String(), c.cause) {
				t.Fatalf("want %q on the page and in the log:\n%s", c.cause, failed.body)
			}
			if code := failed.Request.URL.Query().Get("code"); code != "" && strings.Contains(w.Log.String(), code) {
				t.Error("the log holds the sign-in's code")
			}
			end := v.confirm(v.expect(failed.next(), http.StatusOK), "login")
			if end.Request.URL.String() != pageOf(pull) || !strings.Contains(end.body, "secret plans") {
				t.Errorf("the retry led to %s", end.Request.URL)
			}
		})
	}
}

func TestAWrongClientSecretIsNamed(t *testing.T) {
	t.Parallel()
	w, v := newWorld(t, "WBBOT_GITHUB_CLIENT_SECRET=mistyped"), newVisitor(t)
	failed := v.confirm(v.atGitHub(w.URL+"/schedules"), "login")
	if all := failed.body + w.Log.String(); strings.Count(all, "WBBOT_GITHUB_CLIENT_SECRET") != 2 || strings.Contains(all, "mistyped") {
		t.Errorf("want the setting's name, not its value, on the page and in the log:\n%s", all)
	}
}

func TestSigningInFromManyTabs(t *testing.T) {
	t.Parallel()
	w, v := newWorld(t), newVisitor(t)
	for range 30 { // that were abandoned
		v.atGitHub(w.URL)
	}
	first, second := v.atGitHub(w.URL+"/schedules"), v.atGitHub(w.URL+"/?state=failed")
	if cookies := v.Jar.Cookies(must(url.Parse(w.URL))); len(cookies) != 10 {
		t.Errorf("the browser holds %d cookies", len(cookies))
	}
	for _, tab := range []struct {
		form reply
		path string
	}{{first, "/schedules"}, {second, "/?state=failed"}, {first, "/schedules"}} { // the last is the back button
		if end := v.confirm(tab.form, "login"); end.StatusCode != http.StatusOK || end.Request.URL.RequestURI() != tab.path {
			t.Errorf("the tab of %s got %d at %s", tab.path, end.StatusCode, end.Request.URL)
		}
	}
}

func TestALimitedReaderIsToldToTryAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pull := w.OpenPull()
	pull.Run("secret plans")
	w.Repo.SetPublic(true)
	for _, login := range []string{bottest.Reader, "passerby"} {
		v := newVisitor(t)
		v.signIn(w, login, "/")
		w.Advance(6 * time.Minute)
		w.Hub.LimitUser(login, time.Minute)
		v.expect(w.URL, http.StatusTooManyRequests, "Try again")
		limited := v.expect(pageOf(pull), http.StatusTooManyRequests, "Try again", "rate limit")
		w.Advance(time.Minute)
		v.expect(limited.next(), http.StatusOK, "secret plans")
	}
	// The limit may come between two requests, and as a 403.
	for login, path := range map[string]string{bottest.Writer: "/user/installations/*/repositories", "stranger": "/repos/acme/app"} {
		v := newVisitor(t)
		v.signIn(w, login, "/")
		w.Advance(6 * time.Minute)
		w.Hub.Inject(hubtest.Fault{Path: path, Status: http.StatusForbidden, Message: "You have exceeded a secondary rate limit."})
		v.expect(v.expect(pageOf(pull), http.StatusTooManyRequests, "Try again").next(), http.StatusOK, "secret plans")
	}
}
