package runs

import (
	"context"
	"slices"
	"strings"
	"time"

	"wbbot/config"
	"wbbot/internal/bot/ghqueue"
	"wbbot/internal/bot/policy"
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghapp"
)

// handleEvent acts on what happened to the thread: it checks a changed config, and starts the triggers that match.
func (t *step) handleEvent(ctx context.Context, inv thread.Invocation) (err error) {
	c := call{Invocation: inv}
	if c.config, err = t.Configs.Load(ctx, t.repo); err != nil {
		return err
	}
	listening := slices.ContainsFunc(c.config.Triggers, func(trigger config.Trigger) bool { return policy.Listens(trigger, c.Event, c.Labels) })
	if !listening && !c.Event.BringsCode() {
		return nil
	}
	subject, err := t.repo.Subject(ctx, t.thread.Number, t.thread.IsPull)
	if err != nil || !subject.Open {
		return err
	}
	var changed []string
	if subject.Pull != nil {
		if changed, err = t.repo.ChangedPaths(ctx, t.thread.Number); err != nil {
			return err
		}
	}
	if c.Event.BringsCode() {
		if c.Event != config.PullSynchronized && !subject.Pull.Fork {
			c.HeadSHA = subject.Pull.HeadSHA // use the current head, as the trigger may not listen for later pushes
		}
		if current, err := t.handleNewHead(ctx, c, subject.Pull, changed); !current || subject.Pull.Draft {
			return err
		}
	}
	if !listening {
		return nil
	}
	return t.trigger(ctx, c, changed)
}

// handleNewHead stops the unasked runs on older commits, and validates the config if the pull request changes it. It
// reports whether the event's commit is still the head.
func (t *step) handleNewHead(ctx context.Context, c call, pull *ghapp.Pull, changed []string) (current bool, err error) {
	t.stopAll(thread.Outdated, func(r *thread.Run) bool { return r.IsOutdated(pull.HeadSHA) })
	if c.HeadSHA != pull.HeadSHA {
		return false, nil
	}
	if t.thread.Head.Commit != c.HeadSHA || c.Event == config.PullSynchronized {
		t.thread.Head = thread.Push{Commit: c.HeadSHA, By: c.Actor}
		if c.Event == config.PullSynchronized && !strings.HasSuffix(c.Actor, "[bot]") {
			t.thread.PersonPushedAfter = t.thread.LastRun
		}
	}
	err = t.checkConfig(ctx, pull, changed)
	return err == nil, err
}

func (t *step) trigger(ctx context.Context, c call, changed []string) error {
	bot, err := t.repo.BotLogin(ctx)
	if err != nil || c.Actor == bot {
		return err
	}
	role, err := t.repo.Role(ctx, c.Actor)
	if err != nil {
		return err
	}
	inWho := role.AtLeast(c.config.Who)
	for _, trigger := range c.config.Triggers {
		if !policy.Listens(trigger, c.Event, c.Labels) || !policy.Concerns(trigger, changed) || !policy.Admits(trigger, c.Actor, inWho) {
			continue
		}
		own := c
		own.Source += "/" + thread.Digest(trigger.Run+"\n"+trigger.Task)
		spec := thread.Spec{Workbench: trigger.Run, Task: trigger.Task, Quiet: c.Event.BringsCode(), Occasion: thread.Occasion{Failure: c.Failure, Outsider: !inWho}}
		spec.NoSecrets = spec.FixesCheck() || len(trigger.From) > 0
		if spec.FixesCheck() && t.runs.HasFixed(c.Failure.Commit) || slices.ContainsFunc(t.runs, func(r *thread.Run) bool { return isDuplicate(r, own, spec) }) {
			continue
		}
		err := t.start(ctx, own, spec)
		switch reason, refused := reasonFor(err); {
		case refused && spec.Quiet:
			t.writes = append(t.writes, ghqueue.Write{Key: own.Source, Priority: refusalPriority(spec), Check: new(render.SkippedCheck(own.Source, trigger.Run, c.HeadSHA, reason))})
		case refused:
			t.reply(own.Origin, reason)
		case err != nil:
			return err
		}
	}
	return nil
}

// refusalPriority keeps outsiders, who can cause any number of refusals, from using up the writes that GitHub allows.
func refusalPriority(spec thread.Spec) ghqueue.Priority {
	if spec.Occasion.Outsider {
		return ghqueue.Courtesy
	}
	return ghqueue.Normal
}

// sameActWithin is how far apart GitHub may date the events of one action.
const sameActWithin = 10 * time.Second

// isDuplicate reports whether a run already does what a trigger asks for. An event may be handled twice, and one
// action can cause two events, such as opening an issue with a label on it.
func isDuplicate(run *thread.Run, c call, spec thread.Spec) bool {
	sameAct := spec.Quiet || run.Origin.Cause == thread.ByEvent && run.Origin.At.Sub(c.At).Abs() < sameActWithin
	return run.Origin.Source == c.Source || sameAct && run.Spec == spec && run.Target.Head == c.HeadSHA && !run.Withdrawn()
}

// handleClosing stops the runs of a closed thread, and queues the removal of its branches.
func (t *step) handleClosing(ctx context.Context, inv thread.Invocation) error {
	if inv.MergedOwn {
		if err := t.countMerge(ctx); err != nil {
			return err
		}
	}
	if len(t.runs) == 0 {
		return nil
	}
	subject, err := t.repo.Subject(ctx, t.thread.Number, t.thread.IsPull)
	if err != nil || subject.Open { // reopened since
		return err
	}
	t.stopAll(thread.Closed, func(r *thread.Run) bool { return !inv.Before(r.Origin) })
	t.sendErrand(thread.Errand{Key: inv.Source, Kind: thread.CleanUp})
	return nil
}

func (t *step) stopAll(reason thread.StopReason, which func(*thread.Run) bool) {
	for _, run := range t.runs.Where((*thread.Run).Unfinished).Where(which) {
		t.stop(run, thread.Stop{Reason: reason})
	}
}
