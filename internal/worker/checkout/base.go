package checkout

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"time"

	"wbbot/internal/worker/git"
)

// A base is the files and the index of a commit, written ahead of time. A checkout that starts from one writes only what differs.

// WriteBase writes the base of one of the source's commits into a new folder.
func (s Source) WriteBase(ctx context.Context, commit, dir string) error {
	index := filepath.Join(dir, ".git", "index")
	if err := os.MkdirAll(filepath.Dir(index), 0o700); err != nil {
		return err
	}
	err := s.history.commit.mirror.git().With("--work-tree", dir).WithEnv("GIT_INDEX_FILE="+index).Run(ctx, "read-tree", "--reset", "-u", commit)
	if err != nil {
		return err
	}
	// Git would read again, in every checkout, each file that was written in the same second as the index.
	const clockTick = 20 * time.Millisecond // by which the times of files lag
	later := time.Now().Truncate(time.Second).Add(time.Second + clockTick)
	time.Sleep(time.Until(later))
	return os.Chtimes(index, time.Time{}, later)
}

// RefreshBase has git look at the files in a copy of a base, so that no checkout has to.
func RefreshBase(ctx context.Context, dir string) error {
	g := git.OnHost().With("-C", dir)
	if err := g.Run(ctx, "init", "--quiet", "--template="); err != nil {
		return err
	}
	return g.Run(ctx, "update-index", "-q", "--refresh")
}

// CanStartFrom reports whether the base of a commit leads to the same files as a checkout from nothing.
func (s Source) CanStartFrom(ctx context.Context, base string) bool {
	changes, err := s.history.commit.mirror.git().Changes(ctx, base, s.history.commit.ID)
	for name := range changes {
		if path.Base(name) == ".gitattributes" { // it may change how an unchanged file is written
			return false
		}
	}
	return err == nil
}

// moveFrom turns a base into a commit's checkout. Unlike git checkout, it does not look at the files that stay.
func (w worktree) moveFrom(ctx context.Context, base, commit, branch string) error {
	return errors.Join(
		w.git().Run(ctx, "read-tree", "--reset", "-u", base, commit),
		w.git().Run(ctx, "symbolic-ref", "HEAD", branchPrefix+branch),
		w.git().Run(ctx, "update-ref", "HEAD", commit),
	)
}
