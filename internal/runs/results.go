package runs

import (
	"context"
	"database/sql"

	"wbbot/internal/bot/thread"
	"wbbot/internal/bot/threaddb"
)

// count adds to the figures of a run's Workbench at the next commit. A subject counts once.
func (t *step) count(kind threaddb.ResultKind, run *thread.Run, subjects ...string) {
	for _, subject := range subjects {
		result := threaddb.Result{Subject: subject, Kind: kind, At: t.Now(), RepoID: t.repo.ID, Workbench: run.Version.Name}
		t.onCommit(func(ctx context.Context, tx *sql.Tx) error { return t.Threads.AddResult(ctx, tx, result) })
	}
}

// countMerge credits this pull request's merge to the run that opened it, if one did.
func (t *step) countMerge(ctx context.Context) error {
	opener, _, err := t.Threads.Opener(ctx, t.thread.Ref())
	if opener != nil {
		t.count(threaddb.PullMerged, opener, "pull/"+t.thread.Ref().String())
	}
	return err
}
