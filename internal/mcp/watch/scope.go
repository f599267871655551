package watch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"wbbot/internal/workbenches"
)

func (g *group) list(ctx context.Context) ([]workbenches.Run, error) {
	if g.scope.ProjectSlug != "" {
		return g.newest(ctx, projectPages)
	}
	ids := slices.Compact(slices.Sorted(slices.Values(g.scope.RunIDs)))
	runs := make([]workbenches.Run, len(ids))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(parallelReads)
	for i, id := range ids {
		reads.Go(func() (err error) {
			if runs[i], err = g.client.Run(ctx, id); err != nil {
				return fmt.Errorf("%s in run_ids: %w", id, err)
			}
			return nil
		})
	}
	return runs, reads.Wait()
}

func (g *group) newest(ctx context.Context, pages int) ([]workbenches.Run, error) {
	var runs []workbenches.Run
	page := workbenches.Page{Limit: workbenches.MaxPageSize}
	for range pages {
		listed, err := g.client.Runs(ctx, workbenches.RunFilter{Project: g.scope.ProjectSlug}, page)
		if err != nil {
			return nil, err
		}
		if runs = append(runs, listed.Runs...); listed.Next == nil || len(runs) >= MaxRuns {
			break
		}
		page.Cursor = *listed.Next
	}
	return runs[:min(len(runs), MaxRuns)], nil
}

// newcomers returns the runs that the project has gained.
func (g *group) newcomers(ctx context.Context) ([]workbenches.Run, error) {
	if g.scope.ProjectSlug == "" {
		return nil, nil
	}
	runs, err := g.newest(ctx, 1)
	return slices.DeleteFunc(runs, func(run workbenches.Run) bool { return slices.Contains(g.ids, run.ID) }), err
}

func (g *group) awaitNewcomer(ctx context.Context) error {
	changed := g.client.WatchProject(ctx, g.scope.ProjectSlug)
	for receive(ctx, changed) {
		if runs, err := g.newcomers(ctx); err != nil || len(runs) > 0 {
			return err
		}
		receive(ctx, time.After(listingGap))
	}
	return nil
}

// receive reports false if ctx ends first.
func receive[Signal any](ctx context.Context, signals <-chan Signal) bool {
	select {
	case <-signals:
		return true
	case <-ctx.Done():
		return false
	}
}
