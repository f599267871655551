package main

import (
	"context"
	"time"

	"wbbot/internal/bot/budget"
	"wbbot/internal/engine/ledger"
	"wbbot/internal/store"
)

// keySpending tells the bot's budget what the engine's ledger has of runs that were started with keys.
// The ledger has the bot's own runs too, and leaves them out, so that none is counted twice.
type keySpending struct{ ledger *ledger.Ledger }

// openKeySpending is also for a server on the hosted platform, which may have used the engine before: `wbbot cost` counts that too.
func openKeySpending(ctx context.Context, db *store.DB) (keySpending, error) {
	runs, err := ledger.Open(ctx, db)
	return keySpending{runs}, err
}

func (k keySpending) Spent(ctx context.Context, q store.Querier, at time.Time) (budget.Micros, error) {
	micros, err := k.ledger.SpentByKeys(ctx, q, at)
	return budget.Micros(micros), err
}

func (k keySpending) Days(ctx context.Context, repoIDs []int64, workbench string, since time.Time) (budget.Days, error) {
	spent, err := k.ledger.KeyDays(ctx, repoIDs, workbench, since)
	days := budget.Days{}
	for _, s := range spent {
		days[s.Day.Format(time.DateOnly)] = budget.Usage{Tokens: s.Tokens, Spent: budget.Micros(s.Micros), Estimated: s.Estimated}
	}
	return days, err
}

func (k keySpending) Workbenches(ctx context.Context, repoIDs []int64, since time.Time) (totals []budget.Total, err error) {
	spent, err := k.ledger.KeyTotals(ctx, repoIDs, since)
	for _, s := range spent {
		totals = append(totals, budget.Total{Name: s.Workbench, Runs: s.Runs, Usage: budget.Usage{Tokens: s.Tokens, Spent: budget.Micros(s.Micros), Estimated: s.Estimated}})
	}
	return totals, err
}
