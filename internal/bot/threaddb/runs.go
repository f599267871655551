package threaddb

import (
	"context"
	"database/sql"

	"wbbot/internal/bot/thread"
	"wbbot/internal/store"
)

var scanRun = store.Document[*thread.Run]

// Runs returns all of a thread's runs.
func (d *DB) Runs(ctx context.Context, ref thread.Ref) (thread.Runs, error) {
	return store.All(ctx, d.db, scanRun, `SELECT doc FROM runs WHERE repo_id = $1 AND number = $2 ORDER BY tag`, ref.RepoID, ref.Number)
}

// ActiveRuns returns those of a thread's runs that are [thread.Run.Active].
func (d *DB) ActiveRuns(ctx context.Context, ref thread.Ref) (thread.Runs, error) {
	return store.All(ctx, d.db, scanRun, `SELECT doc FROM runs WHERE repo_id = $1 AND number = $2 AND active ORDER BY tag`, ref.RepoID, ref.Number)
}

// RunsOnHead returns the runs whose checks are on a commit, by thread and oldest first.
func (d *DB) RunsOnHead(ctx context.Context, repoID int64, commit string) (thread.Runs, error) {
	// The commit has no column, and this is asked too rarely to need one. LIKE only spares decoding the other runs.
	runs, err := store.All(ctx, d.db, scanRun, `SELECT doc FROM runs WHERE repo_id = $1 AND doc LIKE $2 ORDER BY number, tag`, repoID, "%"+commit+"%")
	return thread.Runs(runs).Where(func(r *thread.Run) bool { return r.HasCheck() && r.Target.Head == commit }), err
}

// Run returns one run, or [sql.ErrNoRows].
func (d *DB) Run(ctx context.Context, id string) (*thread.Run, error) {
	return scanRun(d.db.QueryRowContext(ctx, `SELECT doc FROM runs WHERE id = $1`, id))
}

// SaveRun stores a run.
func (d *DB) SaveRun(ctx context.Context, tx *sql.Tx, run *thread.Run) error {
	_, err := tx.ExecContext(ctx, `
		INSERT INTO runs (id, repo_id, number, tag, active, standing, workbench, created_at, doc)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (id) DO UPDATE SET active = $5, standing = $6, doc = $9`,
		run.ID, run.Thread.RepoID, run.Thread.Number, run.Tag, run.Active(), run.DisplayStatus(), run.Version.Name,
		store.Time(&run.CreatedAt), store.JSON(run))
	if err != nil || run.Active() {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO run_groups (repo_id, standing, workbench) SELECT repo_id, standing, workbench FROM runs WHERE id = $1
		ON CONFLICT DO NOTHING`, run.ID)
	return err
}

func scanRef(row store.Row) (ref thread.Ref, err error) {
	err = row.Scan(&ref.RepoID, &ref.Number)
	return ref, err
}

// ActiveThreads lists the threads that have an active run.
func (d *DB) ActiveThreads(ctx context.Context, q store.Querier) ([]thread.Ref, error) {
	return store.All(ctx, q, scanRef, `SELECT DISTINCT repo_id, number FROM runs WHERE active`)
}

// WakeActive wakes every thread that has an active run.
func (d *DB) WakeActive(ctx context.Context) error {
	return d.wakeAll(ctx, `SELECT DISTINCT repo_id, number FROM runs WHERE active`)
}

// WakeWaiting wakes the threads whose runs have waited longest for room in a budget.
func (d *DB) WakeWaiting(ctx context.Context) error {
	return d.wakeAll(ctx, `SELECT repo_id, number FROM runs WHERE active AND standing = 'waiting' ORDER BY created_at LIMIT 50`)
}

func (d *DB) wakeAll(ctx context.Context, query string) error {
	refs, err := store.All(ctx, d.db, scanRef, query)
	if err != nil || len(refs) == 0 {
		return err
	}
	subjects := make([]string, len(refs))
	for i, ref := range refs {
		subjects[i] = ref.String()
	}
	return d.loop.WakeNow(ctx, ThreadStep, subjects...)
}

// ActiveIn returns the runs of some repositories that are [thread.Run.Active], oldest first.
func (d *DB) ActiveIn(ctx context.Context, repoIDs []int64) (thread.Runs, error) {
	return store.All(ctx, d.db, scanRun, `
		WITH live AS MATERIALIZED (SELECT repo_id, created_at, doc FROM runs WHERE active)
		SELECT doc FROM live WHERE repo_id IN (`+store.List(repoIDs)+`) ORDER BY created_at`)
}
