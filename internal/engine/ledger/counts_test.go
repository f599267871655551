package ledger_test

import (
	"cmp"
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"path"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"wbbot/internal/engine/ledger"
	"wbbot/internal/engine/registry"
	"wbbot/internal/store"
	"wbbot/internal/store/storetest"
	"wbbot/internal/testenv/oldschema"
	wb "wbbot/internal/workbenches"
	"wbbot/internal/workerapi"
)

var (
	repositories = []string{"", "acme/app", "acme/app", "acme/a_p", "other/app"}
	repoIDs      = map[string]int64{"acme/app": 1, "acme/a_p": 2, "other/app": 3}
	projects     = []string{"", "api", "web"}
	keyGlobs     = [][]string{{"*/*"}, {"acme/*"}, {"acme/a_p"}, {"*/app", "acme/a*"}, nil}
)

// book is a ledger, and seeded draws of what happens to it.
type book struct {
	*ledger.Ledger
	*rand.Rand
	t  *testing.T
	db *store.DB
}

func openBook(t *testing.T, db *store.DB, seed uint64) book {
	return book{must(ledger.Open(t.Context(), db)), rand.New(rand.NewPCG(seed, 0)), t, db}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func draw[T any](b book, from []T) T { return from[b.IntN(len(from))] }

func (b book) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Error(err)
	}
}

func (b book) execute(statement string) {
	b.check(b.db.Tx(b.t.Context(), func(tx *sql.Tx) error { _, err := tx.ExecContext(b.t.Context(), statement); return err }))
}

// live takes a new run of a session some way through its life, and returns its session if the run has ended.
func (b book) live(session string) string {
	ctx := b.t.Context()
	order := ledger.Order{
		Caller: draw(b, []string{"", "agent"}), IdempotencyKey: fmt.Sprint(b.Uint64()),
		Version:   registry.Version{Org: "acme", Slug: draw(b, []string{"fix", "review"})},
		Workspace: wb.Workspace{Repository: draw(b, repositories)}, Project: &wb.Project{Slug: draw(b, projects)},
	}
	order.Environment.Owner = workerapi.GitHubOwner(repoIDs[order.Workspace.Repository])
	if session != "" {
		order.Continuation = &ledger.Continuation{SessionID: session}
	}
	run := must(b.Create(ctx, order))
	switch b.IntN(10) {
	case 0:
		return ""
	case 1:
		must(b.AddCommand(ctx, run.ID, "", wb.CommandRequest{Command: wb.Command{Kind: wb.CommandCancel}}))
		return run.SessionID
	}
	lease := b.Lease(must(b.Claim(ctx, run.ID, "worker", ledger.Placement{})), "worker")
	charge := func() {
		b.check(lease.Charge(ctx, wb.Usage{InputTokens: b.Int64N(99), CostUSD: new(b.Float64()), CostEstimated: b.IntN(30) == 0}))
	}
	if charge(); b.IntN(4) == 0 { // it began before midnight
		b.execute(`UPDATE engine_spending SET day = day - 86400000 WHERE run_id = '` + run.ID + `'`)
		charge()
	}
	switch b.IntN(10) {
	case 0:
		return ""
	case 1:
		b.check(lease.Append(ctx, workerapi.Batch{First: 1, Entries: []workerapi.Entry{{Type: wb.EventQuestionRequested, Data: []byte(`{"id": "q"}`)}}}))
		return ""
	}
	b.check(lease.End(ctx, workerapi.End{Ending: workerapi.Ending{Status: draw(b, []wb.Status{wb.StatusCompleted, wb.StatusCompleted, wb.StatusFailed})}}))
	if b.IntN(3) == 0 { // a model call outlasts the run
		charge()
	}
	return run.SessionID
}

// stored reads every run, newest first, without the counts.
func (b book) stored() (runs []ledger.Run) {
	for _, id := range must(store.All(b.t.Context(), b.db, store.Column[string], `SELECT id FROM engine_runs ORDER BY id DESC`)) {
		runs = append(runs, must(b.Run(b.t.Context(), id)))
	}
	return runs
}

func picks(f ledger.Filter, run ledger.Run) bool {
	repository := run.Order.Workspace.Repository
	covered := repository == "" || slices.ContainsFunc(f.Repositories, func(glob string) bool { return must(path.Match(glob, repository)) })
	if k := f.ByKey; k != nil {
		covered = run.Order.Caller != "" && slices.Contains(k.RepoIDs, repoIDs[repository]) && (k.Workbench == "" || k.Workbench == run.Order.Version.Reference())
	}
	return covered && (f.Project == "" || f.Project == run.Order.Project.Slug) && (f.Session == "" || f.Session == run.SessionID) &&
		(len(f.Statuses) == 0 || slices.Contains(f.Statuses, run.Status))
}

func (b book) checkLists(runs []ledger.Run) {
	for round := range 50 {
		f := ledger.Filter{Repositories: draw(b, keyGlobs), Project: draw(b, projects), LatestOnly: b.IntN(3) == 0}
		if round >= 40 {
			f = ledger.Filter{ByKey: &ledger.KeyFilter{RepoIDs: []int64{1, 2, 3}[b.IntN(3):], Workbench: draw(b, []string{"", "acme/fix"})}}
		}
		if b.IntN(2) == 0 {
			f.Statuses = []wb.Status{draw(b, runs).Status, draw(b, wb.Statuses)}
		}
		if b.IntN(6) == 0 {
			f.Session = draw(b, runs).SessionID
		}
		var want, got []string
		continued := map[string]bool{}
		for _, run := range runs {
			if picks(f, run) && (!f.LatestOnly || !continued[run.SessionID]) {
				want = append(want, run.ID)
			}
			continued[run.SessionID] = true
		}
		for limit, more := 1+b.IntN(5), true; more; {
			page := must(b.List(b.t.Context(), f, int64(limit)))
			for _, run := range page {
				got, f.Before = append(got, run.ID), run.ID
			}
			more = len(page) == limit && len(got) <= len(runs)
		}
		if !slices.Equal(got, want) {
			b.t.Fatalf("%+v:\ngot  %v\nwant %v", f, got, want)
		}
	}
}

func (b book) checkProjects(runs []ledger.Run) {
	for _, globs := range keyGlobs {
		listed := must(b.Projects(b.t.Context(), ledger.Filter{Repositories: globs}))
		if len(listed) != 2 {
			b.t.Fatalf("projects: %+v", listed)
		}
		for _, project := range listed {
			var want wb.ProjectCounts
			var changed time.Time
			counter := map[wb.Status]*int{wb.StatusNeedsInput: &want.NeedsYou, wb.StatusCompleted: &want.Done, wb.StatusFailed: &want.Failed, wb.StatusCancelled: &want.Failed}
			f := ledger.Filter{Repositories: globs, Project: project.Slug}
			for _, run := range runs {
				if picks(f, run) {
					*cmp.Or(counter[run.Status], &want.Running)++
					changed = slices.MaxFunc([]time.Time{changed, run.UpdatedAt}, time.Time.Compare)
				}
			}
			alone := must(b.Projects(b.t.Context(), f))
			if *project.Counts != want || project.UpdatedAt.Before(changed) || !reflect.DeepEqual(alone, []wb.Project{project}) {
				b.t.Errorf("%s for %v: got %+v at %v, and alone %+v; want %+v at %v", project.Slug, globs, *project.Counts, project.UpdatedAt, alone, want, changed)
			}
		}
	}
}

func (b book) checkSpending() {
	ctx, now := b.t.Context(), time.Now()
	today := now.UTC().Truncate(24 * time.Hour)
	sum := func(condition string) int64 {
		return must(store.Column[int64](b.db.QueryRowContext(ctx, `SELECT COALESCE(SUM(micros), 0) FROM engine_spending WHERE day = $1 AND `+condition, today.UnixMilli())))
	}
	if got, want := int64(math.Round(1e6*must(b.SpentToday(ctx)))), sum(`TRUE`); got != want {
		b.t.Errorf("spent today: got %d, want %d", got, want)
	}
	if got, want := must(b.SpentByKeys(ctx, b.db, now)), sum(`caller <> ''`); got != want {
		b.t.Errorf("spent by keys: got %d, want %d", got, want)
	}
	for _, since := range []time.Time{today, today.AddDate(0, 0, -1)} {
		want := must(store.All(ctx, b.db, func(row store.Row) (d ledger.DaySpending, err error) {
			err = row.Scan(store.Time(&d.Day), &d.Tokens, &d.Micros, &d.Estimated)
			return d, err
		}, `SELECT day, SUM(tokens), SUM(micros), COUNT(*) FILTER (WHERE estimated) > 0 FROM engine_spending
			WHERE caller <> '' AND repository IN ('acme/app', 'other/app') AND day >= $1 GROUP BY day ORDER BY day`, since.UnixMilli()))
		if got := must(b.KeyDays(ctx, []int64{1, 3, 99}, "", since)); !slices.Equal(got, want) {
			b.t.Errorf("days since %v: got %v, want %v", since, got, want)
		}
		for _, total := range must(b.KeyTotals(ctx, []int64{1}, since)) {
			var byDays int64
			for _, day := range must(b.KeyDays(ctx, []int64{1}, total.Workbench, since)) {
				byDays += day.Micros
			}
			want := must(store.Column[int64](b.db.QueryRowContext(ctx, `SELECT COALESCE(SUM(micros), 0) FROM engine_spending
				WHERE caller <> '' AND repository = 'acme/app' AND day >= $1 AND workbench = $2`, since.UnixMilli(), total.Workbench)))
			if total.Micros != want || byDays != want {
				b.t.Errorf("%s since %v: got %d, and %d by days; want %d", total.Workbench, since, total.Micros, byDays, want)
			}
		}
	}
}

func (b book) checkAgainstRecount() {
	rows := func(query string) []string {
		return must(store.All(b.t.Context(), b.db, store.Column[string], `SELECT project || ' ' || repository || ' ' || status || ' ' || `+query+` ORDER BY 1`))
	}
	got, want := rows(`runs FROM engine_run_counts`), rows(`COUNT(*) FROM engine_runs WHERE ended_at IS NOT NULL GROUP BY project, repository, status`)
	if !slices.Equal(got, want) {
		b.t.Errorf("counts:\ngot  %q\nwant %q", got, want)
	}
	runs := b.stored()
	b.checkLists(runs)
	b.checkProjects(runs)
	b.checkSpending()
}

func (b book) createProjects() {
	must(b.CreateProject(b.t.Context(), "api"))
	must(b.CreateProject(b.t.Context(), "web"))
}

// together has three servers act at once, each with draws of its own.
func (b book) together(act func(book)) {
	var all sync.WaitGroup
	for range 3 {
		server := book{b.Ledger, rand.New(rand.NewPCG(b.Uint64(), 0)), b.t, b.db}
		all.Go(func() { act(server) })
	}
	all.Wait()
}

func TestListsCountsAndTotalsEqualARecount(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			storetest.Each(t, func(t *testing.T, db *store.DB) {
				b := openBook(t, db, seed)
				b.createProjects()
				for range 2 {
					b.together(func(b book) {
						session := ""
						for range 15 {
							session = b.live(draw(b, []string{"", session}))
						}
					})
					b.checkAgainstRecount()
					doomed := slices.DeleteFunc(b.stored(), func(ledger.Run) bool { return b.IntN(3) > 0 })
					b.together(func(b book) { // each prunes the same runs
						for _, run := range doomed {
							b.check(b.Delete(t.Context(), run.ID))
						}
					})
					b.checkAgainstRecount()
				}
			})
		})
	}
}

func TestRunsFromBeforeTheCountsAreCounted(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		oldschema.Create(t, db, "engine_ledger", ".", 3)
		old := book{Rand: rand.New(rand.NewPCG(1, 0)), t: t, db: db}
		var unfinished []string
		for range 30 {
			id, repository, project := ledger.NewID("wb_"), draw(old, repositories), draw(old, projects)
			state := draw(old, []string{`'completed', 5`, `'failed', 5`, `'queued', NULL`})
			if state == `'queued', NULL` {
				unfinished = append(unfinished, id)
			}
			old.execute(fmt.Sprintf(`
				INSERT INTO engine_runs (id, session_id, session, idempotency, repository, project, wanted_worker, request, progress, created_at, updated_at, status, ended_at)
				VALUES ('%[1]s', '%[1]s', '%[1]s', '%[1]s', '%[2]s', '%[3]s', '', '{"workspace": {"repository": "%[2]s"}, "project": {"slug": "%[3]s"},
					"environment": {"owner": "github-%[5]d"}}', '{}', 1, 5, %[4]s)`,
				id, repository, project, state, repoIDs[repository]))
			old.execute(fmt.Sprintf(`INSERT INTO engine_spending (day, run_id, repository, caller, workbench, tokens, micros, estimated) VALUES (%d, '%s', '%s', '%s', 'acme/fix', 7, %d, %t)`,
				time.Now().Truncate(24*time.Hour).AddDate(0, 0, -old.IntN(2)).UnixMilli(), id, repository, draw(old, []string{"", "agent"}), old.IntN(1000), old.IntN(9) == 0))
		}
		b := openBook(t, db, 1)
		b.createProjects()
		b.checkAgainstRecount()
		for _, id := range unfinished {
			must(b.AddCommand(t.Context(), id, "", wb.CommandRequest{Command: wb.Command{Kind: wb.CommandCancel}}))
		}
		b.checkAgainstRecount()
	})
}
