package ledger

import (
	"context"
	"database/sql"
	"math"
	"sync"
	"time"

	"wbbot/internal/store"
	"wbbot/internal/workbenches"
)

const writeTimeout = 30 * time.Second

// Lease is the right to write one run. Once it is void, every write fails with [ErrLost].
// Writes outlive their context, so that stopping a run never leaves one in doubt.
type Lease struct {
	ledger *Ledger
	claims int64

	mu     sync.Mutex
	record record
}

// History is what a run did before it was claimed.
type History struct {
	Events   []workbenches.Event
	Commands []Command
}

// Claim takes a run for a worker, or fails with [ErrLost] if another was quicker.
func (l *Ledger) Claim(ctx context.Context, c Candidate, worker string) (*Lease, History, error) {
	lease, history := &Lease{ledger: l, claims: c.claims + 1}, History{}
	err := l.db.Tx(ctx, func(tx *sql.Tx) error {
		err := orLost(store.Changed(ctx, tx, `
			UPDATE engine_runs SET worker = $3, claims = claims + 1, revision = revision + 1, started_at = COALESCE(started_at, $4),
				status = CASE status WHEN 'queued' THEN 'provisioning' ELSE status END
			WHERE id = $1 AND claims = $2 AND ended_at IS NULL`, c.ID, c.claims, worker, store.Time(new(now()))))
		if err != nil {
			return err
		}
		if lease.record.Run, err = readRun(ctx, tx, c.ID); err != nil {
			return err
		}
		if err := charge(ctx, tx, lease.record.Run, workbenches.Usage{}); err != nil { // a run that costs nothing still counts
			return err
		}
		if history.Events, err = readEvents(ctx, tx, c.ID, 0, math.MaxInt64); err != nil {
			return err
		}
		history.Commands, err = store.All(ctx, tx, scanCommand, selectCommands+`ORDER BY ordinal`, c.ID)
		return err
	})
	if err != nil {
		return nil, History{}, err
	}
	for _, event := range history.Events {
		lease.record.State.Apply(event)
	}
	l.watchers.wake(c.ID, true)
	return lease, history, nil
}

func orLost(held bool, err error) error {
	if err == nil && !held {
		return ErrLost
	}
	return err
}

// Run returns the run as last written.
func (l *Lease) Run() Run {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.record.Run
}

// State returns the fold of the run's log.
func (l *Lease) State() workbenches.State {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.record.State
}

const stillHeld = `id = $1 AND claims = $2 AND worker <> '' AND ended_at IS NULL`

func (l *Lease) write(ctx context.Context, change func(context.Context, *sql.Tx, *record) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	l.mu.Lock()
	defer l.mu.Unlock()
	next := l.record
	err := l.ledger.db.Tx(ctx, func(tx *sql.Tx) error {
		err := orLost(store.Changed(ctx, tx, `UPDATE engine_runs SET revision = revision + 1 WHERE `+stillHeld, next.Run.ID, l.claims))
		if err != nil {
			return err
		}
		return change(ctx, tx, &next)
	})
	if err != nil {
		return err
	}
	moved := next.Run.Status != l.record.Run.Status || next.Run.Worker != l.record.Run.Worker
	l.record = next
	l.ledger.watchers.wake(next.Run.ID, moved)
	return nil
}

// Append logs entries, all or none.
func (l *Lease) Append(ctx context.Context, entries ...Entry) error {
	return l.write(ctx, func(ctx context.Context, tx *sql.Tx, r *record) error { return r.append(ctx, tx, entries...) })
}

// Pending returns the commands that wait to be obeyed, in order.
func (l *Lease) Pending(ctx context.Context) ([]Command, error) {
	id, held := l.Run().ID, false
	err := l.ledger.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM engine_runs WHERE `+stillHeld+`)`, id, l.claims).Scan(&held)
	if err := orLost(held, err); err != nil {
		return nil, err
	}
	return pendingCommands(ctx, l.ledger.db, id)
}

// StopIntake makes the run refuse further commands. It reports false, and does nothing, while one is pending.
func (l *Lease) StopIntake(ctx context.Context) (stopped bool, err error) {
	err = l.write(ctx, func(ctx context.Context, tx *sql.Tx, r *record) error {
		pending, err := pendingCommands(ctx, tx, r.Run.ID)
		if err != nil || len(pending) > 0 {
			return err
		}
		r.Run.Status, stopped = workbenches.StatusCompleting, true
		return r.save(ctx, tx)
	})
	return stopped, err
}

// SaveOutcome records the outcome that the run will have if it gets no further.
func (l *Lease) SaveOutcome(ctx context.Context, outcome *Outcome) error {
	return l.write(ctx, func(ctx context.Context, tx *sql.Tx, r *record) error {
		r.Run.Progress.Outcome = outcome
		return r.save(ctx, tx)
	})
}

// Suspend puts the run down for any worker to pick up.
func (l *Lease) Suspend(ctx context.Context) error {
	return l.write(ctx, func(ctx context.Context, tx *sql.Tx, r *record) error {
		r.Run.Worker = ""
		return r.save(ctx, tx)
	})
}

// End ends the run with an outcome, which may be nil, and entries of which the last is terminal.
func (l *Lease) End(ctx context.Context, outcome *Outcome, last ...Entry) error {
	return l.write(ctx, func(ctx context.Context, tx *sql.Tx, r *record) error {
		r.Run.Progress.Outcome = outcome
		return r.end(ctx, tx, last...)
	})
}
