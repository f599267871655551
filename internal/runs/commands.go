package runs

import (
	"context"
	"maps"
	"slices"
	"strings"

	"wbbot/config"
	"wbbot/internal/bot/command"
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/github/repoconfig"
	"wbbot/internal/workbenches"
)

// call is an invocation together with the repository's config.
type call struct {
	thread.Invocation
	config repoconfig.Config
}

func (t *step) dispatchCommand(ctx context.Context, c call) error {
	if c.Merge != nil {
		return t.resolveConflicts(ctx, c)
	}
	cmd, err := command.Parse(c.Text, slices.Sorted(maps.Keys(c.config.Aliases)))
	if err != nil {
		return err
	}
	switch cmd.Verb {
	case command.Run:
		return t.start(ctx, c, thread.Spec{Workbench: cmd.Workbench, Task: cmd.Text, Options: cmd.Options})
	case command.Answer, command.Allow, command.Deny:
		return t.answer(ctx, c, cmd)
	case command.Send, command.Steer, command.Queue:
		return t.message(ctx, c, cmd)
	case command.Cancel:
		return t.cancel(c, cmd)
	case command.Apply, command.Changes:
		return t.fetchChanges(c, cmd)
	case command.Update:
		return t.update(c)
	case command.Retry:
		return t.retry(ctx, c, cmd)
	case command.Schedules:
		return t.schedules(ctx, c, cmd.Text)
	case command.Status:
		t.reply(c.Origin, t.page().Overview(t.runs))
	case command.Help:
		t.reply(c.Origin, render.Help(c.config.Repo, t.available(ctx, c.config.Repo)))
	}
	return nil
}

// runsBefore returns the runs that were requested before c was written. GitHub may deliver comments out of order.
func (t *step) runsBefore(c call) thread.Runs {
	return t.runs.Where(func(r *thread.Run) bool { return !c.Before(r.Origin) })
}

// pick returns the run that a command names, or else its only candidate.
func (t *step) pick(cmd command.Command, candidates thread.Runs, none refusal) (*thread.Run, error) {
	switch tagged := t.runs.Tagged(cmd.Tag); {
	case tagged != nil:
		return tagged, nil
	case cmd.Tag != 0:
		return nil, refusal(render.NoSuchTag('r', cmd.Tag))
	case len(candidates) == 0:
		return nil, none
	case len(candidates) > 1:
		return nil, refusal(render.WhichRun(cmd.Verb, candidates))
	default:
		return candidates[0], nil
	}
}

// preferInteractive drops the quiet runs, unless there are no others. A command without a tag rarely refers to a quiet
// run.
func preferInteractive(runs thread.Runs) thread.Runs {
	if interactive := runs.Where(func(r *thread.Run) bool { return !r.Quiet }); len(interactive) > 0 {
		return interactive
	}
	return runs
}

func (t *step) cancel(c call, cmd command.Command) error {
	candidates := preferInteractive(t.runsBefore(c).Where((*thread.Run).Unfinished).WithoutSuperseded())
	if len(candidates) == 0 && cmd.Tag == 0 || cmd.Tag == t.thread.LastRun+1 {
		t.thread.IdleCancel = &c.Origin
	}
	run, err := t.pick(cmd, candidates, render.NothingRunning)
	if err != nil {
		return err
	}
	if next := t.runs.Latest(run); next.Continues() {
		run = next
	}
	if !run.Unfinished() {
		return refusal(render.AlreadyEnded(run))
	}
	t.stop(run, thread.Stop{Reason: thread.Cancelled, By: c.Actor})
	return nil
}

// message gives a run more to do, or follows it up if it has ended.
func (t *step) message(ctx context.Context, c call, cmd command.Command) error {
	candidates := t.runsBefore(c).Where((*thread.Run).Unfinished)
	if len(candidates) == 0 || preferInteractive(t.runsBefore(c))[0].Quiet != preferInteractive(candidates)[0].Quiet {
		candidates = t.runsBefore(c).Where(func(r *thread.Run) bool { return r.PlatformID != "" })
	}
	run, err := t.pick(cmd, preferInteractive(candidates.WithoutSuperseded()), render.NothingRan)
	if err != nil {
		return err
	}
	if run = t.runs.Latest(run); run.Ended() || run.Stop.Reason != "" {
		return t.followUp(ctx, c, run, cmd.Text, nil)
	}
	// Queue rather than Send: between turns they do the same, and during a turn only Send is rejected.
	message := workbenches.Queue(cmd.Text)
	if cmd.Verb == command.Steer && run.State.TurnActive {
		message, run.LastSteer = workbenches.Steer(cmd.Text), c.Origin
	}
	message.By = c.Actor
	t.queueMessage(run, thread.Message{Key: c.Source, Command: message, From: c.Origin})
	return nil
}

// fetchChanges sends the errand for /wb apply or /wb changes.
func (t *step) fetchChanges(c call, cmd command.Command) error {
	candidates := t.runsBefore(c).Where((*thread.Run).OffersChanges).WithoutSuperseded()
	if cmd.Verb == command.Apply && len(candidates) > 1 {
		candidates = thread.Runs{candidates.Newest()}
	}
	if newest := t.runsBefore(c).Newest(); len(candidates) == 0 && newest != nil {
		candidates = thread.Runs{newest} // to say why it has none
	}
	run, err := t.pick(cmd, candidates, render.NothingChanged)
	switch {
	case err != nil:
		return err
	case !run.Ended():
		return refusal(render.NotYetEnded(run))
	case run.Phase == thread.Done && !run.OffersChanges():
		return refusal(render.NothingToOffer(run))
	}
	errand := thread.Errand{Key: c.Source, Kind: thread.Show, Run: run.Tag, From: c.Origin}
	if cmd.Verb == command.Apply {
		errand.Kind, errand.AsPull, errand.AllowProtected = thread.Apply, cmd.PR, cmd.Protected
		errand.ProtectedPaths, errand.SignOff = c.config.ProtectedPaths, c.config.SignOff
	}
	t.sendErrand(errand)
	return nil
}

func (t *step) retry(ctx context.Context, c call, cmd command.Command) error {
	run, err := t.pick(cmd, preferInteractive(t.runsBefore(c).Where((*thread.Run).Ended).WithoutSuperseded()), render.NothingRan)
	switch {
	case err != nil:
		return err
	case !run.Ended():
		return refusal(render.NotYetEnded(run))
	case run.Delivery != nil && run.Delivery.Verdict == thread.Conflicted:
		return t.start(ctx, c, restartSpec(t.runs.Lineage(run)))
	case run.Continues() && t.runs.Earlier(run) != nil:
		earlier := t.runs.Earlier(run)
		if last := t.runs.Latest(earlier); last.OnBranch != "" { // what has been pushed cannot be taken back
			earlier = last
		}
		return t.followUp(ctx, c, earlier, run.Task, run.FollowUp.Replays)
	}
	spec := run.Spec
	if spec.Quiet && c.Cause == thread.ByComment { // a retry by comment gets a status comment, but still pushes nothing
		spec.Quiet, spec.Options.Deliver = false, config.DeliverNone
	}
	return t.start(ctx, c, spec)
}

// restartSpec joins the tasks of a lineage's unapplied runs into one run that starts from the latest commit.
func restartSpec(lineage thread.Runs) thread.Spec {
	var tasks []string
	for _, run := range lineage {
		if run.Applied == "" {
			tasks = append(tasks, run.Task)
		}
	}
	spec := lineage.Newest().Spec
	spec.Task, spec.Options.Ref, spec.Quiet = strings.TrimSpace(strings.Join(slices.Compact(tasks), "\n\n")), "", false
	return spec
}
