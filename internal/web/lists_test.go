package web_test

import (
	"database/sql"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"wbbot/internal/bot/bottest"
	"wbbot/internal/bot/thread"
	"wbbot/internal/localhub"
	"wbbot/internal/workbenches/hostedtest"
)

func TestOlderRunsKeepTheirPlaceAndTheFilter(t *testing.T) {
	w := newWorld(t)
	w.OpenPull().Finish("", bottest.Shouting)
	b, made := w.Bot(), 0
	add := func(runs int) (newestFirst []string) {
		must(0, b.DB.Tx(t.Context(), func(tx *sql.Tx) error {
			for range runs {
				made++
				run := &thread.Run{
					ID: thread.Digest(fmt.Sprint(made)), Thread: thread.Ref{RepoID: w.Repo.ID(), Number: 100 + made}, Phase: thread.Done,
					CreatedAt: b.Now().Add(time.Duration(made) * time.Second), Version: thread.Version{Name: "acme/often"},
				}
				newestFirst = slices.Insert(newestFirst, 0, run.ID)
				must(0, b.Threads.SaveRun(t.Context(), tx, run))
			}
			return nil
		}))
		return newestFirst
	}
	want := add(120)

	reader := newVisitor(t)
	reader.signIn(w, bottest.Reader, "/")
	var got []string
	for address := "/?workbench=acme/often"; address != "" && len(got) <= len(want); add(3) {
		page := reader.expect(w.URL+address, http.StatusOK).body
		for _, link := range regexp.MustCompile(`href="/runs/(\w+)"`).FindAllStringSubmatch(page, -1) {
			got = append(got, link[1])
		}
		address = ""
		if older := regexp.MustCompile(`href="([^"]+)">Older runs`).FindStringSubmatch(page); older != nil {
			address = html.UnescapeString(older[1])
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestFiltersStaySetAndApplyToTheChart(t *testing.T) {
	t.Parallel()
	w := withPages(t, bottest.New(t, bottest.Options{Config: "workbenches: [acme/*]"}))
	w.Platform.Register("acme/other")
	pull := w.OpenPull()
	pull.Finish("", "")
	pull.Say("/wb run acme/other")
	other := w.Platform.NextRun()
	other.Usage(1, 1, 1)
	pull.Complete(other, nil)

	v := signedIn(t, w, bottest.Reader)
	v.expect(w.URL, http.StatusOK, "<strong>$1.50</strong>")
	v.expect(w.URL+"/?workbench=acme/other&repo=ACME/App", http.StatusOK, "<strong>$1.25</strong>", `value="acme/app" selected`, "r2").lacks(t, "r1</a>")
	v.expect(w.URL+"/?workbench=acme/gone&repo=acme/secret&state=odd", http.StatusOK, "none matches these filters", "<strong>$0.00</strong>",
		`value="acme/gone" selected`, `value="acme/secret" selected`, `value="odd" selected`)
	v.expect(w.URL+"/workers", http.StatusOK, "hosted platform").lacks(t, `href="/workers"`)
}

func TestAWorkbenchsFigures(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	review := func(pull bottest.Thread, lines ...int) {
		var findings strings.Builder
		for _, line := range lines {
			fmt.Fprintf(&findings, `{"message": %q, "location": {"path": "feature.txt", "range": {"start": {"line": %d}}}}`+"\n", strings.Repeat("o", line), line)
		}
		pull.Complete(pull.Run("--full"), &hostedtest.Outcome{Files: map[string]string{"review.json": findings.String()}})
	}
	pull := w.OpenPull()
	review(pull, 2, 4, 6, 8)
	inline := slices.DeleteFunc(pull.Comments(), func(c localhub.Comment) bool { return c.Path == "" })
	must(pull.Reply(inline[0].ID, bottest.Writer, "/wb ignore"))
	must(0, pull.Resolve(inline[2].ID, bottest.Writer))
	pull.Finish("--deliver apply", bottest.Shouting)
	pull.Say("/wb apply")
	review(pull, 8)
	review(pull, 8)

	for i, merged := range []bool{true, false} {
		w.OpenIssue().Finish("--deliver pr", bottest.Adding(fmt.Sprint(i), "a"))
		if own := w.Repo.Pulls()[i+1]; merged {
			must(0, own.Merge(bottest.Writer))
		} else {
			own.Close(bottest.Writer)
		}
	}
	must(0, pull.Merge(bottest.Writer)) // a person's
	w.Settle()

	figures := func(v visitor) string {
		return strings.Join(firstGroups(regexp.MustCompile(`<dt>(.*)</dd>`), strings.ReplaceAll(v.expect(w.URL+"/workbenches", http.StatusOK).body, "</dt><dd>", " ")), "; ")
	}
	const want = "Runs 6; Cost $1.50; Patches applied 1; Pull requests merged 1; Findings fixed 1; Findings dismissed 2"
	if got := figures(signedIn(t, w, bottest.Reader)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	must(w.Hub.CreateRepo("acme/other", localhub.Files{"README.md": "# other\n"})).Grant("stranger", localhub.Admin)
	if got := figures(signedIn(t, w, "stranger")); got != "" {
		t.Errorf("someone who cannot read the repository sees %s", got)
	}
	w.Advance(31 * 24 * time.Hour)
	if got := figures(signedIn(t, w, bottest.Reader)); got != "" {
		t.Errorf("a month later the page has %s", got)
	}
}
