package schedule

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"time"

	"wbbot/internal/bot/thread"
	"wbbot/internal/store"
	"wbbot/internal/store/steps"
)

const (
	// turnGap allows an installation 30 scheduled runs an hour. They use less than half of the writes that GitHub allows.
	turnGap = 2 * time.Minute
	// maxAtOnce leaves the workers' slots, and the money that runs reserve, to people.
	maxAtOnce = 4
)

// spread gives one queued firing of an installation its turn, if there is room. The schedule that has gone longest
// without a turn is first, so that none starves when firings come faster than turns.
func (sch *Scheduler) spread(ctx context.Context, lease *steps.Lease) (next time.Time, err error) {
	installationID, err := strconv.ParseInt(lease.Subject, 10, 64)
	if err != nil {
		return next, err
	}
	var first thread.FiringRecord
	var lastTurn int64
	err = sch.DB.QueryRowContext(ctx, `SELECT f.repo_id, f.name, (SELECT MAX(turn_at) FROM schedules WHERE installation_id = $1)
		FROM firings f JOIN schedules s ON s.repo_id = f.repo_id AND s.name = f.name
		WHERE f.result = 'queued' AND s.installation_id = $1 ORDER BY s.turn_at, f.repo_id, f.name LIMIT 1`, installationID,
	).Scan(&first.RepoID, &first.Name, &lastTurn)
	if errors.Is(err, sql.ErrNoRows) {
		return next, nil
	} else if err != nil {
		return next, err
	}
	now := sch.Now()
	if next = time.UnixMilli(lastTurn).Add(turnGap); next.After(now) {
		return next, nil
	}
	if room, err := sch.hasRoom(ctx, installationID); !room {
		return now.Add(turnGap / 4), err
	}
	return now.Add(turnGap), lease.Tx(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE firings SET result = 'due' WHERE repo_id = $1 AND name = $2 AND result = 'queued'`, first.RepoID, first.Name)
		if err == nil {
			_, err = tx.ExecContext(ctx, `UPDATE schedules SET turn_at = $3 WHERE repo_id = $1 AND name = $2`, first.RepoID, first.Name, now.UnixMilli())
		}
		if err != nil {
			return err
		}
		return sch.wake(ctx, tx, first.RepoID)
	})
}

// hasRoom reports whether an installation has writes to spare, and few enough runs of its organization's schedules.
func (sch *Scheduler) hasRoom(ctx context.Context, installationID int64) (bool, error) {
	if tight, err := sch.Writes.IsTight(ctx, installationID); tight || err != nil {
		return false, err
	}
	// First those that have had their turn but no run yet, so that none is missed between two queries. One that has
	// none after an hour is stuck, and holds up no other.
	var unfinished int
	err := sch.DB.QueryRowContext(ctx, `SELECT COUNT(*) FROM schedules s JOIN firings f ON f.repo_id = s.repo_id AND f.name = s.name
		WHERE installation_id = $1 AND turn_at > $2 AND (result = 'due' OR result = 'started' AND note = '')`,
		installationID, sch.Now().Add(-time.Hour).UnixMilli()).Scan(&unfinished)
	if err != nil {
		return false, err
	}
	active, err := sch.Threads.ActiveThreads(ctx, sch.DB)
	if err != nil {
		return false, err
	}
	threads, err := store.All(ctx, sch.DB, func(row store.Row) (ref thread.Ref, err error) {
		err = row.Scan(&ref.RepoID, &ref.Number)
		return ref, err
	}, `SELECT repo_id, issue FROM schedules WHERE installation_id = $1 AND turn_at > 0`, installationID)
	for _, ref := range threads {
		if err == nil && slices.Contains(active, ref) {
			var runs thread.Runs
			runs, err = sch.Threads.ActiveRuns(ctx, ref)
			unfinished += len(runs.Where(func(r *thread.Run) bool { return !r.Ended() })) // a parked run uses nothing
		}
	}
	return err == nil && unfinished < maxAtOnce, err
}
