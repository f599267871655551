// Package schedule fires the schedules of repositories' configs.
//
// A firing is stored under repository, name and planned time before anything is
// done about it, so restarts and replicas give exactly one run. An idle schedule
// is a row with a due time, and costs nothing.
//
// An organization's schedule is a row in each repository that it is for. Its
// firings queue, and spread.go lets them start one by one.
package schedule

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"wbbot/internal/bot/ghqueue"
	"wbbot/internal/bot/thread"
	"wbbot/internal/bot/threaddb"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/repoconfig"
	"wbbot/internal/store"
	"wbbot/internal/store/steps"
)

//go:embed migrations
var migrations embed.FS

const (
	scheduleStep steps.Kind = "schedules" // one per repository
	spreadStep   steps.Kind = "spreading" // one per installation, while firings are queued
)

// Scheduler stores the schedules and fires them.
type Scheduler struct {
	DB      *store.DB
	Loop    *steps.Loop
	GitHub  *ghapp.App
	Configs *repoconfig.Store
	Threads *threaddb.DB
	Writes  *ghqueue.Queue
	Now     func() time.Time
}

// Start brings the tables up to date and has the loop fire what is due.
func (sch *Scheduler) Start(ctx context.Context) error {
	if err := sch.DB.Migrate(ctx, "schedule", migrations); err != nil {
		return err
	}
	return errors.Join(sch.Loop.Handle(scheduleStep, 4, sch.step), sch.Loop.Handle(repoconfig.OrgStep, 2, sch.passOn), sch.Loop.Handle(spreadStep, 2, sch.spread))
}

func (sch *Scheduler) wake(ctx context.Context, tx *sql.Tx, repoID int64) error {
	return sch.Loop.Wake(ctx, tx, scheduleStep, strconv.FormatInt(repoID, 10))
}

// newMark returns a random value for schedule_sources.changes, which is 0 once the config has been read. A step clears
// only the mark that it saw. A counter could repeat a value after a repository is removed and added again.
func newMark() int64 { return 1 + rand.Int64N(1<<62) }

// Reread has a repository's config read again once tx commits.
func (sch *Scheduler) Reread(ctx context.Context, tx *sql.Tx, repoID int64) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO schedule_sources (repo_id, changes) VALUES ($1, $2)
		ON CONFLICT (repo_id) DO UPDATE SET changes = $2`, repoID, newMark())
	if err != nil {
		return err
	}
	return sch.wake(ctx, tx, repoID)
}

// RereadIfPushed is [Scheduler.Reread] for a repository that is new, or was pushed to since it was last seen.
func (sch *Scheduler) RereadIfPushed(ctx context.Context, tx *sql.Tx, repoID int64, pushedAt time.Time) error {
	changed, err := store.Changed(ctx, tx, `INSERT INTO schedule_sources AS s (repo_id, pushed_at, changes) VALUES ($1, $2, $3)
		ON CONFLICT (repo_id) DO UPDATE SET pushed_at = $2, changes = $3 WHERE s.pushed_at IS DISTINCT FROM $2`,
		repoID, store.Time(&pushedAt), newMark())
	if !changed {
		return err
	}
	return sch.wake(ctx, tx, repoID)
}

// Invalidate makes the next [Scheduler.RereadIfPushed] read these repositories' configs even without a push. While the
// App had no access, they looked deleted.
func (sch *Scheduler) Invalidate(ctx context.Context, tx *sql.Tx, repoIDs []int64) error {
	for _, id := range slices.Sorted(slices.Values(repoIDs)) { // lock in the same order as the sync of installations, to avoid deadlock
		if _, err := tx.ExecContext(ctx, `UPDATE schedule_sources SET pushed_at = NULL WHERE repo_id = $1`, id); err != nil {
			return err
		}
	}
	return nil
}

// Forget removes a repository's schedules.
func (sch *Scheduler) Forget(ctx context.Context, tx *sql.Tx, repoID int64) error {
	for _, table := range []string{"schedules", "schedule_sources"} {
		if _, err := tx.ExecContext(ctx, `DELETE FROM `+table+` WHERE repo_id = $1`, repoID); err != nil {
			return err
		}
	}
	return skipUnstarted(ctx, tx, repoID, "")
}

// List returns the schedules of some repositories.
func (sch *Scheduler) List(ctx context.Context, repoIDs ...int64) ([]thread.Schedule, error) {
	return store.All(ctx, sch.DB, func(row store.Row) (s thread.Schedule, err error) {
		err = row.Scan(&s.RepoID, store.JSON(&s.Schedule), store.Time(&s.Next), &s.Issue, &s.Failures,
			store.Time(&s.Last.Planned), &s.Last.Result, &s.Last.Note, store.JSON(&s.Last))
		s.Last.RepoID, s.Last.Name = s.RepoID, s.Name
		return s, err
	}, `SELECT s.repo_id, s.doc, next_at, issue, failures, planned_at, COALESCE(result, ''), COALESCE(note, ''), COALESCE(f.doc, '{}')
		FROM schedules s LEFT JOIN firings f ON f.repo_id = s.repo_id AND f.name = s.name
			AND planned_at = (SELECT MAX(planned_at) FROM firings WHERE repo_id = s.repo_id AND name = s.name)
		WHERE s.repo_id IN (`+store.List(repoIDs)+`) ORDER BY s.repo_id, s.name`)
}

// FireNow fires a schedule for a person, and resumes it if it was paused.
func (sch *Scheduler) FireNow(ctx context.Context, tx *sql.Tx, repoID int64, name, actor string) error {
	_, err := tx.ExecContext(ctx, `UPDATE schedules SET failures = 0 WHERE repo_id = $1 AND name = $2`, repoID, name)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO firings (repo_id, name, planned_at, actor, result) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT DO NOTHING`, repoID, name, sch.Now().UnixMilli(), actor, thread.FiringDue)
	if err != nil {
		return err
	}
	return sch.wake(ctx, tx, repoID)
}
