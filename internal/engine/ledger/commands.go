package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"wbbot/internal/store"
	"wbbot/internal/workbenches"
)

// Command is a stored command.
type Command struct {
	workbenches.Command
	ID            string
	Status        workbenches.CommandStatus
	Reason        string // why it was rejected
	AfterSequence int64
}

// InputKind returns what the input events call the command.
func (c Command) InputKind() string {
	if c.Kind == workbenches.CommandQueue {
		return "follow_up"
	}
	return string(c.Kind)
}

// Rejection returns the entry that turns the command down. Its event never
// carries a request's ID, which would close a request that is still open.
func (c Command) Rejection(code string) Entry {
	c.Status, c.Reason = workbenches.CommandRejected, code
	data, _ := json.Marshal(workbenches.InputData{ID: c.ID, Kind: c.InputKind(), Code: code}) // strings always encode
	return Entry{Type: workbenches.EventInputRejected, Data: data, Settles: &c}
}

const selectCommands = `SELECT id, command, status, reason, after_sequence FROM engine_commands WHERE run_id = $1 `

func scanCommand(row store.Row) (c Command, err error) {
	err = row.Scan(&c.ID, store.JSON(&c.Command), &c.Status, &c.Reason, &c.AfterSequence)
	return c, err
}

func pendingCommands(ctx context.Context, q store.Querier, runID string) ([]Command, error) {
	return store.All(ctx, q, scanCommand, selectCommands+`AND status = $2 ORDER BY ordinal`, runID, workbenches.CommandPending)
}

// AddCommand stores a command for a run's worker, once per idempotency key. A run
// that has not started is cancelled on the spot. One that takes no more gives [ErrEnded].
func (l *Ledger) AddCommand(ctx context.Context, runID, caller string, request workbenches.CommandRequest) (command Command, err error) {
	key, cancelled := idempotency(caller, request.IdempotencyKey), false
	err = l.db.Tx(ctx, func(tx *sql.Tx) error {
		var ordinal int64
		// Writing the row first orders this command with the run's other writers.
		err := tx.QueryRowContext(ctx, `UPDATE engine_runs SET revision = revision + 1 WHERE id = $1 RETURNING revision`, runID).Scan(&ordinal)
		if err != nil {
			return err
		}
		if command, err = scanCommand(tx.QueryRowContext(ctx, selectCommands+`AND idempotency = $2`, runID, key)); !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		run, err := readRun(ctx, tx, runID)
		if err != nil {
			return err
		}
		if run.Status.Terminal() || run.Status == workbenches.StatusCompleting {
			return ErrEnded
		}
		command = Command{Command: request.Command, ID: NewID("wbc_"), Status: workbenches.CommandPending, AfterSequence: run.LastSequence}
		_, err = tx.ExecContext(ctx, `
			INSERT INTO engine_commands (run_id, idempotency, id, ordinal, command, after_sequence, status)
			VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			runID, key, command.ID, ordinal, store.JSON(&command.Command), command.AfterSequence, command.Status)
		if err != nil || command.Kind != workbenches.CommandCancel || !run.StartedAt.IsZero() {
			return err
		}
		command.Status, cancelled = workbenches.CommandDelivered, true
		return (&record{Run: run}).end(ctx, tx, Entry{Type: workbenches.EventRunCancelled, Data: json.RawMessage(`{}`)})
	})
	if err == nil {
		l.watchers.wake(runID, cancelled)
	}
	return command, err
}
