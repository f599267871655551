package budget_test

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"wbbot/internal/bot/budget"
	"wbbot/internal/github/ghref"
	"wbbot/internal/store"
	"wbbot/internal/store/storetest"
	"wbbot/internal/testenv/oldschema"
)

// account is what the test knows of one run.
type account struct {
	repo     int64
	bench    string
	at       time.Time
	reserved budget.Micros
	budget.Usage
}

func (b fixture) checkAgainst(runs []account) {
	b.t.Helper()
	var wantSpent, wantReserved budget.Micros
	wantDays := map[string]budget.Days{"": {}, "a": {}, "b": {}}
	wantTotals := []budget.Total{{Name: "a"}, {Name: "b"}}
	for _, run := range runs {
		if day := run.at.Format(time.DateOnly); run.repo != 0 && !run.at.Before(noon) {
			for _, bench := range []string{"", run.bench} {
				wantDays[bench][day] = wantDays[bench][day].Plus(run.Usage)
			}
			total := &wantTotals[run.bench[0]-'a']
			total.Runs, total.Usage = total.Runs+1, total.Plus(run.Usage)
		}
		if run.at.Equal(noon) {
			wantSpent, wantReserved = wantSpent+run.Spent, wantReserved+max(0, run.reserved-run.Spent)
		}
	}
	repos := []ghref.Repo{{ID: 1}, {ID: 2}}
	for bench, want := range wantDays {
		if days, err := b.Days(b.t.Context(), repos, bench, noon); err != nil || !maps.Equal(days, want) {
			b.t.Fatalf("days of %q: got %v, want %v: %v", bench, days, want, err)
		}
	}
	wantTotals = slices.DeleteFunc(wantTotals, func(total budget.Total) bool { return total.Runs == 0 })
	if totals, err := b.Workbenches(b.t.Context(), repos, noon); err != nil || !slices.Equal(totals, wantTotals) {
		b.t.Fatalf("Workbenches: got %v, want %v: %v", totals, wantTotals, err)
	}
	if spent, reserved, err := b.Today(b.t.Context(), noon); err != nil || spent != wantSpent || reserved != wantReserved {
		b.t.Fatalf("today: got %d and %d, want %d and %d: %v", spent, reserved, wantSpent, wantReserved, err)
	}
}

// The first runs are from before there were totals.
func TestTotalsEqualARecount(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		ctx, random := t.Context(), rand.New(rand.NewPCG(1, 0))
		write := func(do func(context.Context, *sql.Tx) error) {
			if err := db.Tx(ctx, func(tx *sql.Tx) error { return do(ctx, tx) }); err != nil {
				t.Fatal(err)
			}
		}
		someUsage := func() budget.Usage {
			return budget.Usage{Tokens: random.Int64N(3), Spent: budget.Micros(random.IntN(5)), Estimated: random.IntN(9) == 0}
		}
		someRun := func() account {
			return account{repo: random.Int64N(3), bench: []string{"a", "b"}[random.IntN(2)], at: noon.AddDate(0, 0, random.IntN(3)-1), reserved: budget.Micros(3 * random.IntN(2))}
		}
		var runs []account
		oldschema.Create(t, db, "budget", ".", 3)
		for id := range 15 {
			run := someRun()
			run.Usage = someUsage()
			runs = append(runs, run)
			write(func(ctx context.Context, tx *sql.Tx) error {
				_, err := tx.ExecContext(ctx, `INSERT INTO spending (run_id, day, repo_id, repository, login, workbench, quiet, reserved, spent, tokens, estimated)
					VALUES ($1, $2, $3, '', '', $8, FALSE, $4, $5, $6, $7)`, fmt.Sprint(id), run.at.Format(time.DateOnly), run.repo, run.reserved, run.Spent, run.Tokens, run.Estimated, run.bench)
				return err
			})
		}
		opened, err := budget.Open(ctx, db)
		if err != nil {
			t.Fatal(err)
		}
		b := fixture{opened, t, db}
		for range 200 {
			b.checkAgainst(runs)
			if random.IntN(6) == 0 {
				run := someRun()
				claim := budget.Claim{RunID: fmt.Sprint(len(runs)), Repo: ghref.Repo{ID: run.repo}, Workbench: run.bench, At: run.at, Amount: run.reserved, RepoDay: 1000, ServerDay: 1000}
				write(func(ctx context.Context, tx *sql.Tx) error { _, err := b.Reserve(ctx, tx, claim); return err })
				runs = append(runs, run)
				continue
			}
			id, ended := random.IntN(len(runs)), random.IntN(3) == 0
			if runs[id].Usage = someUsage(); ended {
				runs[id].reserved = 0
			}
			write(func(ctx context.Context, tx *sql.Tx) error {
				return b.Record(ctx, tx, fmt.Sprint(id), runs[id].Usage, ended)
			})
		}
	})
}
