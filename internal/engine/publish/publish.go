// Package publish pushes the patch of a run that was started with a key, and opens the pull request that it asks for.
// The bot's own runs are not published here: the bot delivers them itself.
//
// Publishing is a step of package steps, so it outlasts a restart. It begins once the outcome is stored and the worker
// has let go. The run stays "completing" meanwhile, and then completes, with a warning if publishing failed.
package publish

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"wbbot/internal/engine/ledger"
	"wbbot/internal/engine/outcomes"
	"wbbot/internal/store/steps"
	"wbbot/internal/workbenches"
)

// publishStep has a run's ID as its subject.
const publishStep steps.Kind = "publishing"

const (
	// patience outlasts GitHub's usual rate limit of a minute, twice. Time in which the server is down does not count.
	patience     = 3 * time.Minute
	tryTimeout   = 5 * time.Minute
	shortestWait = 500 * time.Millisecond

	warningNotPublished = "publish_failed"
	warningHistory      = "history_differs"
)

// Publisher publishes runs.
type Publisher struct {
	Steps    *steps.Loop
	Ledger   *ledger.Ledger
	Outcomes *outcomes.Store
	Pusher   Pusher
	Logger   *slog.Logger
}

// Start has the loop publish runs.
func (p *Publisher) Start() error { return p.Steps.Handle(publishStep, 8, p.step) }

// Wants reports whether a completed run has something to publish.
func (*Publisher) Wants(run ledger.Run) bool {
	outcome := run.Progress.Outcome
	if run.Order.Caller == "" || run.Order.Workspace.Repository == "" || outcome == nil {
		return false
	}
	return outcome.HasPatch || outcome.Merged != "" || outcome.Unchanged && outcome.HasProposal // for what an earlier run pushed
}

// Begin takes a completed run from its worker, and has it published.
func (p *Publisher) Begin(ctx context.Context, lease *ledger.Lease, runID string) error {
	return lease.BeginPublishing(ctx, func(ctx context.Context, tx *sql.Tx) error { return p.Steps.Wake(ctx, tx, publishStep, runID) })
}

// job is one try at publishing a run.
type job struct {
	*Publisher
	lease     *steps.Lease
	run       ledger.Run
	progress  *ledger.Publication
	unsaved   error // why progress could not be saved
	rewritten bool  // the run rebased or amended
}

func (p *Publisher) step(ctx context.Context, lease *steps.Lease) (next time.Time, err error) {
	run, err := p.Ledger.Run(ctx, lease.Subject)
	if errors.Is(err, ledger.ErrNoRun) || err == nil && run.Progress.Publication == nil {
		return next, nil // an earlier try ended it
	} else if err != nil {
		return next, fmt.Errorf("read run %s: %w", lease.Subject, err)
	}
	j := &job{Publisher: p, lease: lease, run: run, progress: run.Progress.Publication}
	if run.Progress.Outcome.PatchRedacted {
		return next, j.finish(ctx, result{warning: "Nothing was pushed: the patch held a secret."})
	}
	began := time.Now()
	pull, failure := j.try(ctx)
	if err := errors.Join(ctx.Err(), j.unsaved); err != nil {
		return next, err // no verdict on the run: the step is taken again
	}
	j.progress.Waited += time.Since(began)
	if temporary, ok := errors.AsType[*TemporaryError](failure); ok {
		wait := max(shortestWait, j.progress.Waited/2, time.Until(temporary.NotBefore))
		if j.progress.Waited += wait; j.progress.Waited <= patience {
			return time.Now().Add(wait), j.save(ctx)
		}
	}
	return next, j.finish(ctx, j.resultOf(pull, failure))
}

func (j *job) try(ctx context.Context) (workbenches.PullRequest, error) {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	change, err := j.change(ctx)
	if err != nil {
		j.Logger.Error("cannot read a run's outcome", "run", j.run.ID, "error", err)
		return workbenches.PullRequest{}, &TemporaryError{Reason: "the server cannot read the patch; its log has the cause"}
	}
	return j.Pusher.Push(ctx, change, Progress{j.progress, func() error {
		j.unsaved = j.save(ctx)
		return j.unsaved
	}})
}

func (j *job) save(ctx context.Context) error {
	return j.lease.Tx(ctx, func(tx *sql.Tx) error { return j.Ledger.SavePublication(ctx, tx, j.run.ID, *j.progress) })
}

// change reads what is to be pushed from the stored outcome.
func (j *job) change(ctx context.Context) (Change, error) {
	order, outcomeID := j.run.Order, j.run.Progress.Outcome.OutcomeID
	change := Change{
		Repository: order.Workspace.Repository, Ref: order.Workspace.Ref, Base: j.progress.Base, Branch: j.run.Branch(),
		RunID: j.run.ID, Workbench: order.Version.Reference(),
	}
	index, err := j.Outcomes.Index(ctx, j.run.ID, outcomeID)
	if err != nil {
		return change, err
	}
	if proposal, found := index.File(workbenches.PullRequestFile); found {
		proposal.Extent.Length = min(proposal.Extent.Length, workbenches.MaxPullRequestBytes)
		wording, err := j.Outcomes.Read(ctx, j.run.ID, outcomeID, proposal.Extent)
		if err != nil {
			return change, err
		}
		change.Title, change.Body = workbenches.ParsePullRequest(wording)
	}
	if change.Patch, err = j.Outcomes.Read(ctx, j.run.ID, outcomeID, index.Patch); err != nil {
		return change, err
	}
	summary, err := readArchive(ctx, j, workbenches.FindSummary)
	change.Verification = summary.Verification
	if change.Commits, j.rewritten = summary.Commits, summary.Commits.Rewritten; err == nil && change.Commits.Merged != "" {
		change.Merge, err = readArchive(ctx, j, workbenches.FindMergeParts)
	}
	return change, err
}

func readArchive[Part any](ctx context.Context, j *job, find func(io.Reader) (Part, error)) (part Part, err error) {
	outcome := j.run.Progress.Outcome
	archive, err := j.Outcomes.Open(ctx, j.run.ID, outcome.OutcomeID, outcomes.Extent{Length: outcome.Size})
	if err != nil {
		return part, err
	}
	defer archive.Close()
	return find(archive)
}
