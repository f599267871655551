package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// A group is the ended runs with one project, repository and status. Its row in engine_run_counts changes only when a run
// ends or is deleted, so runs that are at work never queue for it. Readers add the unfinished runs, which are few.
const groupIs = `project = $1 AND repository = $2 AND status = $3`

// unfinishedRuns is read whole, by the index of such runs. Without MATERIALIZED, a database might search all runs for those that a filter picks.
const unfinishedRuns = `unfinished AS MATERIALIZED (SELECT ` + filteredColumns + `, updated_at FROM engine_runs WHERE ended_at IS NULL)`

// countEnded adds a run to its group, and what it has spent to the days' totals. Call it once, in the transaction that ends the run.
func (r *record) countEnded(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `
		INSERT INTO engine_run_counts (project, repository, status, runs, updated_at)
		SELECT project, repository, status, 1, updated_at FROM engine_runs WHERE id = $1 AND ended_at IS NOT NULL
		ON CONFLICT (project, repository, status) DO UPDATE SET runs = engine_run_counts.runs + 1,
			updated_at = CASE WHEN excluded.updated_at > engine_run_counts.updated_at THEN excluded.updated_at ELSE engine_run_counts.updated_at END`, r.Run.ID)
	if err == nil {
		err = countKeyRun(ctx, tx, r.Run)
	}
	if err != nil {
		return fmt.Errorf("count run %s: %w", r.Run.ID, err)
	}
	return sumSpending(ctx, tx, r.Run.ID)
}

// deleteRun removes a run's row, and the run from its group. It does nothing if another server was quicker.
func deleteRun(ctx context.Context, tx *sql.Tx, id string) error {
	var project, repository, status string
	err := tx.QueryRowContext(ctx, `DELETE FROM engine_runs WHERE id = $1 RETURNING project, repository, status`, id).Scan(&project, &repository, &status)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `UPDATE engine_run_counts SET runs = runs - 1 WHERE `+groupIs, project, repository, status); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM engine_run_counts WHERE runs = 0 AND `+groupIs, project, repository, status)
	return err
}
