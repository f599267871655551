package schedule

import (
	"context"
	"database/sql"

	"wbbot/internal/bot/thread"
	"wbbot/internal/store"
)

// AfterRestore skips the firings whose time has come since a back-up. They may have had their runs, and one more
// would reopen the schedule's issue.
func (sch *Scheduler) AfterRestore(ctx context.Context, tx *sql.Tx) error {
	const note = "the server was restored from a back-up"
	now := sch.Now()
	overdue, err := store.All(ctx, tx, func(row store.Row) (s thread.Schedule, err error) {
		err = row.Scan(&s.RepoID, store.JSON(&s.Schedule), store.Time(&s.Next))
		return s, err
	}, `SELECT repo_id, doc, next_at FROM schedules WHERE next_at <= $1`, now.UnixMilli())
	if err != nil {
		return err
	}
	for _, s := range overdue {
		line, err := s.Line()
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO firings (repo_id, name, planned_at, result, note) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT DO NOTHING`, s.RepoID, s.Name, s.Next.UnixMilli(), thread.FiringSkipped, note)
		if err == nil {
			_, err = tx.ExecContext(ctx, `UPDATE schedules SET next_at = $3 WHERE repo_id = $1 AND name = $2`, s.RepoID, s.Name, line.Next(now).UnixMilli())
		}
		if err != nil {
			return err
		}
	}
	_, err = tx.ExecContext(ctx, `UPDATE firings SET result = $1, note = $2 WHERE result IN ('queued', 'due')`, thread.FiringSkipped, note)
	return err
}
