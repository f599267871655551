package runs

import (
	"cmp"
	"context"
	"time"

	"wbbot/config"
	"wbbot/internal/bot/policy"
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
)

// start adds the run that spec describes, or returns a refusal.
func (t *step) start(ctx context.Context, c call, spec thread.Spec) error {
	if early := t.thread.IdleCancel; early != nil && c.Cause.IsCommand() && c.Before(*early) {
		return refusal(render.CancelledEarly(early.Actor))
	}
	if c.config.Problem != nil {
		return refusal(render.BadConfig(c.config.Problem))
	}
	alias := cmp.Or(c.config.Aliases[spec.Workbench], config.Alias{Workbench: spec.Workbench})
	version, err := t.resolve(ctx, c.config.Repo, alias.Workbench)
	if err != nil {
		return err
	}
	if err := t.mayStart(ctx, c, spec, version.Name); err != nil {
		return err
	}
	if err := t.checkNoSecrets(ctx, spec, version); err != nil {
		return err
	}
	model, err := t.chooseModel(c, alias, spec, version)
	if err != nil {
		return err
	}
	target, err := t.resolveTarget(ctx, c, spec, alias.Deliver)
	if err != nil {
		return err
	}
	proposed := t.runs.Where(func(r *thread.Run) bool { return r.Firing != nil && r.Pull != 0 }).Newest()
	run := t.add(c, spec, version, target)
	run.AliasTask, run.Model = alias.Task, model
	if spec.Firing != nil && proposed != nil && proposed.Applied == "" {
		run.Phase, run.FollowUp = thread.AwaitingEarlier, &thread.FollowUp{Of: proposed.Tag, Stacked: true}
	}
	return nil
}

func (t *step) chooseModel(c call, alias config.Alias, spec thread.Spec, version thread.Version) (thread.ModelChoice, error) {
	switch model, ok := policy.Model(c.config.Repo, alias, spec.Options, version, t.Embedded); {
	case ok:
		return model, nil
	case alias.Model != "":
		return model, refusal(render.ModelNotTaken(version.Name, spec.Workbench, c.config.Merged))
	default:
		return model, refusal(render.ModelNotTaken(version.Name, "", c.config.Merged))
	}
}

// mayStart applies the rules that hold for follow-ups too.
func (t *step) mayStart(ctx context.Context, c call, spec thread.Spec, workbench string) error {
	org, err := t.organization(ctx)
	if err != nil {
		return err
	}
	// Runs that nobody asked for are counted apart, so that a burst of pushes locks no person out.
	recent := t.runs.Where(func(r *thread.Run) bool { return r.Unasked() == spec.Unasked() && t.Now().Sub(r.CreatedAt) < time.Hour })
	switch limit := c.config.Limits.ThreadRunsPerHour; {
	case c.config.Problem != nil:
		return refusal(render.BadConfig(c.config.Problem))
	case !policy.MayRun(c.config.Repo, org, workbench):
		return refusal(render.NotAllowed(workbench, c.config.Merged))
	case len(recent) >= limit && c.Cause != thread.ByFiring: // cron has a bound of its own
		return refusal(render.TooManyRuns(limit))
	default:
		return nil
	}
}

// followUp adds a run that continues earlier once that has ended, with the words of next or with late answers.
// If it returns an error, it has changed nothing.
func (t *step) followUp(ctx context.Context, c call, earlier *thread.Run, next thread.Spec, replays []thread.Request) error {
	spec := earlier.Continued(next)
	if err := t.mayStart(ctx, c, spec, earlier.Version.Name); err != nil {
		return err
	}
	if !earlier.IsLive() {
		t.closeRequests(earlier)
	}
	if earlier.Applied != "" {
		spec.Merge = nil // it is done
	}
	run := t.add(c, spec, earlier.Version, earlier.Target)
	run.Model, run.Opener = earlier.Model, earlier.Opener
	run.Phase, run.FollowUp = thread.AwaitingEarlier, &thread.FollowUp{Of: earlier.Tag, Replays: replays}
	if earlier.Stop.Reason == thread.Parked {
		earlier.ContinuedBy = run.Tag
	}
	return nil
}

func (t *step) add(c call, spec thread.Spec, version thread.Version, target thread.Target) *thread.Run {
	t.thread.LastRun++
	run := &thread.Run{
		ID: thread.Digest(c.Source), Thread: t.thread.Ref(), Tag: t.thread.LastRun, Origin: c.Origin, CreatedAt: t.Now(),
		Spec: spec, Version: version, Target: target, Rules: policy.Rules(c.config.Repo, t.Ceilings, spec),
		Needs: policy.Needs(c.config.Repo, spec, t.Embedded), Phase: thread.Admitting,
	}
	t.runs = append(t.runs, run)
	t.log.Info("added a run", "run", run.ID, "tag", run.Tag, "workbench", version.Name, "delivery", c.DeliveryID)
	return run
}
