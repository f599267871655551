package api

import (
	"context"
	"errors"
	"maps"
	"slices"

	"wbbot/internal/engine/ledger"
	"wbbot/internal/workbenches"
)

// Overview is what the web pages need beyond the API. It checks no key, so the caller must know what its viewer may see.
type Overview struct{ server *Server }

// Overview returns that of the server's runs.
func (s *Server) Overview() Overview { return Overview{s} }

func keyRunOf(run ledger.Run) workbenches.KeyRun {
	listed := workbenches.KeyRun{Run: runOf(run), RepoID: run.Order.Environment.RepoID(), Key: run.Order.Caller}
	if kept := run.Outcome(); kept != nil {
		listed.Outcome = &kept.OutcomeData
	}
	return listed
}

// KeyRun returns a run, if it exists and was started with a key.
func (o Overview) KeyRun(ctx context.Context, id string) (_ workbenches.KeyRun, found bool, err error) {
	stored, err := o.server.Ledger.Run(ctx, id)
	if errors.Is(err, ledger.ErrNoRun) || err == nil && stored.Order.Caller == "" {
		return workbenches.KeyRun{}, false, nil
	} else if err != nil {
		return workbenches.KeyRun{}, false, err
	}
	run := keyRunOf(stored)
	if run.Queue, err = o.server.Queue.Place(ctx, stored); err != nil {
		return run, false, err
	}
	const beforeAnyWork = 20
	events, err := o.server.Ledger.Events(ctx, id, 0, beforeAnyWork)
	var state workbenches.State
	for _, event := range events {
		state.Apply(event)
	}
	run.Base = state.Revision
	return run, true, err
}

// RepoID returns GitHub's ID for the repository of any run, or 0.
func (o Overview) RepoID(ctx context.Context, runID string) (int64, error) {
	stored, err := o.server.Ledger.Run(ctx, runID)
	if errors.Is(err, ledger.ErrNoRun) {
		return 0, nil
	}
	return stored.Order.Environment.RepoID(), err
}

// KeyRuns lists runs that were started with keys, newest first.
func (o Overview) KeyRuns(ctx context.Context, f workbenches.KeyRunFilter) ([]workbenches.KeyRun, error) {
	filter := ledger.Filter{ByKey: &ledger.KeyFilter{RepoIDs: f.RepoIDs, Workbench: f.Workbench}, Statuses: f.Statuses}
	if ledger.IsID(f.Before) {
		filter.Before = f.Before
	}
	runs, err := o.server.Ledger.List(ctx, filter, int64(f.Limit))
	return each(runs, keyRunOf), err
}

// KeyWorkbenches lists the Workbenches that keys have run, by the repository's ID.
func (o Overview) KeyWorkbenches(ctx context.Context) (map[int64][]string, error) {
	uses, err := o.server.Ledger.KeyUses(ctx)
	byRepository := map[int64][]string{}
	for _, use := range uses {
		byRepository[use.RepoID] = append(byRepository[use.RepoID], use.Workbench)
	}
	return byRepository, err
}

// Pool returns that of some repositories, whose full names are given by their IDs.
func (o Overview) Pool(ctx context.Context, repositories map[int64]string) (pool workbenches.Pool, err error) {
	runs, err := o.server.Ledger.UnfinishedIn(ctx, slices.Collect(maps.Keys(repositories)))
	if err != nil {
		return pool, err
	}
	unclaimed, holders := map[string]ledger.Run{}, map[string]bool{}
	for _, run := range runs {
		if run.Unclaimed() {
			unclaimed[run.ID] = run
		} else {
			pool.Held, holders[run.Worker] = append(pool.Held, runOf(run)), true
		}
	}
	if pool.Queued, err = o.inTurn(ctx, unclaimed); err != nil {
		return pool, err
	}
	names := slices.Collect(maps.Values(repositories))
	workers, err := o.server.Ledger.Workers(ctx)
	for _, worker := range workers {
		if holders[worker.Slug] || worker.Listed.Shared && slices.ContainsFunc(names, worker.Owner.Covers) {
			pool.Workers = append(pool.Workers, worker.Public())
		}
	}
	return pool, err
}

func (o Overview) inTurn(ctx context.Context, unclaimed map[string]ledger.Run) (queued []workbenches.Run, err error) {
	order, err := o.server.Queue.Order(ctx)
	for _, id := range order {
		stored, wanted := unclaimed[id]
		if !wanted {
			continue
		}
		run := runOf(stored)
		if len(queued) < workbenches.MaxExplained {
			if run.Queue, err = o.server.Queue.Place(ctx, stored); err != nil {
				return nil, err
			}
		}
		queued = append(queued, run)
	}
	return queued, err
}
