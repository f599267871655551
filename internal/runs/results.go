package runs

import (
	"context"
	"database/sql"

	"wbbot/internal/bot/threaddb"
)

// KeyOpener returns the Workbench of the run, started with a key, that opened a pull request, or "" if none did.
type KeyOpener func(ctx context.Context, repoID int64, pull int) (workbench string, err error)

// count adds to the figures of a Workbench at the next commit. A subject counts once.
func (t *step) count(kind threaddb.ResultKind, workbench string, subjects ...string) {
	for _, subject := range subjects {
		result := threaddb.Result{Subject: subject, Kind: kind, At: t.Now(), RepoID: t.repo.ID, Workbench: workbench}
		t.onCommit(func(ctx context.Context, tx *sql.Tx) error { return t.Threads.AddResult(ctx, tx, result) })
	}
}

// countMerge credits this pull request's merge to the run that opened it, if one did.
func (t *step) countMerge(ctx context.Context) error {
	opener, _, err := t.Threads.Opener(ctx, t.thread.Ref())
	var workbench string
	if opener != nil {
		workbench = opener.Version.Name
	} else if err == nil && t.KeyOpener != nil {
		workbench, err = t.KeyOpener(ctx, t.repo.ID, t.thread.Number)
	}
	if workbench != "" {
		t.count(threaddb.PullMerged, workbench, "pull/"+t.thread.Ref().String())
	}
	return err
}
