package web_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"wbbot/internal/bot/bottest"
	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/web"
	"wbbot/internal/workbenches/hostedtest"
)

func must[T any](value T, err error) T { return bottest.Must(value, err) }

func newWorld(t *testing.T, env ...string) *bottest.World {
	return withPages(t, bottest.New(t, bottest.Options{Env: env}))
}

func withPages(t *testing.T, w *bottest.World) *bottest.World {
	w.Routes.Handle("/", must(web.New(t.Context(), w.Bot())).Handler())
	w.Hub.SetCallbackURLs(w.URL + "/auth/callback")
	return w
}

// visitor is a browser without the pictures.
type visitor struct {
	*http.Client
	t *testing.T
}

type reply struct {
	*http.Response
	body string
}

func newVisitor(t *testing.T) visitor { return visitor{&http.Client{Jar: must(cookiejar.New(nil))}, t} }

func (v visitor) ask(method, address string, header ...string) reply {
	request := must(http.NewRequest(method, address, nil))
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response := must(v.Do(request))
	defer response.Body.Close()
	return reply{response, string(must(io.ReadAll(response.Body)))}
}

func (v visitor) expect(address string, status int, parts ...string) reply {
	v.t.Helper()
	r := v.ask(http.MethodGet, address)
	for _, part := range append(parts, "") {
		if r.StatusCode != status || !strings.Contains(r.body, part) {
			v.t.Fatalf("%s: want %d with %q, got %d:\n%.3000s", address, status, part, r.StatusCode, r.body)
		}
	}
	return r
}

// signIn goes through the hub's page, and returns where it ends.
func (v visitor) signIn(w *bottest.World, login, returnTo string) *url.URL {
	page := v.ask(http.MethodGet, w.URL+"/auth/signin?return="+url.QueryEscape(returnTo)).Request.URL
	form := page.Query()
	form.Set("login", login)
	response := must(v.PostForm(w.Hub.URL()+page.Path, form))
	response.Body.Close()
	return response.Request.URL
}

func pageOf(thread bottest.Thread) string {
	return regexp.MustCompile(`\[details\]\((\S+)\)`).FindStringSubmatch(thread.Await("[details]").Body)[1]
}

func TestOnlyReadersSeeARun(t *testing.T) {
	w := newWorld(t)
	pull := w.OpenPull()
	pull.Finish("secret plans", bottest.Shouting)
	page := pageOf(pull)
	newVisitor(t).expect(page+"/patch", http.StatusUnauthorized, "Sign in")

	reader := newVisitor(t)
	reader.signIn(w, bottest.Reader, "/")
	reader.expect(w.URL, http.StatusOK, "secret plans", "$0.25")
	reader.expect(page+"/patch", http.StatusOK, bottest.Shouting)
	for _, query := range []string{"state=failed", "repo=other/app", "workbench=%00%FF'", "from=r1.00000000000000000000"} {
		reader.expect(w.URL+"/?"+query, http.StatusOK, "No runs to show")
	}
	reader.expect(w.URL+"/?from=r1.%00%FF'", http.StatusOK, "secret plans")
	missing := reader.expect(w.URL+"/runs/%00%FF", http.StatusNotFound)

	w.Repo.Grant(bottest.Reader, localhub.None)
	w.Advance(6 * time.Minute)
	if hidden := reader.expect(page, http.StatusNotFound); hidden.body != missing.body {
		t.Error("a hidden run can be told from a missing one")
	}
	if list := reader.expect(w.URL, http.StatusOK, "No runs to show"); strings.Contains(list.body, "acme/app") || strings.Contains(list.body, "$0.25") {
		t.Errorf("the list tells of the repository:\n%s", list.body)
	}
	w.Repo.SetPublic(true)
	reader.expect(page, http.StatusOK, "secret plans")

	w.Hub.RevokeTokens()
	w.Advance(6 * time.Minute)
	reader.expect(page, http.StatusUnauthorized, "Sign in")
}

func TestAnEstimatedCostSaysSo(t *testing.T) {
	w := newWorld(t)
	pull := w.OpenPull()
	run := pull.Run("")
	run.Emit("usage.updated", hostedtest.Object{"kind": "delta", "cost_usd": 1, "cost_estimated": true})
	pull.Complete(run, nil)

	reader := newVisitor(t)
	reader.signIn(w, bottest.Reader, "/")
	reader.expect(pageOf(pull), http.StatusOK, "$1.25 (estimated)")
	reader.expect(w.URL, http.StatusOK, `quiet">$1.25 (estimated) ·`, "<strong>$1.25 (estimated)", "dearest day $1.25 (estimated)", ": $1.25 (estimated)</title>")
}

func TestARunsPageHasItsVerdict(t *testing.T) {
	w := withPages(t, bottest.New(t, bottest.Options{Config: "verify: make test", Embedded: true}))
	reader := newVisitor(t)
	reader.signIn(w, bottest.Reader, "/")
	shows := func(verification hostedtest.Object, parts ...string) {
		issue := w.OpenIssue()
		issue.Complete(issue.Run(""), &hostedtest.Outcome{Patch: bottest.Adding("a.txt", "a"), Verification: verification})
		reader.expect(pageOf(issue), http.StatusOK, parts...)
	}
	shows(hostedtest.Object{"verified": true, "commands": []string{"make test"}, "changed_tests": []string{"<b>_test.go"}, "changed_test_count": 30},
		"<strong>Verified</strong>", "<code>make test</code> passed", "&lt;b&gt;_test.go", "and 29 more")
	shows(hostedtest.Object{"failure": hostedtest.Object{"command": "make test", "output": "<script>", "without_patch": "passes"}},
		"<strong>Not verified</strong>", "It passes without the patch.", ">&lt;script&gt;</pre>")
	shows(nil, "<strong>Not verified</strong>", "checks were not run")
}

func TestAgentsTextAndFilesCannotRun(t *testing.T) {
	const attack = `<script>alert("x")</script>`
	w := newWorld(t)
	issue := w.OpenIssue()
	run := issue.Run(attack)
	run.Plan(hostedtest.Step{Text: attack, Status: `"><script>`})
	run.Emit("tool.started", hostedtest.Object{"name": attack, "target": attack})
	run.Ask(hostedtest.Question{Text: attack, Options: []string{attack}})
	issue.Await("**q1**")
	v := newVisitor(t)
	v.signIn(w, bottest.Reader, "/")
	bodies := v.expect(pageOf(issue), http.StatusOK, "waits for an answer").body + v.expect(w.URL, http.StatusOK).body

	issue.Say("/wb answer 1")
	run.AwaitCommands(1)
	run.Say(attack)
	run.Fail(attack+" [x](javascript:alert(1))", &hostedtest.Outcome{Patch: bottest.Adding("a.html", attack), Files: map[string]string{"a b/#1.html": attack, "notes.txt": "0123456789"}})
	issue.Await("**Failed**")
	page := v.expect(pageOf(issue), http.StatusOK, "&lt;script&gt;", "/files/a%20b/%231.html")
	if bodies += page.body; strings.Contains(bodies, "<script>") || strings.Contains(bodies, `href="javascript`) {
		t.Errorf("a script got through:\n%s", bodies)
	}
	if policy := page.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}

	file := v.expect(pageOf(issue)+"/files/a%20b/%231.html", http.StatusOK, attack).Header
	if !strings.HasPrefix(file.Get("Content-Disposition"), "attachment") || !strings.HasPrefix(file.Get("Content-Security-Policy"), "sandbox") ||
		file.Get("X-Content-Type-Options") != "nosniff" {
		t.Errorf("a returned page is served with %v", file)
	}
	if part := v.ask(http.MethodGet, pageOf(issue)+"/files/notes.txt", "Range", "bytes=2-4"); part.body != "234" {
		t.Errorf("a range gave %q", part.body)
	}
	v.expect(pageOf(issue)+"/files/other.txt", http.StatusNotFound)
}

func TestSignInCannotBeTurnedAgainstItsUser(t *testing.T) {
	w := newWorld(t)
	v := newVisitor(t)
	v.expect(w.URL+"/auth/callback?code=theirs&state=", http.StatusBadRequest, "was not started here")
	for _, returnTo := range []string{"//example.com", "@example.com", "https://example.com/"} {
		if end := v.signIn(w, bottest.Reader, returnTo); "http://"+end.Host != w.URL {
			t.Errorf("%s led to %s", returnTo, end)
		}
	}
	if forged := v.ask(http.MethodPost, w.URL+"/auth/signout", "Sec-Fetch-Site", "cross-site"); forged.StatusCode != http.StatusForbidden {
		t.Errorf("a request from another site got %d", forged.StatusCode)
	}
	v.expect(w.URL, http.StatusOK, "Sign out")

	home := must(url.Parse(w.URL))
	stolen := v.Jar.Cookies(home)
	v.ask(http.MethodPost, w.URL+"/auth/signout", "Sec-Fetch-Site", "same-origin")
	v.Jar.SetCookies(home, stolen)
	v.expect(w.URL, http.StatusUnauthorized)
}

func TestSlowAccessCheckBringsNoSessionBack(t *testing.T) {
	for name, c := range map[string]struct {
		check     string // the request to GitHub during which the other tab acts
		signAgain bool
	}{
		"signed out during the list of repositories": {check: "/user/installations"},
		"signed out during the check of one":         {check: "/repos/acme/app"},
		"signed in again":                            {check: "/user/installations", signAgain: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			pull := w.OpenPull()
			pull.Finish("", "")
			page, home, v := pageOf(pull), must(url.Parse(w.URL)), newVisitor(t)
			w.Repo.SetPublic(true)
			v.signIn(w, "stranger", "/static/none")
			earlier := v.Jar.Cookies(home)

			w.Hub.Inject(hubtest.Fault{Method: http.MethodGet, Path: c.check, Before: func() {
				if c.signAgain {
					v.signIn(w, bottest.Writer, "/")
				} else {
					v.ask(http.MethodPost, w.URL+"/auth/signout")
				}
			}})
			v.expect(page, http.StatusUnauthorized)
			if c.signAgain {
				v.expect(w.URL, http.StatusOK, bottest.Writer)
			} else {
				v.expect(page, http.StatusUnauthorized)
			}
			v.Jar.SetCookies(home, earlier)
			v.expect(page, http.StatusUnauthorized)
		})
	}
}

func TestAccessIsRememberedBetweenPages(t *testing.T) {
	w := newWorld(t)
	v := newVisitor(t)
	v.signIn(w, bottest.Reader, "/")
	v.expect(w.URL, http.StatusOK)
	if asked := w.Hub.Requests(http.MethodGet, "/user/installations"); len(asked) != 1 {
		t.Errorf("GitHub was asked %d times", len(asked))
	}
}

func TestPagesReadNoBody(t *testing.T) {
	w := newWorld(t)
	for _, path := range []string{"/auth/signin", "/auth/callback", "/setup", "/setup/created"} {
		const form = "--x\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\nb\r\n--x--\r\n"
		body := strings.NewReader(form)
		request := httptest.NewRequest(http.MethodGet, path, body)
		request.Header.Set("Content-Type", "multipart/form-data; boundary=x")
		request.AddCookie(&http.Cookie{Name: "wbbot-signin", Value: "state=s"})
		if w.Routes.ServeHTTP(httptest.NewRecorder(), request); body.Len() < len(form) {
			t.Errorf("%s read a stranger's body", path)
		}
	}
}

func TestCookiesBehindHTTPS(t *testing.T) {
	recorder := httptest.NewRecorder()
	newWorld(t, "WBBOT_PUBLIC_URL=https://bot.example.com").Routes.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/auth/signin", nil))
	cookie := must(http.ParseSetCookie(recorder.Header().Get("Set-Cookie")))
	if !cookie.Secure || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || !strings.HasPrefix(cookie.Name, "__Host-") {
		t.Errorf("the cookie is %s", cookie)
	}
}

func TestCustomPropertiesHideNoRun(t *testing.T) {
	w := newWorld(t)
	w.Repo.SetProperty("teams", "billing", "search")
	pull := w.OpenPull()
	pull.Run("secret plans")
	reader, passerby := newVisitor(t), newVisitor(t)
	reader.signIn(w, bottest.Reader, "/")
	reader.expect(w.URL, http.StatusOK, "secret plans")
	w.Repo.SetPublic(true)
	passerby.signIn(w, "passerby", "/")
	passerby.expect(pageOf(pull), http.StatusOK, "secret plans")
}
