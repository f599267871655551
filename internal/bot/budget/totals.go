package budget

import (
	"context"
	"database/sql"
	"maps"
	"time"

	"wbbot/internal/github/ghref"
	"wbbot/internal/store"
)

// Keys is the record of the runs that were started with a key, which the bot never sees.
type Keys interface {
	// Spent returns what they have spent on the day of at. It reads through q.
	Spent(ctx context.Context, q store.Querier, at time.Time) (Micros, error)
	// Days adds up what they have spent in some repositories from the day of since. An empty workbench is any.
	Days(ctx context.Context, repoIDs []int64, workbench string, since time.Time) (Days, error)
	// Workbenches adds up the same for each Workbench.
	Workbenches(ctx context.Context, repoIDs []int64, since time.Time) ([]Total, error)
}

// Days is usage by day, written as 2027-01-31. Days without a run are left out.
type Days map[string]Usage

// Record notes what a run has spent so far. Once it has ended, the rest of its reservation is free again.
//
// A run joins its day's total when it ends, so that runs at work never queue for a row that they share.
// A cost that is reported later corrects the total.
func (b *Budget) Record(ctx context.Context, tx *sql.Tx, runID string, usage Usage, ended bool) error {
	// The total gains the difference from what it already has of the run. Only the run's thread writes its row.
	_, err := tx.ExecContext(ctx, `
		INSERT INTO spending_totals AS total (day, repo_id, workbench, runs, tokens, spent, estimates)
		SELECT day, repo_id, workbench, CASE WHEN summed THEN 0 ELSE 1 END,
			$3 - CASE WHEN summed THEN tokens ELSE 0 END, $2 - CASE WHEN summed THEN spent ELSE 0 END,
			CASE WHEN $4 THEN 1 ELSE 0 END - CASE WHEN summed AND estimated THEN 1 ELSE 0 END
		FROM spending WHERE run_id = $1 AND CASE WHEN summed THEN spent <> $2 OR tokens <> $3 OR estimated <> $4 ELSE $5 END
		ON CONFLICT (day, repo_id, workbench) DO UPDATE
		SET runs = total.runs + excluded.runs, tokens = total.tokens + excluded.tokens,
			spent = total.spent + excluded.spent, estimates = total.estimates + excluded.estimates`,
		runID, usage.Spent, usage.Tokens, usage.Estimated, ended)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		UPDATE spending SET spent = $2, tokens = $3, estimated = $4, reserved = CASE WHEN $5 THEN 0 ELSE reserved END, summed = summed OR $5
		WHERE run_id = $1`, runID, usage.Spent, usage.Tokens, usage.Estimated, ended)
	return err
}

// withAmounts is all that the bot's runs have spent: the totals, and the runs that are not yet in them.
const withAmounts = `
	WITH unsummed AS MATERIALIZED (
		SELECT day, repo_id, workbench, 1, tokens, spent, CASE WHEN estimated THEN 1 ELSE 0 END, CASE WHEN reserved > spent THEN reserved - spent ELSE 0 END
		FROM spending WHERE NOT summed),
	amounts AS (SELECT day, repo_id, workbench, runs, tokens, spent, estimates, 0 AS unspent FROM spending_totals UNION ALL SELECT * FROM unsummed) `

func idsOf(repos []ghref.Repo) (ids []int64) {
	for _, repo := range repos {
		ids = append(ids, repo.ID)
	}
	return ids
}

// Days adds up what all runs have spent in some repositories from the day of since. An empty workbench is any.
func (b *Budget) Days(ctx context.Context, repos []ghref.Repo, workbench string, since time.Time) (Days, error) {
	ids := idsOf(repos)
	days := Days{}
	if b.Keys != nil {
		byKeys, err := b.Keys.Days(ctx, ids, workbench, since)
		if err != nil {
			return nil, err
		}
		maps.Copy(days, byKeys)
	}
	_, err := store.All(ctx, b.db, func(row store.Row) (u Usage, err error) {
		var day string
		err = row.Scan(&day, &u.Tokens, &u.Spent, &u.Estimated)
		days[day] = days[day].Plus(u)
		return u, err
	}, withAmounts+`SELECT day, SUM(tokens), SUM(spent), SUM(estimates) > 0 FROM amounts
		WHERE day >= $1 AND $2 IN ('', workbench) AND repo_id IN (`+store.List(ids)+`) GROUP BY day`, day(since), workbench)
	return days, err
}

// Workbenches adds up the runs that [Budget.Days] does for each Workbench. A name comes twice if keys have used it too.
func (b *Budget) Workbenches(ctx context.Context, repos []ghref.Repo, since time.Time) ([]Total, error) {
	ids := idsOf(repos)
	totals, err := store.All(ctx, b.db, scanTotal, withAmounts+`SELECT workbench, SUM(runs), SUM(tokens), SUM(spent), SUM(estimates) > 0 FROM amounts
		WHERE day >= $1 AND repo_id IN (`+store.List(ids)+`) GROUP BY workbench ORDER BY workbench`, day(since))
	if err != nil || b.Keys == nil {
		return totals, err
	}
	byKeys, err := b.Keys.Workbenches(ctx, ids, since)
	return append(totals, byKeys...), err
}

// Today returns what all runs of the server have spent, and what the bot's running runs may yet spend, on the day of now.
func (b *Budget) Today(ctx context.Context, now time.Time) (spent, reserved Micros, err error) {
	byKeys, err := b.spentByKeys(ctx, b.db, now)
	if err != nil {
		return 0, 0, err
	}
	err = b.db.QueryRowContext(ctx, withAmounts+`SELECT COALESCE(SUM(spent), 0), COALESCE(SUM(unspent), 0) FROM amounts WHERE day = $1`, day(now)).Scan(&spent, &reserved)
	return spent + byKeys, reserved, err
}

func (b *Budget) spentByKeys(ctx context.Context, q store.Querier, at time.Time) (Micros, error) {
	if b.Keys == nil {
		return 0, nil
	}
	return b.Keys.Spent(ctx, q, at)
}
