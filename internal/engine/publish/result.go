package publish

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"wbbot/internal/engine/ledger"
	"wbbot/internal/workbenches"
)

// result is what came of publishing.
type result struct {
	delivery *workbenches.DeliveryData // nil if nothing was pushed
	warning  string
	history  string // a warning about the commit's parents, or what its merge leaves out
}

func (j *job) resultOf(pull workbenches.PullRequest, failure error) result {
	branch := j.run.Branch()
	pushed := &workbenches.DeliveryData{State: "published", Branch: branch, PullRequest: pull}
	switch {
	case failure == nil:
		return result{delivery: pushed, history: j.historyWarning()}
	case j.progress.Pushed:
		return result{pushed, fmt.Sprintf("%s was pushed, but no pull request opened: %v", branch, failure), j.historyWarning()}
	case j.progress.InDoubt:
		return result{warning: fmt.Sprintf("Publishing %s failed: %v; the commit may be on the branch all the same", branch, failure)}
	case errors.Is(failure, ErrReadOnly) || errors.Is(failure, ErrNoBranch):
		return result{}
	default:
		return result{warning: fmt.Sprintf("Publishing %s failed: %v", branch, failure)}
	}
}

func (j *job) historyWarning() string {
	if len(j.progress.Dropped) == 0 {
		return j.rewriting()
	}
	return strings.TrimSpace(fmt.Sprintf("%s The merge leaves out one side's changes to %q.", j.rewriting(), j.progress.Dropped))
}

// rewriting says how the pushed commit differs from what the run did in git, if it does.
func (j *job) rewriting() string {
	const rewrote = "The run rebased or amended commits, but nothing is force-pushed. The same files were delivered as "
	switch merged := j.run.Progress.Outcome.Merged; {
	case merged != "" && !j.progress.AsMerge:
		return fmt.Sprintf("The run merged %.7s, which is not on the base branch. So its files were delivered in a commit with one parent.", merged)
	case j.rewritten && merged != "":
		return fmt.Sprintf("%sa merge of %.7s.", rewrote, merged)
	case j.rewritten:
		return rewrote + "a new commit."
	default:
		return ""
	}
}

func (r result) pullRequestURL() string {
	if r.delivery == nil {
		return ""
	}
	return r.delivery.PullRequest.URL
}

// finish completes the run.
func (j *job) finish(ctx context.Context, r result) error {
	uploaded := *j.run.Progress.Outcome
	final, err := j.amend(ctx, uploaded, r)
	if err != nil {
		// The outcome without the link or the warning is better than a run that never ends.
		j.Logger.Error("cannot add to a run's outcome", "run", j.run.ID, "warning", r.warning, "error", err)
		final = uploaded
	}
	err = j.lease.Tx(ctx, func(tx *sql.Tx) error { return j.Ledger.EndPublishing(ctx, tx, j.run.ID, final, r.delivery) })
	if err == nil && final.OutcomeID != uploaded.OutcomeID {
		_ = j.Outcomes.Discard(ctx, j.run.ID, uploaded.OutcomeID) // if it stays, it goes with the run
	}
	return err
}

// amend returns an outcome that also has the result's link and warning. Stored outcomes never change, so it is a copy.
func (j *job) amend(ctx context.Context, outcome ledger.Outcome, r result) (ledger.Outcome, error) {
	if r.warning == "" && r.history == "" && r.pullRequestURL() == "" {
		return outcome, nil
	}
	id := ledger.NewID("wbo_")
	kept, err := j.Outcomes.Amend(ctx, j.run.ID, outcome.OutcomeID, id, func(summary *workbenches.Summary) {
		if r.warning != "" {
			summary.Warnings = append(summary.Warnings, workbenches.Warning{Code: warningNotPublished, Message: r.warning})
		}
		if r.history != "" {
			summary.Warnings = append(summary.Warnings, workbenches.Warning{Code: warningHistory, Message: r.history})
		}
		if address := r.pullRequestURL(); address != "" {
			summary.AddLink("Pull request", address, workbenches.LinkPullRequest)
		}
	})
	return ledger.NewOutcome(id, kept), err
}
