package threaddb

import (
	"context"
	"database/sql"
	"time"

	"wbbot/internal/bot/thread"
	"wbbot/internal/store"
)

// Submit stores an invocation and wakes its thread. It reports false for a source that it has seen.
func (d *DB) Submit(ctx context.Context, tx *sql.Tx, inv thread.Invocation) (fresh bool, err error) {
	fresh, err = store.Changed(ctx, tx, `
		INSERT INTO invocations (source, repo_id, number, written_at, comment_id, doc)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
		inv.Source, inv.Repo.ID, inv.Number, inv.At.UnixMilli(), inv.Place.ID, store.JSON(&inv))
	if !fresh {
		return false, err
	}
	if err := d.SaveRepo(ctx, tx, inv.Repo); err != nil {
		return false, err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO threads (repo_id, number, doc) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		inv.Repo.ID, inv.Number, store.JSON(&thread.Thread{IsPull: inv.IsPull}))
	if err != nil {
		return false, err
	}
	return true, d.loop.Wake(ctx, tx, ThreadStep, inv.Ref().String())
}

// Pending is an invocation that has not been handled yet.
type Pending struct {
	thread.Invocation
	Failures int
	RetryAt  time.Time
}

// Unhandled lists a thread's pending invocations in the order that they were written.
func (d *DB) Unhandled(ctx context.Context, ref thread.Ref) ([]Pending, error) {
	return store.All(ctx, d.db, func(row store.Row) (p Pending, err error) {
		err = row.Scan(store.JSON(&p.Invocation), &p.Failures, store.Time(&p.RetryAt))
		return p, err
	}, `SELECT doc, failures, retry_at FROM invocations WHERE repo_id = $1 AND number = $2 AND NOT handled
		ORDER BY written_at, comment_id`, ref.RepoID, ref.Number)
}

// SetHandled marks an invocation as dealt with, or as to be dealt with again.
func (d *DB) SetHandled(ctx context.Context, tx *sql.Tx, source string, handled bool) error {
	_, err := tx.ExecContext(ctx, `UPDATE invocations SET handled = $2 WHERE source = $1`, source, handled)
	return err
}

// Postpone counts a failure to handle an invocation.
func (d *DB) Postpone(ctx context.Context, tx *sql.Tx, source string, until time.Time) error {
	_, err := tx.ExecContext(ctx, `UPDATE invocations SET failures = failures + 1, retry_at = $2 WHERE source = $1`,
		source, store.Time(&until))
	return err
}

// OldestUnhandled returns when the invocation that has waited longest was written, or the zero time.
func (d *DB) OldestUnhandled(ctx context.Context) (at time.Time, err error) {
	err = d.db.QueryRowContext(ctx, `SELECT MIN(written_at) FROM invocations WHERE NOT handled`).Scan(store.Time(&at))
	return at, err
}

// Refuse stores why an invocation was not carried out.
func (d *DB) Refuse(ctx context.Context, tx *sql.Tx, source, reason string) error {
	_, err := tx.ExecContext(ctx, `UPDATE invocations SET refusal = $2 WHERE source = $1`, source, reason)
	return err
}

// Receipt is an invocation, and what has come of it.
type Receipt struct {
	thread.Invocation
	Handled bool
	Refusal string // trusted Markdown; only a command from a run's page has one
}

// Receipt returns that of one invocation, or [sql.ErrNoRows]. It is not handled while an errand that it sent is under way.
func (d *DB) Receipt(ctx context.Context, source string) (r Receipt, err error) {
	err = d.db.QueryRowContext(ctx, `
		SELECT doc, handled AND NOT EXISTS (SELECT 1 FROM errands WHERE key = $1), refusal FROM invocations WHERE source = $1`, source,
	).Scan(store.JSON(&r.Invocation), &r.Handled, &r.Refusal)
	return r, err
}
