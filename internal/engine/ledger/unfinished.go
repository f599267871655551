package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"wbbot/internal/store"
	"wbbot/internal/workerapi"
)

// UnfinishedIn returns the runs of some repositories that have not ended, oldest first.
func (l *Ledger) UnfinishedIn(ctx context.Context, repoIDs []int64) ([]Run, error) {
	return store.All(ctx, l.db, scanRun, `WITH `+unfinishedRuns+selectRuns+`WHERE id IN (SELECT id FROM unfinished WHERE repo_id IN (`+store.List(repoIDs)+`)) ORDER BY id`)
}

// EndUnfinished ends every run that has not ended, whether it is queued, with a worker or being published.
func (l *Ledger) EndUnfinished(ctx context.Context, ending workerapi.Ending) error {
	ids, err := store.All(ctx, l.db, store.Column[string], `SELECT id FROM engine_runs WHERE ended_at IS NULL`)
	if err != nil {
		return err
	}
	for _, id := range ids {
		err := l.db.Tx(ctx, func(tx *sql.Tx) error { return l.endUnfinished(ctx, tx, id, ending) })
		if err != nil && !errors.Is(err, workerapi.ErrLost) { // it may have ended meanwhile
			return fmt.Errorf("end run %s: %w", id, err)
		}
	}
	return nil
}

func (l *Ledger) endUnfinished(ctx context.Context, tx *sql.Tx, id string, ending workerapi.Ending) error {
	locked := tx.QueryRowContext(ctx, `UPDATE engine_runs SET revision = revision + 1 WHERE id = $1 AND ended_at IS NULL RETURNING revision`, id)
	return l.changeLocked(ctx, tx, id, locked, func(r *record) error {
		r.Run.Progress.Publication = nil // so that its step finds nothing to do
		return r.end(ctx, tx, workerapi.End{Ending: ending})
	})
}
