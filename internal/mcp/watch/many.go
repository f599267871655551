package watch

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"wbbot/internal/workbenches"
)

// MaxRuns is how many runs are waited on at once.
const MaxRuns = 50

const (
	parallelReads = 8
	// projectPages bounds the search for a project's runs on a platform that does not filter by project.
	projectPages = 10
	// listingGap spaces out listings of a project whose runs change all the time.
	listingGap = 250 * time.Millisecond
)

// Scope is a project's newest runs, or else the runs with some IDs.
type Scope struct {
	ProjectSlug string
	RunIDs      []string
}

// Report is where the runs of a [Scope] stand.
type Report struct {
	Attention []*Log   // runs with a request to answer, and those that ended since the cursor
	Running   []string // all that have not ended
	// AlreadyEnded is, without a cursor, the runs that had ended before the call.
	AlreadyEnded []workbenches.Run
	Since        string
}

// Many blocks until a run in scope has a request to answer or ends, none is running, or timeout passes.
// Since is that of the previous report, or empty.
func Many(ctx context.Context, client *workbenches.Client, scope Scope, since string, timeout time.Duration) (Report, error) {
	waiting, stop := context.WithTimeout(ctx, timeout)
	defer stop()
	g := &group{client: client, scope: scope}
	if err := g.start(ctx, since); err != nil {
		return Report{}, err
	}
	for {
		report := g.report()
		if len(report.Attention) > 0 || len(report.Running) == 0 || waiting.Err() != nil {
			return report, ctx.Err()
		}
		if err := g.block(waiting); err != nil {
			return Report{}, err
		}
		newcomers, err := g.newcomers(ctx)
		if err == nil {
			err = g.add(ctx, newcomers)
		}
		if err != nil {
			return Report{}, err
		}
	}
}

type group struct {
	client *workbenches.Client
	scope  Scope

	ids          []string
	told         cursor // the runs in scope that the caller knows to have ended
	logs         []*Log // of the others
	alreadyEnded []workbenches.Run
}

func (g *group) start(ctx context.Context, since string) (err error) {
	var known cursor
	if since != "" {
		if known, err = parseCursor(since); err != nil {
			return err
		}
	}
	runs, err := g.list(ctx)
	if err != nil {
		return err
	}
	var untold []workbenches.Run
	for _, run := range runs {
		switch {
		case since == "" && run.Status.Terminal():
			g.alreadyEnded = append(g.alreadyEnded, run)
		case !known.has(run.ID):
			untold = append(untold, run)
			continue
		}
		g.ids, g.told = append(g.ids, run.ID), append(g.told, fingerprintOf(run.ID))
	}
	return g.add(ctx, untold)
}

func (g *group) add(ctx context.Context, runs []workbenches.Run) error {
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(parallelReads)
	for _, run := range runs {
		log := &Log{Run: run, client: g.client}
		g.ids, g.logs = append(g.ids, run.ID), append(g.logs, log)
		reads.Go(func() error { return log.catchUp(ctx) })
	}
	return reads.Wait()
}

func (g *group) report() Report {
	report, told := Report{Running: []string{}, AlreadyEnded: g.alreadyEnded}, slices.Clone(g.told)
	for _, log := range g.logs {
		if log.needsAttention() {
			report.Attention = append(report.Attention, log)
		}
		if log.Ended() {
			told = append(told, fingerprintOf(log.Run.ID))
		} else {
			report.Running = append(report.Running, log.Run.ID)
		}
	}
	report.Since = told.String()
	return report
}

// block returns when a run needs attention, the project gains one, or ctx ends.
func (g *group) block(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var watchers errgroup.Group
	for _, log := range g.logs {
		watchers.Go(func() error {
			defer stop()
			return log.follow(ctx, log.needsAttention)
		})
	}
	if g.scope.ProjectSlug != "" {
		watchers.Go(func() error {
			defer stop()
			return unlessOver(ctx, g.awaitNewcomer(ctx))
		})
	}
	return watchers.Wait()
}
