package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/chromedp"

	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/testenv"
	"wbbot/internal/testenv/wbbottest"
	"wbbot/internal/workbenches/hostedtest"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of every page, at phone and desktop width, light and dark")

// browser is a headless Chromium that can reach only loopback.
type browser struct {
	t   *testing.T
	ctx context.Context

	mu         sync.Mutex
	violations []string
}

func newBrowser(t *testing.T) *browser {
	program, err := exec.LookPath("chromium")
	if err != nil {
		testenv.Missing(t, "needs chromium on PATH")
	}
	ctx, stop := chromedp.NewExecAllocator(t.Context(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.NoSandbox, chromedp.NoInheritEnv, chromedp.Env("PATH="+os.Getenv("PATH"), "HOME="+t.TempDir()),
		chromedp.WSURLReadTimeout(testenv.Patience), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(stop)
	b := &browser{t: t}
	b.ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	err = chromedp.Listen(b.ctx, func(event any) {
		if logged, ok := event.(*cdplog.EventEntryAdded); ok && logged.Entry.Source == cdplog.EntrySourceSecurity {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.violations = append(b.violations, logged.Entry.Text)
		}
	})
	if err := errors.Join(err, chromedp.Do(b.ctx)); err != nil {
		t.Fatal(err)
	}
	return b
}

func result[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testenv.Patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatalf("%v, on:\n%s", err, b.text())
	}
	return value
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	result(b, chromedp.Steps(actions...))
}

func (b *browser) script(code string) { result(b, chromedp.Evaluate[bool](code+"; true")) }

func (b *browser) text() string {
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.readyState === "complete" ? document.body.innerText : ""`)) // between two pages there is none
	return text
}

func (b *browser) sees(parts ...string) {
	b.t.Helper()
	for _, part := range parts {
		testenv.Eventually(b.t, "the page to show "+part, func() bool { return strings.Contains(b.text(), part) })
	}
}

func (b *browser) click(selector, thenSee string) {
	b.t.Helper()
	b.script(fmt.Sprintf(`document.querySelector(%q).click()`, selector))
	b.sees(thenSee)
}

// confirm fills in one of the hub's pages.
func (b *browser) confirm(login, thenSee string) {
	b.t.Helper()
	b.script(fmt.Sprintf(`(document.querySelector("#login") ?? {}).value = %q`, login))
	b.click("#confirm", thenSee)
}

// inspect checks that the page fits a phone, and takes its pictures if they are wanted.
func (b *browser) inspect(name string) {
	b.t.Helper()
	for _, width := range []int64{375, 1100} {
		b.do(chromedp.EmulateViewport(width, 600))
		if overflow := result(b, chromedp.Evaluate[int](`document.documentElement.scrollWidth - innerWidth`)); overflow > 0 {
			b.t.Errorf("%s is %d pixels too wide for %d", name, overflow, width)
		}
		for _, scheme := range []string{"dark", "light"} {
			if *screenshots == "" {
				break
			}
			must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}))
			picture := result(b, chromedp.FullScreenshot(100))
			writeFile(b.t, filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), string(picture))
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.violations) > 0 {
		b.t.Errorf("%s breaks its own security policy: %q", name, b.violations)
	}
}

func TestFromSetupToALiveRunInABrowser(t *testing.T) {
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
	b.click("#public", "Create the App") // or the stranger below could not sign in
	b.sees("GitHub cannot call " + server.URL)
	b.inspect("setup")
	b.click("#create", "wbbot-")
	b.confirm(developer, "The App is ready")
	b.inspect("setup-ready")
	b.click("#next", "You are all set")
	if owner := hub.App().Owner; owner != "acme" {
		t.Errorf("the App belongs to %s", owner)
	}
	if status, _ := fetch(t, link); status != http.StatusGone {
		t.Errorf("the set-up link, once there is an App: %d", status)
	}

	repo := sampleRepo(hub, "acme/shipping", localhub.Files{".github/wbbot.yml": `schedules: [{name: new-year, cron: "0 9 1 1 *", timezone: Europe/Paris, run: acme/fix}]`})
	pull := openPull(repo)
	pull.Comment(developer, "/wb run acme/fix Make the threshold for free shipping a named constant.")
	run := platform.NextRun()
	page := regexp.MustCompile(`\[details\]\((\S+)\)`).FindStringSubmatch(await(t, pull, "**r1**").Body)[1]
	b.do(chromedp.Navigate(page))
	b.inspect("sign-in")
	b.click("#next", "Sign in to")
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
	b.click(`nav a[href="/"]`, "Waiting for a person")
	b.inspect("runs")
	b.click(`nav a[href="/schedules"]`, "new-year")
	b.inspect("schedules")

	b.do(chromedp.Navigate(page))
	await(t, pull, "**q1**")
	pull.Comment(developer, "/wb answer 1")
	run.AwaitCommands(1)
	run.Plan(hostedtest.Step{Text: "Name the threshold", Status: "completed"}, hostedtest.Step{Text: "Run the tests", Status: "completed"})
	run.Emit("tool.started", hostedtest.Object{"id": "2", "name": "bash", "target": "go test ./..."})
	run.Say("The threshold is now FreeFromCents. The tests pass.")
	run.Complete(&hostedtest.Outcome{Patch: namedThreshold, Files: map[string]string{"coverage.html": "<script>alert(1)</script>"}})
	b.sees("+const FreeFromCents = 5000", "coverage.html", "Answered by developer")
	b.inspect("run-done")

	b.click(".top button", "Sign in with GitHub")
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
