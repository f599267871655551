package budget_test

import (
	"database/sql"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"wbbot/internal/bot/budget"
	"wbbot/internal/github/ghref"
	"wbbot/internal/store"
	"wbbot/internal/store/storetest"
)

var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

type fixture struct {
	*budget.Budget
	t  *testing.T
	db *store.DB
}

func each(t *testing.T, test func(*testing.T, fixture)) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		opened, err := budget.Open(t.Context(), db)
		if err != nil {
			t.Fatal(err)
		}
		test(t, fixture{opened, t, db})
	})
}

func (b fixture) reserve(id string, repo int64, amount budget.Micros, at time.Time) (d budget.Decision) {
	claim := budget.Claim{
		RunID: id, Repo: ghref.Repo{ID: repo, Owner: "acme", Name: fmt.Sprint(repo, at.Day())}, Login: "writer", Workbench: "acme/" + id,
		At: at, Amount: amount, RepoDay: 10, ServerDay: 15,
	}
	if err := b.db.Tx(b.t.Context(), func(tx *sql.Tx) (err error) { d, err = b.Reserve(b.t.Context(), tx, claim); return err }); err != nil {
		b.t.Error(err)
	}
	return d
}

func (b fixture) record(id string, spent budget.Micros, ended bool) {
	usage := budget.Usage{Tokens: 100, Spent: spent, Estimated: id == "b"}
	if err := b.db.Tx(b.t.Context(), func(tx *sql.Tx) error { return b.Record(b.t.Context(), tx, id, usage, ended) }); err != nil {
		b.t.Fatal(err)
	}
}

func TestRunsThatStartTogetherCannotPassALimit(t *testing.T) {
	each(t, func(t *testing.T, b fixture) {
		var admitted atomic.Int64
		var all sync.WaitGroup
		for i := range 30 {
			all.Go(func() {
				if b.reserve(fmt.Sprint(i), int64(i), 2, noon).Admitted {
					admitted.Add(1)
				}
			})
		}
		if all.Wait(); admitted.Load() != 7 {
			t.Errorf("%d runs of 2 were admitted under a limit of 15", admitted.Load())
		}
	})
}

func TestDecisionsAndReports(t *testing.T) {
	each(t, func(t *testing.T, b fixture) {
		expect := func(got, want budget.Decision) {
			t.Helper()
			if got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		}
		admitted := budget.Decision{Admitted: true}
		expect(b.reserve("a", 1, 6, noon), admitted)
		expect(b.reserve("a", 1, 6, noon), admitted) // as after a crash
		expect(b.reserve("b", 1, 6, noon), budget.Decision{Wait: true, Scope: budget.Repo, Limit: 10, Left: 10})
		b.record("a", 7, false) // it overshoots
		expect(b.reserve("b", 1, 6, noon), budget.Decision{Scope: budget.Repo, Limit: 10, Left: 3})
		b.record("a", 7, true)
		expect(b.reserve("c", 2, 9, noon), budget.Decision{Scope: budget.Server, Limit: 15, Left: 8})
		expect(b.reserve("script", 2, 0, noon), admitted)
		expect(b.reserve("b", 1, 10, noon.Add(12*time.Hour)), admitted)
		b.record("b", 1, true)

		for by, want := range map[budget.Grouping]string{
			budget.ByRepo:      "[{acme/1 5 2 {200 8 true}} {acme/2 4 1 {0 0 false}}] <nil>",
			budget.ByUser:      "[{writer 3 {200 8 true}}] <nil>",
			budget.ByWorkbench: "[{acme/a 1 {100 7 false}} {acme/b 1 {100 1 true}} {acme/script 1 {0 0 false}}] <nil>",
		} {
			if got := fmt.Sprint(b.Report(t.Context(), by, noon)); got != want {
				t.Errorf("by %s: got %s, want %s", by, got, want)
			}
		}
		if got := fmt.Sprint(b.Days(t.Context(), []ghref.Repo{{ID: 1}}, "", noon.AddDate(0, 0, 1))); got != "map[2027-01-05:{100 1 true}] <nil>" {
			t.Errorf("days: %s", got)
		}
	})
}
