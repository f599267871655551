package runs

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/workbenches"
)

// queueMessage adds a message to a run's outbox. It is sent after the next commit, once the platform has the run.
func (t *step) queueMessage(run *thread.Run, message thread.Message) {
	run.Outbox, run.Backoff.RetryAt = append(run.Outbox, message), time.Time{}
}

// flush sends a run's messages in order.
func (t *step) flush(ctx context.Context, run *thread.Run) error {
	for len(run.Outbox) > 0 {
		message := run.Outbox[0]
		// A command that is from nobody is the bot's own: an answer by the config's rules, or a stop at a limit.
		if message.Command.By = cmp.Or(message.Command.By, "wbbot"); !t.Embedded {
			message.Command.By = "" // the hosted platform knows no such field
		}
		receipt, err := t.Platform.Command(ctx, run.PlatformID, "wbbot/"+message.Key, message.Command)
		switch {
		case workbenches.IsConflict(err) && !run.Ended():
			return err // the next step will see it end
		case workbenches.IsConflict(err):
			t.requeueMissed(run, message)
		case workbenches.IsRefusal(err):
			t.rejected(run, message, err.Error())
		case err != nil:
			return err
		case receipt.Command.Status == workbenches.CommandRejected:
			t.rejected(run, message, receipt.Command.Reason)
		case message.Command.Kind == workbenches.CommandQueue:
			run.Queued = append(run.Queued, message.Command.Payload.Text)
		case message.Command.Kind == workbenches.CommandSteer:
			t.noteSteer(run, receipt.Command.ID, message)
		}
		run.Outbox = run.Outbox[1:]
	}
	return nil
}

// requeueMissed deals with a person's message that arrived after the run had ended. It marks the invocation as
// unhandled, so that the next step turns it into a follow-up.
func (t *step) requeueMissed(run *thread.Run, message thread.Message) {
	if message.From.Source == "" {
		return
	}
	if message.Command.Kind == workbenches.CommandAnswer {
		if run.Completed() || run.Stop.Reason != "" && run.Stop.Reason != thread.OverTime && run.Stop.Reason != thread.Parked {
			t.reply(message.From, render.AlreadyEnded(run))
			return
		}
		reopen(run, message)
		run.Stop = thread.Stop{Reason: thread.Parked, At: t.Now()}
	}
	t.onCommit(func(ctx context.Context, tx *sql.Tx) error {
		return t.Threads.SetHandled(ctx, tx, message.From.Source, false)
	})
	t.wakeAt(t.Now())
}

func (t *step) rejected(run *thread.Run, message thread.Message, reason string) {
	t.log.Info("the platform rejected a command", "run", run.ID, "kind", message.Command.Kind, "reason", reason)
	if message.From.Source == "" {
		return
	}
	if _, pending := run.State.Request(message.Command.Payload.RequestID); pending {
		reopen(run, message)
	}
	if message.Command.Kind == workbenches.CommandSteer {
		run.LastSteer = thread.Origin{}
		if reason == workbenches.RejectTurnIdle {
			t.queueSteer(run, message)
			return
		}
	}
	t.reply(message.From, render.NotTaken(run, message.Command.Kind, reason))
}

func reopen(run *thread.Run, answer thread.Message) {
	for _, request := range run.Requests {
		if request.Asked.ID == answer.Command.Payload.RequestID {
			request.Answer, request.ClosedAt = nil, time.Time{}
		}
	}
}
