package web_test

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wbbot/internal/bot/bottest"
	"wbbot/internal/localhub"
	"wbbot/internal/text/markdown"
	"wbbot/internal/workbenches/hostedtest"
)

var (
	applyInComment = regexp.MustCompile("`(/wb apply[^`]*)`")
	applyOnPage    = regexp.MustCompile(`<button [^>]*title="(/wb apply[^"]*)"`)
	commentState   = regexp.MustCompile(`^\S+ \*\*r1\*\* .* \*\*(.*)\*\*`)
)

func firstGroups(pattern *regexp.Regexp, text string) (all []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		all = append(all, match[1])
	}
	return all
}

func TestThePageSaysWhatTheCommentSays(t *testing.T) {
	t.Parallel()
	w := withPages(t, bottest.New(t, bottest.Options{Config: "deliver: branch\nprotected_paths: [ci/**]"}))
	v := signedIn(t, w, bottest.Writer)
	agree := func(thread bottest.Thread, says string) {
		t.Helper()
		comment := thread.Await("[details]", says).Body
		page := v.expect(pageOf(thread), http.StatusOK, `">`+commentState.FindStringSubmatch(comment)[1]+"</span>")
		paragraphs := strings.Split(comment, "\n\n")
		page.is(t, http.StatusOK, markdown.HTML(paragraphs[slices.IndexFunc(paragraphs, func(p string) bool { return strings.Contains(p, says) })]))
		if named, buttons := firstGroups(applyInComment, comment), firstGroups(applyOnPage, page.body); !slices.Equal(named, buttons) {
			t.Errorf("%s: the comment offers %q, and the page %q", says, named, buttons)
		}
	}

	large := w.OpenIssue()
	large.Complete(large.Run(""), &hostedtest.Outcome{Warnings: []string{"changes_too_large"}})
	agree(large, "more than 10 MB")

	protected := w.OpenIssue()
	protected.Finish("", bottest.Adding("ci/run", "true"))
	agree(protected, "protected paths")

	fork, _ := w.OpenFork()
	fork.Finish("", bottest.Shouting)
	agree(fork, "nothing is pushed")

	moved := w.OpenPullFrom("moved")
	moved.Finish("", bottest.Shouting)
	must(w.Repo.Commit("moved", "Count in French", localhub.Files{"feature.txt": strings.Replace(bottest.Feature, "four", "quatre", 1)}))
	moved.Say("/wb apply")
	agree(moved, "does not apply")

	pull := w.OpenPull()
	pull.Finish("", bottest.Shouting)
	agree(pull, "The changes are on")
	pull.Say("/wb apply")
	agree(pull, "Applied as")
}

func TestALongAnswerAndALargePatchAreShownWhole(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var answer, generated strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&answer, "- **Point %05d** ok\n", i)
		fmt.Fprintf(&generated, "+line %d\n", i)
	}
	issue := w.OpenIssue()
	issue.CompleteSaying(answer.String(), issue.Run(""), &hostedtest.Outcome{
		Patch: "diff --git a/a.txt b/a.txt\nnew file mode 100644\n--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1,6000 @@\n" + generated.String() + bottest.Adding("z.txt", "last\r"),
		Files: map[string]string{"notes/n.md": "café"}, Names: map[string]string{"notes/n.md": "Tasting notes"},
		Summary: "Three *slow* queries.", Links: []hostedtest.Link{{Label: "Dashboard", URI: "https://example.com/d"}, {Label: "Trap", URI: "javascript:x"}},
	})
	page, v := pageOf(issue), signedIn(t, w, bottest.Reader)
	shown := v.expect(page, http.StatusOK, `href="#file-1"`, "Show its 6,001 lines", `last<span class="end">CRLF</span>`,
		"Three <em>slow</em> queries.", `"https://example.com/d" rel="nofollow noreferrer">Dashboard`, ">Tasting notes</a>")
	shown.lacks(t, "line 17", "Trap")
	if above, _, _ := strings.Cut(shown.body, `id="timeline"`); strings.Count(above, "<strong>Point ") != 6000 {
		t.Error("the answer is cut")
	}
	v.expect(page+"/diff/0", http.StatusOK, "line 0<", "line 5999<")
	for _, path := range []string{"/diff/2", "/diff/-1", "/diff/x", "/diff/0?from=6001", "/transcript"} {
		v.expect(page+path, http.StatusNotFound)
	}
	v.expect(page+"/live?has-result", http.StatusOK, `id="result"`).lacks(t, "Tasting notes")

	if got := v.expect(page+"/files/notes/n.md", http.StatusOK, "café").Header.Get("Content-Type"); !strings.HasSuffix(got, "; charset=utf-8") {
		t.Errorf("a text is served as %q", got)
	}
	if got := v.expect(page+"/patch", http.StatusOK).Header.Get("Content-Disposition"); got != "attachment; filename=app-1-r1.patch" {
		t.Errorf("the patch is served as %q", got)
	}
}

func TestAPageSaysWhatThePlatformDidNotGiveAndAsksAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pull := w.OpenPull()
	pull.Finish("", bottest.Shouting)
	page, v := pageOf(pull), signedIn(t, w, bottest.Reader)
	w.Platform.Outage("GET /changes", 1)
	v.expect(page, http.StatusOK, html.EscapeString("did not give the run's patch"), `id="result-part"`)
	v.expect(page+"/live", http.StatusOK, "FOUR", `id="result"`).lacks(t, "did not give")
}

func TestARunLinksToTheRunsOnItsPullRequest(t *testing.T) {
	t.Parallel()
	w := withPages(t, bottest.New(t, bottest.Options{Config: "deliver: pr"}))
	issue := w.OpenIssue()
	issue.Finish("", bottest.Adding("a.txt", "a"))
	pull := w.Watch(w.Repo.Pulls()[0])
	pull.Say("/wb send Once more.")
	v := signedIn(t, w, bottest.Reader)
	v.expect(pageOf(issue), http.StatusOK, `Followed by <a href="`+strings.TrimPrefix(pageOf(pull), w.URL)+`">r1 in #2</a>`)
	v.expect(pageOf(pull), http.StatusOK, `Follows <a href="`+strings.TrimPrefix(pageOf(issue), w.URL)+`">r1 in #1</a>`)
}

func TestAFollowUpSaysThatEarlierChangesGoWithIt(t *testing.T) {
	t.Parallel()
	w := withPages(t, bottest.New(t, bottest.Options{Config: "deliver: branch"}))
	pull := w.OpenPull()
	pull.Finish("", bottest.Shouting)
	v := signedIn(t, w, bottest.Writer)
	next := v.press(pageOf(pull), "send", "text", "Add a file.").Request.URL.String()
	pull.Complete(w.Platform.NextRun(), &hostedtest.Outcome{Patch: bottest.Adding("a.txt", "a")})
	v.expect(next, http.StatusOK, "It builds on the changes of r1").lacks(t, "FOUR")
}
