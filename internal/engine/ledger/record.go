package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"strings"

	"wbbot/internal/store"
	"wbbot/internal/workbenches"
)

// Entry is an event to be logged.
type Entry struct {
	Type    workbenches.EventType
	Data    json.RawMessage
	Settles *Command // a command whose new status is stored with the event
}

// record is a run's row and the fold of its log, which the row follows from.
// Its methods need a transaction that has locked the row.
type record struct {
	Run   Run
	State workbenches.State
}

func (r *record) append(ctx context.Context, tx *sql.Tx, entries ...Entry) error {
	for _, entry := range entries {
		event := workbenches.Event{
			RunID: r.Run.ID, Sequence: r.State.Cursor + 1, Timestamp: now(),
			Type: entry.Type, Runner: r.Run.Order.Version.Runner, Data: entry.Data,
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO engine_events (run_id, sequence, event) VALUES ($1, $2, $3)`,
			event.RunID, event.Sequence, store.JSON(&event))
		if err == nil && entry.Settles != nil {
			err = settle(ctx, tx, *entry.Settles)
		}
		if err != nil {
			return err
		}
		r.State.Apply(event)
	}
	r.followLog()
	return r.save(ctx, tx)
}

func settle(ctx context.Context, tx *sql.Tx, c Command) error {
	_, err := tx.ExecContext(ctx, `UPDATE engine_commands SET status = $2, reason = $3 WHERE id = $1`, c.ID, c.Status, c.Reason)
	return err
}

// end settles the commands that nobody has obeyed, and appends the last entries of the log.
func (r *record) end(ctx context.Context, tx *sql.Tx, last ...Entry) error {
	pending, err := pendingCommands(ctx, tx, r.Run.ID)
	if err != nil {
		return err
	}
	var rejections []Entry
	for _, command := range pending {
		if command.Kind != workbenches.CommandCancel {
			rejections = append(rejections, command.Rejection(workbenches.CodeRunTerminal))
			continue
		}
		command.Status = workbenches.CommandDelivered
		if err := settle(ctx, tx, command); err != nil {
			return err
		}
	}
	return r.append(ctx, tx, append(rejections, last...)...)
}

func (r *record) followLog() {
	run, state := &r.Run, &r.State
	run.LastSequence, run.EndedAt = state.Cursor, state.EndedAt
	run.Progress.Usage = cmp.Or(state.Usage, run.Progress.Usage)
	if run.Status != workbenches.StatusCompleting || state.Status.Terminal() {
		run.Status = cmp.Or(state.Status, run.Status)
	}
	if !run.Status.Terminal() {
		return
	}
	run.Progress.PullRequest = state.PullRequest
	run.Progress.TerminalReason = new(cmp.Or(state.Error, state.CancelReason, string(run.Status)))
	if strings.TrimSpace(state.Text) != "" {
		run.Progress.FinalResponse = new(state.FinalText())
	}
}

func (r *record) save(ctx context.Context, tx *sql.Tx) error {
	run := &r.Run
	run.UpdatedAt = now()
	_, err := tx.ExecContext(ctx, `
		UPDATE engine_runs SET status = $2, progress = $3, last_sequence = $4, worker = $5, updated_at = $6, ended_at = $7,
			held_branch = CASE WHEN $8 THEN NULL ELSE held_branch END
		WHERE id = $1`,
		run.ID, run.Status, store.JSON(&run.Progress), run.LastSequence, run.Worker,
		store.Time(&run.UpdatedAt), store.Time(&run.EndedAt), run.Status.Terminal())
	return err
}
