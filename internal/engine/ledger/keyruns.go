package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"wbbot/internal/store"
)

// countKeyRun adds a run that has ended to its group and its day's count, if it was started with a key.
func countKeyRun(ctx context.Context, tx *sql.Tx, run Run) error {
	if run.Order.Caller == "" || !run.Status.Terminal() {
		return nil
	}
	repoID, workbench := run.Order.Environment.RepoID(), run.Order.Version.Reference()
	_, err := tx.ExecContext(ctx, `INSERT INTO engine_key_groups (repo_id, key_workbench, status) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		repoID, workbench, run.Status)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO engine_key_counts AS counts (day, repo_id, workbench, runs) VALUES ($1, $2, $3, 1)
		ON CONFLICT (day, repo_id, workbench) DO UPDATE SET runs = counts.runs + 1`, dayOf(run.CreatedAt), repoID, workbench)
	return err
}

// nameKeyRuns fills in key_workbench and repo_id for the runs of an earlier release, and counts them.
func (l *Ledger) nameKeyRuns(ctx context.Context) error {
	for {
		runs, err := store.All(ctx, l.db, scanRun, selectRuns+`WHERE key_workbench = '' ORDER BY id LIMIT 500`)
		if err == nil && len(runs) > 0 {
			err = l.db.Tx(ctx, func(tx *sql.Tx) error { return nameKeyRuns(ctx, tx, runs) })
		}
		if err != nil {
			return fmt.Errorf("index the runs that were started with keys: %w", err)
		} else if len(runs) == 0 {
			return nil
		}
	}
}

func nameKeyRuns(ctx context.Context, tx *sql.Tx, runs []Run) error {
	for _, run := range runs {
		workbench := sql.NullString{String: run.Order.Version.Reference(), Valid: run.Order.Caller != ""}
		first, err := store.Changed(ctx, tx, `UPDATE engine_runs SET key_workbench = $2, repo_id = $3 WHERE id = $1 AND key_workbench = ''`,
			run.ID, workbench, run.Order.Environment.RepoID())
		if first { // or another server, which is starting too, has counted it
			err = errors.Join(countKeyRun(ctx, tx, run), placeSpending(ctx, tx, run))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func placeSpending(ctx context.Context, tx *sql.Tx, run Run) error {
	_, err := tx.ExecContext(ctx, `UPDATE engine_spending SET repo_id = $2 WHERE run_id = $1 AND NOT summed`, run.ID, run.Order.Environment.RepoID())
	if err != nil || !run.Status.Terminal() {
		return err
	}
	return sumSpending(ctx, tx, run.ID)
}

// KeyUse is a Workbench that keys have run in a repository.
type KeyUse struct {
	RepoID    int64
	Workbench string
}

// KeyUses lists them all.
func (l *Ledger) KeyUses(ctx context.Context) ([]KeyUse, error) {
	return store.All(ctx, l.db, func(row store.Row) (u KeyUse, err error) {
		err = row.Scan(&u.RepoID, &u.Workbench)
		return u, err
	}, `WITH `+unfinishedRuns+` SELECT repo_id, key_workbench FROM engine_key_groups
		UNION SELECT repo_id, key_workbench FROM unfinished WHERE key_workbench IS NOT NULL`)
}

// KeyOpener returns the Workbench of the first run, of those that were started with keys, that is in a pull request, or "".
func (l *Ledger) KeyOpener(ctx context.Context, repoID int64, pull int) (string, error) {
	// The number has no column, and is asked for only when such a pull request is merged.
	names, err := store.All(ctx, l.db, store.Column[string], `
		SELECT key_workbench FROM engine_runs WHERE ended_at IS NOT NULL AND key_workbench IS NOT NULL AND repo_id = $1 AND progress LIKE $2
		ORDER BY created_at LIMIT 1`, repoID, fmt.Sprintf(`%%"pull_request":{"number":%d,%%`, pull))
	return strings.Join(names, ""), err
}
