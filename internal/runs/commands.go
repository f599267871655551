package runs

import (
	"context"
	"slices"
	"strings"

	"wbbot/config"
	"wbbot/internal/bot/command"
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/github/repoconfig"
)

// call is an invocation together with the repository's config.
type call struct {
	thread.Invocation
	config repoconfig.Config
}

func (t *step) dispatchCommand(ctx context.Context, c call, cmd command.Command) error {
	switch cmd.Verb {
	case command.Run:
		return t.start(ctx, c, thread.Spec{Workbench: cmd.Workbench, Task: cmd.Text, Above: c.Above, Options: cmd.Options})
	case command.Talk:
		return t.talk(ctx, c, cmd.Text)
	case command.Ask:
		return t.ask(ctx, c, cmd.Text)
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
	case command.Ignore:
		return t.ignore(ctx, c, cmd)
	case command.Remember:
		return t.remember(ctx, c, cmd.Text)
	case command.Notes:
		return t.listNotes(ctx, c)
	case command.Forget:
		return t.forget(ctx, c, cmd.Tag)
	case command.Status:
		t.reply(c.Origin, t.page().Overview(t.runs))
	case command.Help:
		t.reply(c.Origin, render.Help(c.config.Merged, c.config.Problem, t.available(ctx, c.config.Repo)))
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

// prominence ranks a run by how much of it the thread shows: a status comment, a reply, or nothing.
func prominence(run *thread.Run) int {
	switch {
	case run.Quiet:
		return 0
	case run.Reply:
		return 1
	default:
		return 2
	}
}

// mostProminent keeps the runs of the highest [prominence]. A command without a tag rarely refers to the others.
func mostProminent(runs thread.Runs) thread.Runs {
	highest := 0
	for _, run := range runs {
		highest = max(highest, prominence(run))
	}
	return runs.Where(func(r *thread.Run) bool { return prominence(r) == highest })
}

func (t *step) cancel(c call, cmd command.Command) error {
	candidates := mostProminent(t.runsBefore(c).Where((*thread.Run).Unfinished).WithoutSuperseded())
	if len(candidates) == 0 && cmd.Tag == 0 || cmd.Tag == t.thread.LastRun+1 {
		t.thread.IdleCancel = &c.Origin
	}
	run, err := t.pick(cmd, candidates, render.NothingRunning)
	if err != nil {
		return err
	}
	if next := t.runs.Latest(run); next.Continues() && !run.IsLive() {
		run = next
	}
	if !run.Unfinished() {
		return refusal(render.AlreadyEnded(run))
	}
	t.stop(run, thread.Stop{Reason: thread.Cancelled, By: c.Actor})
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
	run, err := t.pick(cmd, mostProminent(t.runsBefore(c).Where((*thread.Run).Ended).WithoutSuperseded()), render.NothingRan)
	switch {
	case err != nil:
		return err
	case !run.Ended():
		return refusal(render.NotYetEnded(run))
	}
	// A second comment is meant. A second press is more likely from a stale tab, or the back button.
	if again := t.runs.Where(func(r *thread.Run) bool { return r.Retries == run.Tag && r.Unfinished() }).Newest(); again != nil && c.Cause == thread.ByPage {
		return refusal(render.AlreadyRetried(run, again))
	}
	if err := t.startAgain(ctx, c, run); err != nil {
		return err
	}
	t.runs.Newest().Retries = run.Tag
	return nil
}

func (t *step) startAgain(ctx context.Context, c call, run *thread.Run) error {
	spec, earlier := run.Spec, t.runs.Earlier(run)
	conflicted := run.Delivery != nil && run.Delivery.Verdict == thread.Conflicted
	if conflicted {
		spec = restartSpec(t.runs.Lineage(run))
	}
	spec.Occasion = thread.Occasion{}      // now someone has asked
	if spec.Quiet && c.Cause.IsCommand() { // such a retry gets a status comment, but still pushes nothing
		spec.Quiet, spec.Options.Deliver = false, config.DeliverNone
	}
	switch {
	case !conflicted && run.Continues() && earlier != nil:
		if last := t.runs.Latest(earlier); last.OnBranch != "" { // what has been pushed cannot be taken back
			earlier = last
		}
		return t.followUp(ctx, c, earlier, spec, run.FollowUp.Replays)
	case run.Opener != nil:
		if continued, err := t.continueOpener(ctx, c, spec); continued || err != nil {
			return err
		}
	}
	return t.start(ctx, c, spec)
}

// restartSpec joins the tasks of a lineage's unapplied runs into one run that starts from the latest commit.
func restartSpec(lineage thread.Runs) thread.Spec {
	var tasks []string
	for _, run := range lineage {
		if run.Applied == "" {
			tasks = append(tasks, run.Words())
		}
	}
	spec := lineage.Newest().Spec
	spec.Task, spec.Above, spec.Options.Ref, spec.Quiet = strings.TrimSpace(strings.Join(slices.Compact(tasks), "\n\n")), "", "", false
	return spec
}
