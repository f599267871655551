package threaddb

import (
	"context"
	"database/sql"
	"time"

	"wbbot/internal/store"
)

// ResultKind is something that can come of a Workbench's work.
type ResultKind string

// The kinds of result.
const (
	PatchApplied     ResultKind = "applied" // committed to the pull request that it was made for
	PullMerged       ResultKind = "merged"
	FindingFixed     ResultKind = "fixed"
	FindingDismissed ResultKind = "dismissed"
)

// Result is one thing that came of a Workbench's work.
type Result struct {
	Subject   string // names the patch, pull request or finding
	Kind      ResultKind
	At        time.Time
	RepoID    int64
	Workbench string
}

// AddResult stores a result, unless its subject has one.
func (d *DB) AddResult(ctx context.Context, tx *sql.Tx, r Result) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO results (subject, kind, day, repo_id, workbench) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		r.Subject, r.Kind, r.At.UTC().Format(time.DateOnly), r.RepoID, r.Workbench)
	return err
}

// ResultCount is how many results of one kind a Workbench has had.
type ResultCount struct {
	Workbench string
	Kind      ResultKind
	Count     int
}

// Results counts those in some repositories, from the day of since.
func (d *DB) Results(ctx context.Context, repoIDs []int64, since time.Time) ([]ResultCount, error) {
	return store.All(ctx, d.db, func(row store.Row) (c ResultCount, err error) {
		err = row.Scan(&c.Workbench, &c.Kind, &c.Count)
		return c, err
	}, `SELECT workbench, kind, COUNT(*) FROM results WHERE day >= $1 AND repo_id IN (`+store.List(repoIDs)+`) GROUP BY workbench, kind`,
		since.UTC().Format(time.DateOnly))
}
