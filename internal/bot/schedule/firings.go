package schedule

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"wbbot/internal/bot/thread"
	"wbbot/internal/store"
)

// Record stores what became of a firing, and reports whether that has paused its schedule.
func (sch *Scheduler) Record(ctx context.Context, tx *sql.Tx, f thread.FiringRecord) (paused bool, err error) {
	const which = ` WHERE repo_id = $1 AND name = $2 AND planned_at = $3`
	planned := f.Planned.UnixMilli()
	if _, err := tx.ExecContext(ctx, `UPDATE firings SET note = $4, doc = $5`+which, f.RepoID, f.Name, planned, f.Note, store.JSON(&f)); err != nil {
		return false, err
	}
	changed, err := store.Changed(ctx, tx, `UPDATE firings SET result = $4`+which+` AND result <> $4`, f.RepoID, f.Name, planned, f.Result)
	if !changed || f.Result != thread.FiringFailed && f.Result != thread.FiringCompleted {
		return false, err
	}
	var failures int
	err = tx.QueryRowContext(ctx, `UPDATE schedules SET failures = CASE WHEN $3 THEN failures + 1 ELSE 0 END
		WHERE repo_id = $1 AND name = $2 RETURNING failures`, f.RepoID, f.Name, f.Result == thread.FiringFailed).Scan(&failures)
	if errors.Is(err, sql.ErrNoRows) { // removed meanwhile
		return false, nil
	}
	return failures == thread.FailuresToPause, err
}

// skipUnstarted ends the waiting firings of a schedule that is gone, or of all of a repository's if name is empty.
// Otherwise they would start on the day that it came back.
func skipUnstarted(ctx context.Context, tx *sql.Tx, repoID int64, name string) error {
	_, err := tx.ExecContext(ctx, `UPDATE firings SET result = 'skipped', note = 'removed from the config'
		WHERE repo_id = $1 AND $2 IN ('', name) AND result IN ('queued', 'due')`, repoID, name)
	return err
}

// Recent returns the last few planned firings of an organization's schedule in some repositories, the newest first.
func (sch *Scheduler) Recent(ctx context.Context, name string, repoIDs []int64, firings int) ([]thread.FiringRecord, error) {
	planned := `FROM firings WHERE repo_id IN (` + store.List(repoIDs) + `) AND name = $1 AND actor = ''`
	return store.All(ctx, sch.DB, func(row store.Row) (f thread.FiringRecord, err error) {
		err = row.Scan(&f.RepoID, &f.Name, store.Time(&f.Planned), &f.Result, &f.Note, store.JSON(&f))
		return f, err
	}, `SELECT repo_id, name, planned_at, result, note, doc `+planned+`
		AND planned_at IN (SELECT DISTINCT planned_at `+planned+` ORDER BY planned_at DESC LIMIT $2)
		ORDER BY planned_at DESC, repo_id`, name, firings)
}

// Prune forgets the firings planned before a moment, but for each schedule's last.
func (sch *Scheduler) Prune(ctx context.Context, tx *sql.Tx, before time.Time) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM firings WHERE planned_at < $1 AND planned_at <
		(SELECT MAX(planned_at) FROM firings last WHERE last.repo_id = firings.repo_id AND last.name = firings.name)`, before.UnixMilli())
	return err
}
