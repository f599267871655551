package runs

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"time"

	"wbbot/internal/bot/command"
	"wbbot/internal/bot/ghqueue"
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/bot/threaddb"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/store/steps"
	"wbbot/internal/workbenches"
)

const (
	commandLifetime = time.Hour
	// With backoff, somewhat more than a command's lifetime.
	maxFailures = 25
	// These limits stop a reply loop with another bot.
	repliesPerHour     = 30
	correctionsPerHour = 8
)

// refusal is an error that is posted as the reply to an invocation. It is trusted Markdown.
type refusal string

func (r refusal) Error() string { return string(r) }

// handleAll handles the pending invocations in order. One that waits for a retry delays only the later commands of the
// same author, and never a cancel.
func (t *step) handleAll(ctx context.Context, pending []threaddb.Pending) error {
	var waiting []string
	for _, p := range pending {
		if parsed, _ := p.Parse(nil); slices.Contains(waiting, p.Actor) && parsed.Verb != command.Cancel {
			continue
		}
		if p.RetryAt.After(t.Now()) {
			waiting = append(waiting, p.Actor)
			t.wakeAt(p.RetryAt)
			continue
		}
		if !t.recordAttempt(ctx, p, t.handle(ctx, p.Invocation)) {
			waiting = append(waiting, p.Actor)
		}
		if err := t.commit(ctx); err != nil {
			return err
		}
	}
	return nil
}

// handle acts on one invocation. Handlers make every call that can fail before they change the thread, so a retry is
// safe.
func (t *step) handle(ctx context.Context, inv thread.Invocation) error {
	switch inv.Cause {
	case thread.ByEvent:
		return t.handleEvent(ctx, inv)
	case thread.ByFailure:
		return t.handleFailure(ctx, inv)
	case thread.ByReview:
		return t.handleReview(ctx, inv)
	case thread.ByFiring:
		return t.handleFiring(ctx, inv)
	case thread.ByClosing:
		return t.handleClosing(ctx, inv)
	case thread.ByUninstall:
		t.stopAll(thread.Uninstalled, func(*thread.Run) bool { return true })
		return nil
	default:
		return t.handleCommand(ctx, inv)
	}
}

// recordAttempt acts on the result of handling an invocation: it replies, gives up or schedules a retry. It returns
// false if there will be a retry.
func (t *step) recordAttempt(ctx context.Context, p threaddb.Pending, err error) (handled bool) {
	log := t.log.With("delivery", p.DeliveryID, "source", p.Source)
	mistake, mistyped := errors.AsType[*command.Mistake](err)
	reason, refused := reasonFor(err)
	switch {
	case err == nil:
		log.Info("handled", "cause", p.Cause, "actor", p.Actor)
	case p.Cause == thread.ByPage && (mistyped || refused):
		if mistyped {
			reason = render.Mistake(mistake)
		}
		log.Info("refused", "actor", p.Actor, "reason", reason)
		t.refuseOnPage(p.Origin, reason)
	case mistyped:
		t.replyToMistake(p.Origin, mistake)
	case refused:
		log.Info("refused", "actor", p.Actor, "reason", reason)
		t.reply(p.Origin, reason)
	case ctx.Err() == nil && (ghapp.IsRefusal(err) || p.Failures >= maxFailures):
		log.Error("gave up", "error", err)
		t.refuseOnPage(p.Origin, render.GaveUp)
		t.react(p.Origin, ghapp.Confused, ghqueue.Courtesy)
	default:
		retryAt := steps.RetryAt(err, p.Failures, t.Now())
		if !errors.Is(err, ghqueue.ErrUnconfirmed) && !errors.Is(err, errOpenerPending) {
			log.Warn("will be tried again", "at", retryAt, "error", err)
		}
		t.wakeAt(retryAt)
		t.onCommit(func(ctx context.Context, tx *sql.Tx) error { return t.Threads.Postpone(ctx, tx, p.Source, retryAt) })
		return false
	}
	t.onCommit(func(ctx context.Context, tx *sql.Tx) error { return t.Threads.SetHandled(ctx, tx, p.Source, true) })
	return true
}

// reasonFor returns the reply to post if err is a refusal by the bot or the platform.
func reasonFor(err error) (reason string, refused bool) {
	if r, ok := errors.AsType[refusal](err); ok {
		return string(r), true
	}
	if workbenches.IsRefusal(err) {
		return render.PlatformRefusal(err), true
	}
	return "", false
}

// authorize reports whether an invocation's author may command the bot. If so, the call has the config.
func (t *step) authorize(ctx context.Context, inv thread.Invocation) (c call, allowed bool, err error) {
	access, err := t.Access(ctx, t.repo, inv.Actor)
	if err == nil && !access.Allowed() {
		t.log.Info("not allowed", "actor", inv.Actor, "role", access.Role, "needs", access.Config.Who)
	}
	return call{inv, access.Config}, err == nil && access.Allowed(), err
}

func (t *step) handleCommand(ctx context.Context, inv thread.Invocation) error {
	c, allowed, err := t.authorize(ctx, inv)
	if err == nil && !allowed && inv.Style == command.Slash {
		t.refuseOnPage(inv.Origin, render.NotInWho)
		t.react(inv.Origin, ghapp.ThumbsDown, ghqueue.Courtesy)
	}
	if allowed && !t.isForBot(c) && inv.RequestsChanges {
		inv.Above = thread.Spec{Above: inv.Above, Task: inv.Text}.Words()
		return t.handleReview(ctx, inv)
	}
	if !allowed || !t.isForBot(c) {
		return err
	}
	if t.Now().Sub(inv.At) > commandLifetime {
		return refusal(render.TooOld)
	}
	if c.Merge != nil {
		return explained(t.resolveConflicts(ctx, c))
	}
	cmd, mistake := c.Parse(slices.Sorted(maps.Keys(c.config.Aliases)))
	if err := t.acknowledge(ctx, c, cmd); err != nil || mistake != nil {
		return cmp.Or(err, mistake)
	}
	if err := t.dispatchCommand(ctx, c, cmd); err != nil {
		return explained(err)
	}
	if c.Cause == thread.ByPage { // in place of the person's own comment
		t.comment("page/"+c.Source, ghqueue.Urgent, c.Place, t.page().DoneOnPage(c.Invocation))
	}
	return nil
}

// acknowledge reacts with 👀 at once, as what follows may take a while. When writes are scarce, a command that soon
// gets a comment or an edit goes without.
func (t *step) acknowledge(ctx context.Context, c call, cmd command.Command) error {
	tight, err := t.Queue.IsTight(ctx, t.repo.InstallationID)
	if err != nil || tight && !slices.Contains([]command.Verb{command.Talk, command.Ask, command.Send, command.Steer, command.Queue}, cmd.Verb) {
		return err
	}
	t.react(c.Origin, ghapp.Eyes, ghqueue.Normal)
	return t.commit(ctx)
}

// explained turns GitHub's refusal into a reply. It is only for commands of people who may use the bot.
func explained(err error) error {
	switch {
	case ghapp.IsEmpty(err):
		return refusal(render.EmptyRepository)
	case ghapp.IsRefusal(err):
		return refusal(render.GitHubRefusal(ghapp.Message(err)))
	default:
		return err
	}
}

func (t *step) react(to thread.Origin, emoji ghapp.Emoji, priority ghqueue.Priority) {
	if to.Cause == thread.ByComment || to.Cause == thread.ByReview {
		t.writes = append(t.writes, ghqueue.Write{Key: string(emoji) + "/" + to.Source, Priority: priority, Reaction: &ghqueue.Reaction{On: to.Place, Emoji: emoji}})
	}
}

// refuseOnPage stores why a command from a run's page was not carried out. The page shows that, and the thread nothing.
func (t *step) refuseOnPage(to thread.Origin, reason string) {
	if to.Cause == thread.ByPage {
		t.onCommit(func(ctx context.Context, tx *sql.Tx) error { return t.Threads.Refuse(ctx, tx, to.Source, reason) })
	}
}

// reply answers an invocation with a comment, or with an emoji once the thread has reached its hourly limit of
// replies.
func (t *step) reply(to thread.Origin, body string) {
	if t.underHourlyLimit(&t.thread.Replies, repliesPerHour) {
		t.comment("reply/"+to.Source, ghqueue.Urgent, to.Place, body)
	} else {
		t.react(to, ghapp.Confused, ghqueue.Courtesy)
	}
}

func (t *step) replyToMistake(to thread.Origin, mistake *command.Mistake) {
	if t.underHourlyLimit(&t.thread.Corrections, correctionsPerHour) {
		t.reply(to, render.Mistake(mistake))
	} else {
		t.react(to, ghapp.Confused, ghqueue.Courtesy)
	}
}

// underHourlyLimit adds now to times, unless the last hour has had its limit.
func (t *step) underHourlyLimit(times *[]time.Time, limit int) bool {
	now := t.Now()
	*times = slices.DeleteFunc(*times, func(at time.Time) bool { return now.Sub(at) > time.Hour })
	if len(*times) >= limit {
		return false
	}
	*times = append(*times, now)
	return true
}
