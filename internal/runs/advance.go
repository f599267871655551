package runs

import (
	"context"
	"database/sql"
	"time"

	"wbbot/internal/bot/budget"
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/store/steps"
	"wbbot/internal/workbenches"
)

const (
	// A WebSocket normally wakes the thread. Polling covers its failure, and updates the elapsed time in the status
	// comment.
	pollEvery = time.Minute
	// How long the platform may be out of reach before a run is given up.
	launchTimeout = time.Hour
	followTimeout = 48 * time.Hour
	// How long after its end a run's cost may still arrive.
	costTimeout = 10 * time.Minute
)

// advance takes a run as far through its phases as it can go now.
func (t *step) advance(ctx context.Context, run *thread.Run) error {
	if earlier := t.runs.Earlier(run); run.Phase == thread.AwaitingEarlier && (earlier == nil || earlier.Ended()) {
		run.Phase = thread.PreparingBase
		t.sendErrand(thread.Errand{Key: "carry/" + run.ID, Kind: thread.PrepareBase, Run: run.Tag})
	}
	if err := t.stopIfUnscheduled(ctx, run); err != nil {
		return err
	}
	if run.Phase == thread.Admitting {
		if err := t.admit(ctx, run); err != nil {
			return err
		}
	}
	if run.Phase == thread.Launching {
		t.callPlatform(ctx, run, t.launch)
	}
	if run.Phase == thread.Live {
		t.enforce(run)
		t.watchers.watch(run)
		t.wakeAt(t.Now().Add(pollEvery))
	}
	if len(run.Outbox) > 0 && run.PlatformID != "" {
		if err := t.commit(ctx); err != nil {
			return err
		}
		t.callPlatform(ctx, run, t.flush)
	}
	if !run.CostDue.IsZero() {
		t.pollCost(ctx, run)
	}
	t.expire(run)
	return nil
}

// admit reserves the run's limit and writes its task.
func (t *step) admit(ctx context.Context, run *thread.Run) error {
	claim := budget.Claim{
		RunID: run.ID, Repo: t.thread.Repo, Login: run.Origin.Actor, Workbench: run.Version.Name, At: t.Now(),
		Unasked: run.Unasked(), Outsider: run.Occasion.Outsider, Patient: run.IsOfOrgSchedule(),
		RepoDay: budget.FromUSD(run.Rules.DayUSD), ServerDay: budget.FromUSD(t.Ceilings.DayUSD),
	}
	if !run.Version.Free {
		claim.Amount, claim.Elastic = budget.FromUSD(run.Rules.RunUSD), run.Rules.ShrinksToFit
	}
	var decision budget.Decision
	err := t.lease.Tx(ctx, func(tx *sql.Tx) (err error) {
		decision, err = t.Budget.Reserve(ctx, tx, claim)
		return err
	})
	switch run.Waiting = decision.Wait; {
	case err != nil:
		return err
	case decision.Wait:
		t.wakeAt(t.Now().Add(pollEvery))
		return nil
	case !decision.Admitted:
		t.fail(run, thread.Refused, render.OverBudget(decision, run.Rules.RunUSD))
		return nil
	}
	if decision.Lowered > 0 {
		run.Rules.RunUSD = decision.Lowered.USD()
	}
	task, contextID, err := t.brief(ctx, run)
	if err != nil {
		return err
	}
	run.Phase, run.Launch = thread.Launching, &workbenches.RunRequest{
		Workbench:      workbenches.Selector{Name: run.Version.Name, VersionID: run.Version.ID},
		Task:           task,
		IdempotencyKey: "wbbot/" + run.Origin.Source,
		Workspace:      &workbenches.Workspace{Repository: t.thread.Repo.FullName(), Ref: run.Target.Base, Branch: run.Target.Branch},
		Project:        run.Options.Project, Worker: run.Options.Worker, Connection: run.Options.Connection,
		MaxMinutes: run.Rules.MaxMinutes,
	}
	if t.Embedded { // the hosted platform knows no such fields
		run.Launch.Extras = workbenches.Extras{
			MaxCostUSD: run.Rules.RunUSD, Model: run.Model.ID, Effort: run.Model.Effort,
			Continues: t.runs.ContinuedPlatformID(run), DiffBase: run.Target.MergeBase, BaseBranch: run.Target.BaseBranch,
			NoSecrets: run.NoSecrets, Context: contextID,
		}
		if run.Merge != nil {
			run.Launch.BaseBranch, run.Launch.Merge = run.Merge.Branch, run.Merge.Commit
		}
	}
	return t.commit(ctx)
}

func (t *step) launch(ctx context.Context, run *thread.Run) error {
	started, err := t.Platform.CreateOwnRun(ctx, *run.Launch)
	switch {
	case workbenches.IsRefusal(err):
		t.fail(run, thread.Refused, render.PlatformRefusal(err))
	case err != nil:
		return err
	default:
		run.Phase, run.PlatformID, run.Launch, run.Queue = thread.Live, started.ID, nil, started.Queue
		t.log.Info("started a run", "run", run.ID, "platform_run", started.ID)
	}
	return nil
}

// callPlatform makes a run's call to the platform, with backoff after a failure, and fails the run after a timeout. It
// returns no error, so that one run cannot hold up the rest of the thread.
func (t *step) callPlatform(ctx context.Context, run *thread.Run, call func(context.Context, *thread.Run) error) {
	backoff, timeout := &run.Backoff, followTimeout
	if run.Phase == thread.Launching {
		timeout = launchTimeout
	}
	if backoff.RetryAt.After(t.Now()) {
		t.wakeAt(backoff.RetryAt)
		return
	}
	err := call(ctx, run)
	switch now := t.Now(); {
	case err == nil:
		*backoff = thread.Backoff{}
	case ctx.Err() != nil:
	case backoff.Failures > 0 && now.Sub(backoff.Since) > timeout:
		run.Outbox = nil
		t.fail(run, thread.Lost, render.Unreachable)
	default:
		if backoff.Failures++; backoff.Failures == 1 {
			backoff.Since = now
		}
		backoff.RetryAt = steps.Earliest(steps.RetryAt(err, backoff.Failures, now), now.Add(pollEvery)).Add(workbenches.RetryAfter(err))
		t.wakeAt(backoff.RetryAt)
		t.log.Warn("the platform failed and will be tried again", "run", run.ID, "error", err)
	}
}

// pollCost looks for a cost that the platform had not worked out when the run ended.
func (t *step) pollCost(ctx context.Context, run *thread.Run) {
	if record, err := t.Platform.Run(ctx, run.PlatformID); err == nil {
		run.State.Settle(record)
	}
	if _, known := run.State.Usage.Cost(); known || t.Now().After(run.CostDue) {
		run.CostDue = time.Time{}
	} else {
		t.wakeAt(t.Now().Add(pollEvery))
	}
}
