package ledger

import (
	"context"
	"database/sql"
	"time"

	"wbbot/internal/store"
	"wbbot/internal/workbenches"
)

const (
	// DeadAfter is how long a worker may miss its heartbeat before others take its runs.
	DeadAfter   = 45 * time.Second
	forgetAfter = 24 * time.Hour
)

// Heartbeat records that a worker lives.
func (l *Ledger) Heartbeat(ctx context.Context, worker workbenches.Worker) error {
	return l.db.Tx(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO engine_workers (slug, worker, seen_at) VALUES ($1, $2, $3)
			ON CONFLICT (slug) DO UPDATE SET worker = excluded.worker, seen_at = excluded.seen_at`,
			worker.Slug, store.JSON(&worker), store.Time(new(now())))
		if err == nil {
			_, err = tx.ExecContext(ctx, `DELETE FROM engine_workers WHERE seen_at < $1`, store.Time(new(now().Add(-forgetAfter))))
		}
		return err
	})
}

// Workers returns the workers seen in the last day, by slug.
func (l *Ledger) Workers(ctx context.Context) ([]workbenches.Worker, error) {
	return store.All(ctx, l.db, scanWorker, `
		SELECT worker, seen_at, (SELECT COUNT(*) FROM engine_runs r WHERE r.ended_at IS NULL AND r.worker = w.slug)
		FROM engine_workers w ORDER BY slug`)
}

func scanWorker(row store.Row) (w workbenches.Worker, err error) {
	var seenAt time.Time
	var busy int
	err = row.Scan(store.JSON(&w), store.Time(&seenAt), &busy)
	w.Online, w.Slots.Busy = w.Online && time.Since(seenAt) < DeadAfter, busy
	return w, err
}

// Candidate is a run that a worker may try to claim.
type Candidate struct {
	ID     string
	claims int64
}

func (l *Ledger) candidates(ctx context.Context, condition string, args ...any) ([]Candidate, error) {
	return store.All(ctx, l.db, func(row store.Row) (c Candidate, err error) {
		err = row.Scan(&c.ID, &c.claims)
		return c, err
	}, `SELECT id, claims FROM engine_runs WHERE ended_at IS NULL AND `+condition, args...)
}

// Queued returns the oldest runs that have not started and that a worker may take.
func (l *Ledger) Queued(ctx context.Context, worker string, limit int) ([]Candidate, error) {
	return l.candidates(ctx, `started_at IS NULL AND wanted_worker IN ('', $1) ORDER BY id LIMIT $2`, worker, limit)
}

// Suspended returns the runs that were put down for a worker such as this one to pick up.
func (l *Ledger) Suspended(ctx context.Context, worker string) ([]Candidate, error) {
	return l.candidates(ctx, `started_at IS NOT NULL AND worker = '' AND wanted_worker IN ('', $1)`, worker)
}

// Held returns the runs that the record has with a worker.
func (l *Ledger) Held(ctx context.Context, worker string) ([]Candidate, error) {
	return l.candidates(ctx, `worker = $1`, worker)
}

// Orphaned returns the runs that another worker holds or is wanted for, though it is dead.
// On a database that is not shared, every other worker is.
func (l *Ledger) Orphaned(ctx context.Context, worker string) ([]Candidate, error) {
	return l.candidates(ctx, `
		COALESCE(NULLIF(worker, ''), wanted_worker) NOT IN ('', $1) AND
		COALESCE(NULLIF(worker, ''), wanted_worker) NOT IN (SELECT slug FROM engine_workers WHERE $2 AND seen_at > $3)`,
		worker, l.db.Shared(), store.Time(new(now().Add(-DeadAfter))))
}
