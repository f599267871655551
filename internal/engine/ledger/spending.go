package ledger

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"strings"
	"time"

	"wbbot/internal/store"
	"wbbot/internal/workbenches"
	"wbbot/internal/workerapi"
)

const microsPerUSD = 1e6

func dayOf(t time.Time) int64 { return t.UTC().Truncate(24 * time.Hour).UnixMilli() }

// Charge adds to what the run has spent, and logs that. The money is counted even if the claim is void.
func (l *Lease) Charge(ctx context.Context, usage workbenches.Usage) error {
	err := l.write(ctx, func(ctx context.Context, tx *sql.Tx, r *record) error {
		if err := charge(ctx, tx, r.Run, usage); err != nil {
			return err
		}
		return r.append(ctx, tx, usageEntry(usage))
	})
	if !errors.Is(err, workerapi.ErrLost) {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	return l.ledger.db.Tx(ctx, func(tx *sql.Tx) error {
		run, err := readRun(ctx, tx, l.claim.RunID)
		if err != nil {
			return err
		}
		return charge(ctx, tx, run, usage)
	})
}

func usageEntry(usage workbenches.Usage) workerapi.Entry {
	return entry(workbenches.EventUsageUpdated, workbenches.UsageData{Kind: workbenches.UsageDelta, Usage: usage})
}

func charge(ctx context.Context, tx *sql.Tx, run Run, usage workbenches.Usage) error {
	usd, _ := usage.Cost()
	spent := amount{
		day: dayOf(now()), byKey: run.Order.Caller != "", repoID: run.Order.Environment.RepoID(), workbench: run.Order.Version.Reference(),
		tokens: usage.InputTokens + usage.OutputTokens, micros: int64(math.Round(usd * microsPerUSD)), estimated: usage.CostEstimated,
	}
	summed, err := store.Column[bool](tx.QueryRowContext(ctx, `
		INSERT INTO engine_spending (day, run_id, repository, caller, workbench, tokens, micros, estimated, repo_id) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (day, run_id) DO UPDATE SET tokens = engine_spending.tokens + excluded.tokens, micros = engine_spending.micros + excluded.micros,
			estimated = engine_spending.estimated OR excluded.estimated
		RETURNING summed`,
		spent.day, run.ID, strings.ToLower(run.Order.Workspace.Repository), run.Order.Caller, spent.workbench, spent.tokens, spent.micros, spent.estimated, spent.repoID))
	if summed { // the call outlasted its run
		return spent.addToTotal(ctx, tx)
	}
	return err
}

// Spending is what one key spent on one Workbench in one repository.
type Spending struct {
	Repository string // in lower case; empty for runs without one
	Key        string
	Workbench  string
	Runs       int
	Tokens     int64
	USD        float64
	Estimated  bool // some of it was charged without a known price
}

// KeySpending adds up the runs that were started with a key other than a server's, from the day (UTC) of since.
func (l *Ledger) KeySpending(ctx context.Context, since time.Time) ([]Spending, error) {
	return store.All(ctx, l.db, scanSpending, `
		SELECT repository, caller, workbench, COUNT(DISTINCT run_id), CAST(SUM(tokens) AS BIGINT), CAST(SUM(micros) AS BIGINT),
			COUNT(*) FILTER (WHERE estimated) > 0
		FROM engine_spending WHERE caller <> '' AND day >= $1 GROUP BY repository, caller, workbench ORDER BY repository, caller, workbench`, dayOf(since))
}

func scanSpending(row store.Row) (s Spending, err error) {
	var micros int64
	err = row.Scan(&s.Repository, &s.Key, &s.Workbench, &s.Runs, &s.Tokens, &micros, &s.Estimated)
	s.USD = float64(micros) / microsPerUSD
	return s, err
}
