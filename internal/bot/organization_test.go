package bot_test

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"wbbot/internal/bot/bottest"
	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/store"
	"wbbot/internal/store/storetest"
	"wbbot/internal/workbenches/hostedtest"
)

const (
	ownFile = ".github/wbbot.yml"
	orgFile = ".github/wbbot-org.yml"
	orgName = "acme/.github/" + orgFile
)

func addRepo(w *bottest.World, name string, public bool, content files) *localhub.Repo {
	content["README.md"] = "# " + name + "\n"
	repo := must(w.Hub.CreateRepo("acme/"+name, content))
	repo.SetPublic(public)
	repo.Grant(writer, localhub.Write)
	return repo
}

func hearOfRepositories(w *bottest.World) {
	w.Hub.SetEvents(slices.Concat(ghapp.NeededEvents, ghapp.OptionalEvents)...)
}

// helpIn returns the reply to /wb help.
func helpIn(w *bottest.World, repo *localhub.Repo) string {
	issue := w.Watch(repo.OpenIssue(writer, "Help", ""))
	issue.Say("/wb help")
	return issue.Await("**Aliases**").Body
}

// awaitScheduled waits until exactly these repositories have a schedule, each with this task.
func awaitScheduled(w *bottest.World, task string, repos ...*localhub.Repo) {
	var want []string
	for _, repo := range repos {
		want = append(want, fmt.Sprint(repo.ID(), task))
	}
	slices.Sort(want)
	w.Until(fmt.Sprintf("schedules in %d repositories", len(repos)), func() bool {
		got := must(store.All(context.Background(), w.Bot().DB, func(row store.Row) (string, error) {
			var s thread.Schedule
			err := row.Scan(&s.RepoID, store.JSON(&s.Schedule))
			return fmt.Sprint(s.RepoID, s.Task), err
		}, `SELECT repo_id, doc FROM schedules`))
		return slices.Equal(slices.Sorted(slices.Values(got)), want)
	})
}

// awaitIdle waits until no step that reads a config is due or under way.
func awaitIdle(w *bottest.World) {
	w.Settle()
	w.Until("the configs to be read", func() bool {
		var busy int
		must(0, w.Bot().DB.QueryRowContext(context.Background(), `SELECT COUNT(*) FROM wakeups
			WHERE kind IN ('installations', 'organizations', 'schedules', 'spreading') AND due_at <= $1`, w.Now().UnixMilli()).Scan(&busy))
		return busy == 0
	})
}

// nextTurn lets minutes pass until a run starts.
func nextTurn(w *bottest.World, started int) *hostedtest.Run {
	w.Advance(2 * time.Minute)
	w.SitOut("the next turn", func() bool { return len(w.Platform.Runs()) > started })
	return w.Platform.NextRun()
}

func scheduleIssue(w *bottest.World, repos []*localhub.Repo, run *hostedtest.Run) bottest.Thread {
	repo := repos[slices.IndexFunc(repos, func(r *localhub.Repo) bool { return r.FullName() == run.Request.Workspace.Repository })]
	return w.Watch(repo.Issues()[slices.IndexFunc(repo.Issues(), func(i *localhub.Thread) bool { return i.Info().Title == "Schedule: deps" })])
}

const forEveryone = `limits: {max_minutes: 20, run_usd: 2}
environment: {setup: make deps}
triggers: [{events: [issues.labeled], label: agent, run: acme/code-review}]
schedules:
  - {name: deps, cron: "0 9 * * MON", run: acme/code-review, task: Update., repos: [app, "svc-*", acme/Hush-Hush]}
`

func TestOneFileServesThirtyRepositories(t *testing.T) {
	w := newWorld(t, options{Start: morning.Add(-24 * time.Hour), Embedded: true})
	w.Stop()
	overrides := addRepo(w, "svc-own", true, files{ownFile: "limits: {max_minutes: 5}\n"})
	optsOut := addRepo(w, "svc-out", true, files{ownFile: "inherit: false\n"})
	private := addRepo(w, "hush-hush", false, files{ownFile: "aliases: {confidential: {workbench: acme/code-review}}\n"})
	served := []*localhub.Repo{w.Repo, overrides, private}
	for i := range 26 {
		served = append(served, addRepo(w, fmt.Sprint("svc-", i), true, files{}))
	}
	shared := addRepo(w, ".github", true, files{ownFile: "limits: {max_minutes: 7}\naliases: {profile: {workbench: acme/code-review}}\n"})
	w.Flush()
	w.Start()
	awaitIdle(w)

	// Each change of the file costs the same few requests, however many repositories it reaches.
	for _, task := range []string{"Draft.", "Update."} {
		before := len(w.Hub.Requests("GET", "/repos/**"))
		must(shared.Commit("main", "Configure all", files{orgFile: strings.Replace(forEveryone, "Update.", task, 1)}))
		awaitScheduled(w, task, served...)
		awaitIdle(w)
		if made := len(w.Hub.Requests("GET", "/repos/**")) - before; made > 5 {
			t.Fatalf("a change took %d requests", made)
		}
	}

	for repo, minutes := range map[*localhub.Repo]int{served[10]: 20, private: 20, overrides: 5, shared: 7} {
		issue := w.Watch(repo.OpenIssue(writer, "Mend it", ""))
		issue.Label(writer, "agent")
		run := w.Platform.NextRun()
		equal(t, "limits in "+repo.FullName(), fmt.Sprint(run.Request.MaxMinutes, run.Request.MaxCostUSD), fmt.Sprint(minutes, 2))
		issue.Complete(run, &outcome{})
	}
	optsOut.OpenIssue(writer, "Mend it", "").Label(writer, "agent")
	holds(t, helpIn(w, overrides), "limits.max_minutes: 5  # "+ownFile+":1", "limits.run_usd: 2  # "+orgName+":1",
		`environment.setup: "make deps"  # `+orgName+":2", "schedules[0]: {name: deps", "who: write  # default")
	lacks(t, helpIn(w, optsOut), orgFile, "deps")
	lacks(t, helpIn(w, served[10]), "profile")
	holds(t, helpIn(w, shared), "aliases.profile.workbench")
	equal(t, "triggered runs", len(w.Platform.Runs()), 4)

	w.Advance(morning.Add(8 * time.Minute).Sub(w.Now()))
	for i := range served {
		run := nextTurn(w, 4+i)
		scheduleIssue(w, served, run).Complete(run, &outcome{Patch: adding("deps.txt", "new")})
	}
	for _, repo := range served {
		equal(t, "pull requests in "+repo.FullName(), len(repo.Pulls()), 1)
		for _, shown := range slices.Concat(repo.Issues(), repo.Pulls()) {
			if repo != private {
				lacks(t, strings.ToLower(shown.Info().Body+w.Watch(shown).String()), "hush", "confidential")
			}
		}
	}
	for _, run := range w.Platform.Runs() {
		if run.Request.Workspace.Repository != private.FullName() {
			lacks(t, strings.ToLower(run.Request.Task), "hush", "confidential")
		}
	}
	equal(t, "pull requests elsewhere", len(optsOut.Pulls())+len(shared.Pulls()), 0)
	turns := must(store.All(t.Context(), w.Bot().DB, func(row store.Row) (at time.Time, err error) {
		err = row.Scan(store.Time(&at))
		return at, err
	}, `SELECT turn_at FROM schedules ORDER BY turn_at`))
	for i := range turns[1:] {
		if gap := turns[i+1].Sub(turns[i]); gap < 2*time.Minute {
			t.Fatalf("two turns were %s apart", gap)
		}
	}
}

const weeklyForAll = "schedules: [{name: deps, cron: '0 9 * * MON', run: acme/code-review, task: Update., repos: [app, 'svc-*']}]\n"

func TestAPrivateOrgConfigServesOnlyPrivateRepositories(t *testing.T) {
	t.Parallel()
	storetest.EachLocation(t, func(t *testing.T, database string) {
		w := newWorld(t, options{Database: database, Start: morning.Add(-24 * time.Hour)})
		hearOfRepositories(w)
		public := addRepo(w, "svc-open", true, files{})
		shared := addRepo(w, ".github", false, files{orgFile: "aliases: {confidential: {workbench: fix}}\n" + weeklyForAll})
		awaitScheduled(w, "Update.", w.Repo)
		holds(t, helpIn(w, w.Repo), "confidential")
		lacks(t, helpIn(w, public), "confidential", "acme/.github")

		shared.SetPublic(true)
		awaitScheduled(w, "Update.", w.Repo, public)
		shared.SetPublic(false)
		awaitScheduled(w, "Update.", w.Repo)

		must(shared.Commit("main", "Break it", files{orgFile: "confidential: [\n"}))
		lacks(t, helpIn(w, public), "confidential", "acme/.github")
	})
}

func TestARepositoryThatTurnsPublicUnheardOfShowsNothingPrivate(t *testing.T) {
	w := newWorld(t, options{Start: morning})
	asked := addRepo(w, "svc-asked", false, files{})
	addRepo(w, ".github", false, files{orgFile: weeklyForAll})
	awaitScheduled(w, "Update.", w.Repo, asked)
	awaitIdle(w)
	w.Repo.SetPublic(true)
	asked.SetPublic(true)
	lacks(t, helpIn(w, asked), "deps", "acme/.github")
	w.Advance(10 * time.Minute)
	awaitScheduled(w, "")
	equal(t, "issues", len(w.Repo.Issues()), 0)
}

func TestAnOrgConfigEndsWithItsRepository(t *testing.T) {
	w := newWorld(t, options{Start: morning.Add(-24 * time.Hour)})
	hearOfRepositories(w)
	shared := addRepo(w, ".github", true, files{orgFile: weeklyForAll})
	for _, change := range []struct{ leave, back func() }{
		{shared.Uninstall, shared.Install},
		{func() { must(0, shared.Rename("attic")) }, func() { must(0, shared.Rename(".github")) }},
		{func() { must(0, w.Repo.Rename("other")) }, func() { must(0, w.Repo.Rename("app")) }},
		{func() { must(shared.Remove("main", "No more", orgFile)) }, func() {}},
	} {
		awaitScheduled(w, "Update.", w.Repo)
		change.leave()
		awaitScheduled(w, "")
		lacks(t, helpIn(w, w.Repo), "name: deps")
		change.back()
	}
}

func TestAnOrgConfigSurvivesAListingFromBeforeIt(t *testing.T) {
	w := newWorld(t, options{Start: morning})
	awaitIdle(w)
	listed, resume := make(chan struct{}), make(chan struct{})
	w.Hub.Inject(hubtest.Fault{Path: "/installation/repositories", After: func() { close(listed); <-resume }})
	addRepo(w, "other", false, files{})
	<-listed
	must(addRepo(w, ".github", true, files{}).Commit("main", "Configure all", files{orgFile: weeklyForAll}))
	awaitScheduled(w, "Update.", w.Repo)

	next := make(chan struct{})
	w.Hub.Inject(hubtest.Fault{Path: "/installation/repositories", Before: func() { close(next); <-t.Context().Done() }})
	close(resume)
	<-next
	holds(t, helpIn(w, w.Repo), "name: deps")
}

func TestAnInvalidOrgConfigIsNamed(t *testing.T) {
	w := newWorld(t, options{Config: "aliases: {lint: {task: Be brief.}}\n"})
	optsOut := addRepo(w, "svc-out", true, files{ownFile: "inherit: false\n"})
	shared := addRepo(w, ".github", true, files{orgFile: "who: maintain\naliases: {lint: {workbench: acme/code-review}}\n"})
	awaitIdle(w)
	must(shared.Commit("broken", "Break it", files{orgFile: "who: maintain\nwhom: all\n"}))
	pull := must(shared.OpenPull(localhub.NewPull{Author: writer, Title: "Break it", Head: "broken"}))
	w.Until("the config's check", func() bool { return len(shared.Checks()) == 1 })
	check := shared.Checks()[0]
	holds(t, check.Conclusion+check.Summary, "failure`"+orgName+"` would stop all new runs", `line 2: unknown key "whom"`)

	must(0, pull.Merge(writer))
	issue := w.OpenIssue()
	equal(t, "reactions to a writer, under the last valid file", issue.Say("/wb lint").Reactions[0].Content, "-1")
	issue.SayAs(maintainer, "/wb lint")
	issue.Expect(1, "No run can start until `"+orgName+"` is mended", `line 2: unknown key "whom"`)
	w.Watch(optsOut.OpenIssue(writer, "Unaffected", "")).Run("")

	must(shared.Commit("main", "Drop the alias", files{orgFile: "who: maintain\n"}))
	issue.SayAs(maintainer, "/wb lint")
	issue.Expect(1, "No run can start until `"+ownFile+"` is mended", "line 1: aliases.lint needs a workbench")
	equal(t, "reactions to a writer, while the files contradict", issue.Say("/wb status").Reactions[0].Content, "-1")
}

func TestAnOrgConfigCountsThoughItsWebhooksAreLost(t *testing.T) {
	w := newWorld(t, options{})
	w.Stop()
	shared := addRepo(w, ".github", true, files{orgFile: "limits: {max_minutes: 11}\n"})
	w.Flush()
	w.Start()
	awaitIdle(w)
	w.Hub.Hold()
	must(shared.Commit("main", "Unheard of", files{orgFile: "limits: {max_minutes: 12}\n" + weeklyForAll}))
	w.Advance(11 * time.Minute)
	w.OpenIssue().Comment(writer, start)
	held := w.Hub.Held()
	w.Hub.Release(held[len(held)-1])
	equal(t, "minutes", w.Platform.NextRun().Request.MaxMinutes, 12)
	awaitScheduled(w, "Update.", w.Repo)
}

func TestAnOvertakenReadStillGivesTheLastValidOrgConfig(t *testing.T) {
	w := newWorld(t, options{Start: morning})
	shared := addRepo(w, ".github", true, files{})
	awaitIdle(w)
	w.Hub.Inject(hubtest.Fault{Path: "/repos/acme/.github/contents/" + orgFile, After: func() {
		must(shared.Commit("main", "Break it", files{orgFile: "whom: all\n"}))
		w.Flush()
	}})
	must(shared.Commit("main", "Configure all", files{orgFile: "deliver: none\n" + weeklyForAll}))
	awaitScheduled(w, "Update.", w.Repo)
	awaitIdle(w)
	holds(t, helpIn(w, w.Repo), orgName+"` is not valid", "deliver: none", "name: deps")
}

func TestOptingOutCountsBesideAMistake(t *testing.T) {
	w := newWorld(t, options{Start: morning})
	addRepo(w, "svc-out", true, files{ownFile: "inherit: false\nlimits: {run_us: 1}\n"})
	awaitIdle(w)
	addRepo(w, ".github", true, files{orgFile: weeklyForAll})
	awaitIdle(w)
	awaitScheduled(w, "Update.", w.Repo)
}

func TestARefusalNamesTheFileThatCausesIt(t *testing.T) {
	w := newWorld(t, options{})
	addRepo(w, ".github", true, files{orgFile: "workbenches: [other/*]\n"})
	awaitIdle(w)
	issue := w.OpenIssue()
	issue.Say(start)
	issue.Expect(1, "list it under `workbenches` in `"+orgName+"`")
}

func TestAnUnreadableOrgConfigIsNotSkipped(t *testing.T) {
	w := newWorld(t, options{})
	shared := addRepo(w, ".github", true, files{})
	awaitIdle(w)
	w.Hub.Inject(hubtest.Fault{Method: "GET", Path: "/repos/acme/.github/contents/**", Status: 502, Times: 12})
	must(shared.Commit("main", "Limit all", files{orgFile: "limits: {max_minutes: 12}\n"}))
	w.OpenIssue().Comment(writer, start)
	w.SitOut("the run", func() bool { return len(w.Platform.Runs()) > 0 })
	equal(t, "minutes", w.Platform.NextRun().Request.MaxMinutes, 12)
}

// scheduledWorld has six repositories whose schedule is about to fire.
func scheduledWorld(t *testing.T, database string, env ...string) (*bottest.World, []*localhub.Repo) {
	w := newWorld(t, options{Database: database, Start: morning, Env: env})
	repos := []*localhub.Repo{w.Repo}
	for i := range 5 {
		repos = append(repos, addRepo(w, fmt.Sprint("svc-", i), true, files{}))
	}
	addRepo(w, ".github", true, files{orgFile: "limits: {run_usd: 1}\npark_after: 3h\n" + weeklyForAll})
	awaitScheduled(w, "Update.", repos...)
	w.Advance(10 * time.Minute)
	return w, repos
}

func TestFourRunsOfAnOrgScheduleAtOnce(t *testing.T) {
	t.Parallel()
	storetest.EachLocation(t, func(t *testing.T, database string) {
		w, repos := scheduledWorld(t, database)
		var runs []*hostedtest.Run
		for i := range 4 {
			runs = append(runs, nextTurn(w, i))
		}
		w.Advance(10 * time.Minute)
		awaitIdle(w)
		equal(t, "queued firings", strings.Count(fmt.Sprint(firings(t, w)), "09:00 queued"), 2)
		queued := slices.DeleteFunc(slices.Clone(repos), func(r *localhub.Repo) bool { return len(r.Issues()) > 0 })
		last := w.Watch(queued[1].OpenIssue(writer, "Schedules", ""))
		last.Say("/wb schedules")
		last.Expect(1, "| `deps` (the organization's) |", "09:00 UTC: queued")

		last.Say("/wb schedules run deps") // a person does not queue
		equal(t, "fired by hand", w.Platform.NextRun().Request.Workspace.Repository, queued[1].FullName())
		scheduleIssue(w, repos, runs[0]).Complete(runs[0], &outcome{})
		equal(t, "the next turn", nextTurn(w, 5).Request.Workspace.Repository, queued[0].FullName())
		equal(t, "queued firings", strings.Count(fmt.Sprint(firings(t, w)), "queued"), 0)
	})
}

func TestAnOrgScheduleWaitsForTheNextDaysMoney(t *testing.T) {
	w, repos := scheduledWorld(t, "", "WBBOT_MAX_DAY_USD=4")
	for i := range 2 {
		run := nextTurn(w, i)
		run.Usage(100, 20, 1)
		run.Complete(&outcome{})
		scheduleIssue(w, repos, run).Await("**Completed**")
	}
	w.Advance(2 * time.Minute)
	w.SitOut("a run that waits", func() bool {
		return slices.ContainsFunc(repos, func(r *localhub.Repo) bool {
			return len(r.Issues()) > 0 && len(w.Watch(r.Issues()[0]).Said("Waiting for budget", "leave half of the server's budget to people")) > 0
		})
	})
	equal(t, "a person's run", w.OpenIssue().Run("").Request.Workspace.Repository, "acme/app")
	equal(t, "runs today", len(w.Platform.Runs()), 3)

	w.Advance(15 * time.Hour)
	w.SitOut("tomorrow's run", func() bool { return len(w.Platform.Runs()) > 3 })
	lacks(t, fmt.Sprint(firings(t, w)), "failed")
}

func TestAWaitingRunEndsWithItsSchedule(t *testing.T) {
	w := newWorld(t, options{Start: morning, Env: []string{"WBBOT_MAX_DAY_USD=2"}})
	shared := addRepo(w, ".github", true, files{orgFile: "limits: {run_usd: 1}\n" + weeklyForAll})
	awaitScheduled(w, "Update.", w.Repo)
	w.OpenPull().Run("") // which reserves half of the day
	w.Advance(10 * time.Minute)
	w.Until("the schedule's issue", func() bool { return len(w.Repo.Issues()) > 0 })
	scheduleThread(w).Await("Waiting for budget")
	must(shared.Remove("main", "No more", orgFile))
	awaitScheduled(w, "")
	w.Advance(2 * time.Minute)
	scheduleThread(w).Await("Its schedule was removed")
	equal(t, "runs", len(w.Platform.Runs()), 1)
}

func TestAnOrgScheduleWaitsWhileWritesAreScarce(t *testing.T) {
	w := newWorld(t, options{Start: morning})
	addRepo(w, ".github", true, files{orgFile: weeklyForAll})
	awaitScheduled(w, "Update.", w.Repo)
	must(0, w.Bot().DB.Tx(t.Context(), func(tx *sql.Tx) error {
		sent := strings.Repeat(fmt.Sprint(",", w.Now().UnixMilli()), 250)[1:]
		_, err := tx.Exec(`INSERT INTO github_pace (installation_id, doc) VALUES ($1, $2)`, w.Repo.InstallationID(), `{"sent": [`+sent+`]}`)
		return err
	}))
	w.Advance(morning.Add(12 * time.Minute).Sub(w.Now()))
	awaitIdle(w)
	equal(t, "firings", firings(t, w), []string{"09:00 queued"})
	w.Advance(time.Hour)
	w.Platform.NextRun()
}
