package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"wbbot/internal/testenv"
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

// tabTo presses Tab until an element has the focus, and so fails for one that a keyboard cannot reach.
func (b *browser) tabTo(selector string) {
	b.t.Helper()
	for range 200 {
		if result(b, chromedp.Evaluate[bool](fmt.Sprintf(`document.activeElement.matches(%q)`, selector))) {
			return
		}
		b.do(chromedp.KeyEvent(kb.Tab))
	}
	b.t.Fatalf("the keyboard does not reach %s on:\n%s", selector, b.text())
}

// press uses a link, a button or a fold by keyboard.
func (b *browser) press(selector string, thenSee ...string) {
	b.t.Helper()
	b.tabTo(selector)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.sees(thenSee...)
}

func (b *browser) typeInto(selector, text string) {
	b.t.Helper()
	b.tabTo(selector)
	b.do(chromedp.KeyEvent(text))
}

// overflow is by how much the page, or any control that is not in a box that scrolls, passes the window's edge.
const overflow = `Math.ceil(Math.max(document.documentElement.scrollWidth,
	...[...document.querySelectorAll("a, button, select, textarea")].filter(e => !e.closest("table")).map(e => e.getBoundingClientRect().right)) - innerWidth)`

// inspect checks that the page fits a small phone, with large text too, and takes its pictures if they are wanted.
func (b *browser) inspect(name string) {
	b.t.Helper()
	for _, width := range []int64{320, 1100} {
		b.do(chromedp.EmulateViewport(width, 600))
		for _, size := range []string{"200%", ""} {
			b.script(fmt.Sprintf(`document.documentElement.style.fontSize = %q`, size))
			if by := result(b, chromedp.Evaluate[int](overflow)); by > 0 {
				b.t.Errorf("%s is %d pixels too wide for %d, with text at %q", name, by, width, size)
			}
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
