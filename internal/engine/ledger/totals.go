package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"wbbot/internal/store"
)

// A run's charges go to rows of its own, and join the days' totals when it ends. So model calls never queue for a row
// that runs share. What was spent is the totals plus the rows that are not yet summed.
const (
	withAmounts = `
		WITH unsummed AS MATERIALIZED (SELECT ` + amountColumns + ` FROM engine_spending WHERE NOT summed),
		amounts AS (SELECT day, by_key, repo_id, workbench, tokens, micros, estimated FROM engine_spending_totals UNION ALL SELECT * FROM unsummed) `
	amountColumns = `day, caller <> '' AS by_key, repo_id, workbench, tokens, micros, estimated`
)

// amount is some of a day's spending.
type amount struct {
	day            int64
	byKey          bool
	repoID         int64
	workbench      string
	tokens, micros int64
	estimated      bool
}

func (a amount) addToTotal(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `
		INSERT INTO engine_spending_totals AS total (day, by_key, repo_id, workbench, tokens, micros, estimated) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (by_key, day, repo_id, workbench) DO UPDATE
		SET tokens = total.tokens + excluded.tokens, micros = total.micros + excluded.micros, estimated = total.estimated OR excluded.estimated`,
		a.day, a.byKey, a.repoID, a.workbench, a.tokens, a.micros, a.estimated)
	return err
}

// sumSpending moves what a run has spent into the totals.
func sumSpending(ctx context.Context, tx *sql.Tx, runID string) error {
	amounts, err := store.All(ctx, tx, func(row store.Row) (a amount, err error) {
		err = row.Scan(&a.day, &a.byKey, &a.repoID, &a.workbench, &a.tokens, &a.micros, &a.estimated)
		return a, err
	}, `UPDATE engine_spending SET summed = TRUE WHERE run_id = $1 AND NOT summed RETURNING `+amountColumns, runID)
	// Runs that end together lock their days in the same order, so they cannot deadlock.
	slices.SortFunc(amounts, func(a, b amount) int { return cmp.Compare(a.day, b.day) })
	for _, spent := range amounts {
		err = cmp.Or(err, spent.addToTotal(ctx, tx))
	}
	if err != nil {
		return fmt.Errorf("sum the spending of run %s: %w", runID, err)
	}
	return nil
}

// SpentToday returns the dollars that all runs have spent since midnight, UTC.
func (l *Ledger) SpentToday(ctx context.Context) (float64, error) {
	micros, err := spentOn(ctx, l.db, now(), `by_key IN (FALSE, TRUE)`)
	return float64(micros) / microsPerUSD, err
}

// SpentByKeys returns the millionths of a dollar that runs started with keys have spent on the day (UTC) of at.
// It reads through q, so that a caller in a transaction needs no second connection.
func (*Ledger) SpentByKeys(ctx context.Context, q store.Querier, at time.Time) (int64, error) {
	return spentOn(ctx, q, at, `by_key = TRUE`)
}

func spentOn(ctx context.Context, q store.Querier, at time.Time, whose string) (int64, error) {
	return store.Column[int64](q.QueryRowContext(ctx, withAmounts+`SELECT CAST(COALESCE(SUM(micros), 0) AS BIGINT) FROM amounts WHERE day = $1 AND `+whose, dayOf(at)))
}

// DaySpending is what some runs spent on one day.
type DaySpending struct {
	Day       time.Time // its midnight, UTC
	Tokens    int64
	Micros    int64 // millionths of a dollar
	Estimated bool  // some of it was charged without a known price
}

// KeyDays adds up by day, oldest first, what runs started with keys have spent in some repositories from the day (UTC) of since.
// An empty workbench is any.
func (l *Ledger) KeyDays(ctx context.Context, repoIDs []int64, workbench string, since time.Time) ([]DaySpending, error) {
	return store.All(ctx, l.db, func(row store.Row) (d DaySpending, err error) {
		err = row.Scan(store.Time(&d.Day), &d.Tokens, &d.Micros, &d.Estimated)
		return d, err
	}, withAmounts+`SELECT day, CAST(SUM(tokens) AS BIGINT), CAST(SUM(micros) AS BIGINT), COUNT(*) FILTER (WHERE estimated) > 0
		FROM amounts WHERE by_key = TRUE AND day >= $1 AND $2 IN ('', workbench) AND repo_id IN (`+store.List(repoIDs)+`) GROUP BY day ORDER BY day`, dayOf(since), workbench)
}

// WorkbenchTotal is how many runs of a Workbench were started with keys, and what they spent.
type WorkbenchTotal struct {
	Workbench string
	Runs      int
	Tokens    int64
	Micros    int64
	Estimated bool
}

// KeyTotals adds up the runs that [Ledger.KeyDays] does for each Workbench.
func (l *Ledger) KeyTotals(ctx context.Context, repoIDs []int64, since time.Time) ([]WorkbenchTotal, error) {
	return store.All(ctx, l.db, func(row store.Row) (t WorkbenchTotal, err error) {
		err = row.Scan(&t.Workbench, &t.Runs, &t.Tokens, &t.Micros, &t.Estimated)
		return t, err
	}, withAmounts+`, live AS MATERIALIZED (SELECT created_at, repo_id, key_workbench FROM engine_runs WHERE ended_at IS NULL)
		SELECT workbench, CAST(SUM(runs) AS BIGINT), CAST(SUM(tokens) AS BIGINT), CAST(SUM(micros) AS BIGINT), COUNT(*) FILTER (WHERE estimated) > 0 FROM (
			SELECT repo_id, workbench, 0 AS runs, tokens, micros, estimated FROM amounts WHERE by_key = TRUE AND day >= $1
			UNION ALL SELECT repo_id, workbench, runs, 0, 0, FALSE FROM engine_key_counts WHERE day >= $1
			UNION ALL SELECT repo_id, key_workbench, 1, 0, 0, FALSE FROM live WHERE key_workbench IS NOT NULL AND created_at >= $1
		) parts WHERE repo_id IN (`+store.List(repoIDs)+`) GROUP BY workbench ORDER BY workbench`, dayOf(since))
}
