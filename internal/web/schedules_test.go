package web_test

import (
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

// Ten minutes before the schedules fire.
var beforeNine = time.Date(2027, 1, 4, 8, 50, 0, 0, time.UTC)

func awaitSchedules(t *testing.T, w *bottest.World, what string, want int, holds func(thread.Schedule) bool, repos ...*localhub.Repo) {
	t.Helper()
	var ids []int64
	for _, repo := range repos {
		ids = append(ids, repo.ID())
	}
	w.Until(what, func() bool {
		return len(slices.DeleteFunc(must(w.Bot().Schedules.List(t.Context(), ids...)), func(s thread.Schedule) bool { return !holds(s) })) == want
	})
}

func anySchedule(thread.Schedule) bool { return true }

func TestASchedulesLastResultLeadsOn(t *testing.T) {
	t.Parallel()
	w := withPages(t, bottest.New(t, bottest.Options{Start: beforeNine, Config: `schedules:
  - {name: broken, cron: "0 * * * *", run: acme/missing}
  - {name: failing, cron: "0 9 * * *", run: acme/code-review}
`}))
	awaitSchedules(t, w, "both schedules", 2, anySchedule, w.Repo)
	reader := newVisitor(t)
	reader.signIn(w, bottest.Reader, "/")
	reader.expect(w.URL+"/schedules", http.StatusOK, "It has not fired yet")

	w.Advance(10 * time.Minute)
	w.Platform.NextRun().Fail("No <b>disk</b> left", nil)
	awaitSchedules(t, w, "both to fail", 2, func(s thread.Schedule) bool { return s.Failures == 1 }, w.Repo)
	for failures := 2; failures <= thread.FailuresToPause; failures++ {
		w.Advance(time.Hour)
		awaitSchedules(t, w, "another failure", 1, func(s thread.Schedule) bool { return s.Failures == failures }, w.Repo)
	}
	page := reader.expect(w.URL+"/schedules", http.StatusOK, "There is no Workbench <code>acme/missing</code>", "No &lt;b&gt;disk&lt;/b&gt; left",
		"It failed 5 times in a row", "<code>/wb schedules run broken</code>", "its issue</a>")
	reader.expect(w.URL+regexp.MustCompile(`href="(/runs/\w+)">r1<`).FindStringSubmatch(page.body)[1], http.StatusOK, "disk")
}

func TestAFiringIsSummedUpOverTheViewersRepositories(t *testing.T) {
	t.Parallel()
	w := withPages(t, bottest.New(t, bottest.Options{Start: beforeNine}))
	repos := []*localhub.Repo{w.Repo}
	for _, name := range []string{"acme/api", "acme/hush-hush"} {
		repos = append(repos, must(w.Hub.CreateRepo(name, localhub.Files{"README.md": "x\n"})))
		repos[len(repos)-1].Grant(bottest.Admin, localhub.Admin)
	}
	repos[1].Grant(bottest.Reader, localhub.Read)
	must(w.Hub.CreateRepo("acme/.github", localhub.Files{
		".github/wbbot-org.yml": "schedules: [{name: deps, cron: '0 9 * * *', run: acme/code-review, repos: ['a*', hush-hush]}]",
	}))
	awaitSchedules(t, w, "the schedules", 3, anySchedule, repos...)
	for day := range 2 {
		w.Advance(beforeNine.AddDate(0, 0, day).Add(8 * time.Minute).Sub(w.Now()))
		for i := range repos {
			w.Advance(2 * time.Minute)
			w.SitOut("the next turn", func() bool { return len(w.Platform.Runs()) > 3*day+i })
			run := w.Platform.NextRun()
			run.Usage(100, 20, 0.25)
			switch {
			case day == 1:
				run.Complete(&hostedtest.Outcome{})
			case run.Request.Workspace.Repository == "acme/api":
				run.Fail("The lock file is broken", nil)
			default:
				run.Complete(&hostedtest.Outcome{Patch: bottest.Adding("deps.txt", "new")})
			}
		}
		awaitSchedules(t, w, "the results", 3, func(s thread.Schedule) bool { return s.Last.Result != thread.FiringStarted }, repos...)
	}

	for login, want := range map[string][]string{
		bottest.Admin:  {"in 3 of your repositories", "Tue 5 Jan 2027, 09:00 UTC 3 completed 2 pull requests · $0.75", "Mon 4 Jan 2027, 09:00 UTC 1 failed 2 completed 2 pull requests · $0.75", "hush-hush"},
		bottest.Reader: {"in 2 of your repositories", "Mon 4 Jan 2027, 09:00 UTC 1 failed 1 completed 1 pull request · $0.50", "api failed r1 The lock file is broken", "app completed r1 · #2"},
	} {
		viewer := newVisitor(t)
		viewer.signIn(w, login, "/")
		page := viewer.expect(w.URL+"/schedules", http.StatusOK).body
		text := strings.Join(strings.Fields(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, " ")), " ")
		for _, part := range want {
			if !strings.Contains(text, part) || login == bottest.Reader && strings.Contains(page, "hush") {
				t.Errorf("%s: want %q, and only their repositories, in:\n%s", login, part, text)
			}
		}
	}
}
