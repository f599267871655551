package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/testenv"
	"wbbot/internal/testenv/wbbottest"
	"wbbot/internal/workbenches/hostedtest"
)

func TestFromSetupToALiveRunInABrowser(t *testing.T) {
	t.Parallel()
	b, hub, platform := newBrowser(t), hubtest.New(t, hubtest.Options{}), hostedtest.New(t)
	platform.Register("acme/fix")
	server := wbbottest.Start(t, "WBBOT_GITHUB_URL="+hub.URL(), "WORKBENCHES_URL="+platform.URL, "WORKBENCHES_KEY="+platform.Key)
	link := regexp.MustCompile(`\S+/setup\?token=\w+`).FindString(server.Output())
	for _, path := range []string{"/setup", "/setup?token=guess", "/setup/created?code=x&state=guess"} {
		if status, _ := fetch(t, server.URL+path); status != http.StatusForbidden {
			t.Errorf("%s: %d", path, status)
		}
	}

	b.do(chromedp.Navigate(link), chromedp.SendKeys(chromedp.CSS("[name=org]"), "acme"))
	b.tabTo("[value=private]")
	b.do(chromedp.KeyEvent(kb.ArrowDown)) // to a public App, or the stranger below could not sign in
	b.sees("GitHub cannot call " + server.URL)
	b.inspect("setup")
	b.press("#create", "wbbot-")
	b.confirm(developer, "The App is ready")
	b.inspect("setup-ready")
	b.press("#next", "You are all set")
	b.inspect("setup-done")
	if owner := hub.App().Owner; owner != "acme" {
		t.Errorf("the App belongs to %s", owner)
	}
	if status, _ := fetch(t, link); status != http.StatusGone {
		t.Errorf("the set-up link, once there is an App: %d", status)
	}

	repo := sampleRepo(hub, "acme/shipping", localhub.Files{".github/wbbot.yml": `schedules: [{name: new-year, cron: "0 9 1 1 *", timezone: Europe/Paris, run: acme/fix}]`})
	must(hub.CreateRepo("acme/.github", localhub.Files{".github/wbbot-org.yml": `schedules: [{name: deps, cron: "0 9 2 1 *", run: acme/fix, repos: ["*"]}]`})).Grant(developer, localhub.Read)
	pull := openPull(repo)
	pull.Comment(developer, "/wb run acme/fix Make the threshold for free shipping a named constant.")
	run := platform.NextRun()
	page := regexp.MustCompile(`\[details\]\((\S+)\)`).FindStringSubmatch(await(t, pull, "**r1**").Body)[1]
	b.do(chromedp.Navigate(page))
	b.inspect("sign-in")
	b.press("#next", "Sign in to")
	b.press("#decline", "You declined")
	b.inspect("sign-in-failed")
	b.press("#next", "Sign in to")
	b.confirm(developer, "r1 · acme/fix")

	b.script(`window.samePage = true`)
	run.Plan(hostedtest.Step{Text: "Read the change", Status: "completed"}, hostedtest.Step{Text: "Name the threshold", Status: "in_progress"}, hostedtest.Step{Text: "Run the tests", Status: "pending"})
	run.Emit("tool.started", hostedtest.Object{"id": "1", "name": "read", "target": "shipping.go"})
	run.Emit("output.text", hostedtest.Object{"id": "m", "text": "The threshold is a bare 5000 "})
	b.sees("a bare 5000")
	run.Emit("output.text", hostedtest.Object{"id": "m", "text": "in ForOrder. I will give it a name."})
	run.Usage(18_400, 900, 0.07)
	run.Ask(hostedtest.Question{Text: "Should callers be able to read the threshold?", Options: []string{"Export it", "Keep it private"}})
	b.sees("a bare 5000 in ForOrder. I will give it a name.", "q1 waits for an answer", "Keep it private")
	if !result(b, chromedp.Evaluate[bool](`window.samePage === true`)) || strings.Count(b.text(), "a bare 5000") != 1 {
		t.Errorf("the page was loaded again, or repeats a message:\n%s", b.text())
	}
	b.inspect("run-asking")
	b.press(`nav a[href="/"]`, "Waiting for a person")
	b.inspect("runs")
	b.press(`nav a[href="/schedules"]`, "new-year", "acme · deps")
	b.inspect("schedules")

	b.do(chromedp.Navigate(page))
	await(t, pull, "**q1**")
	b.typeInto("#send textarea", "Half a thought")
	b.typeInto("[name=option-0]", " ")
	run.Usage(100, 10, 0.01)
	b.sees("$0.08")
	if !result(b, chromedp.Evaluate[bool](`document.activeElement.checked && document.querySelector("#send textarea").value === "Half a thought"`)) {
		t.Error("an update took away the focus, or what was filled in")
	}

	// The browser is signed in, and the other site is another port of the same host, so the cookie goes along.
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><form method="post" action=%q><button name="do" value="cancel">A prize</button></form>`, page)
	}))
	defer other.Close()
	b.do(chromedp.Navigate(other.URL))
	b.press("button", "cross-origin request")

	b.do(chromedp.Navigate(page))
	server.Kill()
	b.sees("has lost the server")
	b.inspect("run-lost")
	server.Restart()
	testenv.Eventually(t, "the page to find the server again", func() bool { return !strings.Contains(b.text(), "has lost the server") })
	b.typeInto("[name=option-0]", " ")
	b.press("[value=answer]", "wbbot took your /wb answer q1")
	if got := run.AwaitCommands(1); len(got) != 1 || got[0].Answers[0][0] != "Export it" {
		t.Errorf("the platform got %+v", got)
	}
	message := func() string {
		return result(b, chromedp.Evaluate[string](`document.querySelector("#send textarea").value`))
	}
	if kept := message(); kept != "Half a thought" {
		t.Errorf("after other pages and another form, the box holds %q", kept)
	}
	if b.press("[value=send]", "wbbot took your /wb send r1"); message() != "" {
		t.Error("a message that was sent is still in its box")
	}
	run.Ask(hostedtest.Question{Text: "Anything else?"})
	b.sees("q2 waits for an answer")
	b.typeInto("[name=words-0]", "Not")
	await(t, pull, "**q2**")
	pull.Comment(developer, "/wb answer q2 No.")
	b.sees("This is no longer open")
	run.Plan(hostedtest.Step{Text: "Name the threshold", Status: "completed"}, hostedtest.Step{Text: "Run the tests", Status: "completed"})
	run.Emit("tool.started", hostedtest.Object{"id": "2", "name": "bash", "target": "go test ./..."})
	run.Say("The threshold is now FreeFromCents. The tests pass.")
	run.Complete(&hostedtest.Outcome{Patch: namedThreshold + manyLines(), Files: map[string]string{"coverage.html": "<script>alert(1)</script>"}})
	b.sees("+const FreeFromCents = 5000", "coverage.html", "Answered by developer")
	b.inspect("run-done")
	b.press("#file-1 summary", "+line 500")
	b.do(chromedp.Navigate(page + "/diff/0"))
	b.inspect("diff")
	b.press(".back a", "Returned files")
	b.press("[value=apply]", "Applied as", "See commit")

	b.press(".top button", "Sign in with GitHub")
	b.click("#next", "Sign in to")
	b.confirm("stranger", "No runs to show")
	for _, path := range []string{"", "/live", "/patch", "/files/coverage.html"} {
		b.do(chromedp.Navigate(page + path))
		b.sees("Not found")
	}
	b.do(chromedp.Navigate(server.URL + "/schedules"))
	b.sees("No schedules yet")
}

const namedThreshold = `diff --git a/shipping.go b/shipping.go
--- a/shipping.go
+++ b/shipping.go
@@ -7,8 +7,11 @@
 }

+// FreeFromCents is the smallest order that travels free.
+const FreeFromCents = 5000
+
 // ForOrder is like Cents, but large orders travel free.
-func ForOrder(grams,orderCents int) int {
-	if orderCents>=5000 {
-	    return 0
+func ForOrder(grams, orderCents int) int {
+	if orderCents >= FreeFromCents {
+		return 0
 	}
 	return Cents(grams)
`

// manyLines is a patch whose file is too long to show unasked.
func manyLines() string {
	var patch strings.Builder
	patch.WriteString("diff --git a/testdata/rates.txt b/testdata/rates.txt\nnew file mode 100644\n--- /dev/null\n+++ b/testdata/rates.txt\n@@ -0,0 +1,500 @@\n")
	for line := range 500 {
		fmt.Fprintf(&patch, "+line %d\r\n", line+1)
	}
	return patch.String()
}
