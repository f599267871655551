package runs

import (
	"context"
	"database/sql"

	"wbbot/config"
	"wbbot/internal/bot/command"
	"wbbot/internal/bot/ghqueue"
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
)

// resolver is the alias that resolves the conflicts of /wb update.
const resolver = "fix"

// update sends the errand for /wb update.
func (t *step) update(c call) error {
	if !t.thread.IsPull {
		return refusal(render.OnlyOnPulls)
	}
	t.sendErrand(thread.Errand{Key: c.Source, Kind: thread.Update, From: c.Origin, SignOff: c.config.SignOff})
	return nil
}

// noteUpdate tells how /wb update went. A conflict becomes a new invocation, since starting a run can fail and needs the
// same checks and retries as any command.
func (t *step) noteUpdate(errand *thread.Errand) {
	d := errand.Report.Delivery
	if d.Verdict != thread.Conflicted {
		t.comment("reply/"+errand.From.Source, ghqueue.Urgent, errand.From.Place, render.Updated(d))
		return
	}
	inv := thread.Invocation{Origin: errand.From, Repo: t.thread.Repo, Number: t.thread.Number, IsPull: true, Merge: d.Merge}
	inv.Source += "/resolve"
	t.onCommit(func(ctx context.Context, tx *sql.Tx) error {
		_, err := t.Threads.Submit(ctx, tx, inv)
		return err
	})
}

// resolveConflicts starts the run that finishes /wb update, and commits its merge to the pull request.
func (t *step) resolveConflicts(ctx context.Context, c call) error {
	var err error
	if busy := t.runs.Where(func(r *thread.Run) bool { return r.Merge != nil && (r.Phase != thread.Done || r.IsParked()) }).Newest(); busy != nil {
		err = refusal(render.AlreadyResolving(busy))
	} else {
		err = t.start(ctx, c, thread.Spec{Workbench: resolver, Merge: c.Merge, Options: command.Options{Deliver: config.DeliverApply}})
	}
	if reason, refused := reasonFor(err); refused {
		return refusal(render.NotResolved(c.Merge, reason))
	}
	return err
}
