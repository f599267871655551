package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"

	"wbbot/internal/worker/git"
)

// beginMerge leaves a merge in progress, with any conflicts marked in the files. It does nothing if the commit has been merged.
func (b *builder) beginMerge(ctx context.Context, h history, wanted Wanted) error {
	g := b.top.git().WithConfig("user.name="+committerName, "user.email="+committerEmail)
	entries, err := g.Index(ctx)
	if err == nil {
		err = b.top.settle(ctx, entries) // git does not merge into a file that it takes for changed
	}
	if err != nil {
		return err
	}
	name := wanted.Merge // labels the conflicts
	if h.refs[originPrefix+wanted.BaseBranch] == name && h.refs[tagPrefix+"origin/"+wanted.BaseBranch] == "" {
		name = "origin/" + wanted.BaseBranch
	}
	err = g.Run(ctx, "merge", "--quiet", "--no-commit", "--no-ff", "--message", fmt.Sprintf("Merge branch '%s'", wanted.BaseBranch), name)
	if _, absent := os.Stat(b.top.path(".git", "MERGE_HEAD")); absent == nil && ctx.Err() == nil {
		b.Merging = wanted.Merge
	} else if err != nil {
		return fmt.Errorf("merge %s into it: %w", wanted.BaseBranch, err)
	}
	return nil
}

// Earlier is the unpublished work of the runs that a run continues.
type Earlier struct {
	Merged string   // the commit that they merged, if any
	Taken  []string // the paths that they left as that commit has them
	Patch  []byte   // the rest
}

// ErrEarlier means that [Earlier] could not be brought back.
var ErrEarlier = errors.New("bring back the session's changes (pass another ref to go on without them)")

// restore stages earlier work, and leaves its merge in progress.
func (b *builder) restore(ctx context.Context, earlier Earlier) error {
	if len(earlier.Patch)+len(earlier.Taken) > 0 {
		if err := b.apply(ctx, earlier); err != nil {
			return fmt.Errorf("%w: %w", ErrEarlier, err)
		}
	}
	if b.Merging = earlier.Merged; b.Merging == "" {
		return nil
	}
	return errors.Join(
		writeFile(b.top.path(".git", "MERGE_HEAD"), b.Merging+"\n"), writeFile(b.top.path(".git", "MERGE_MODE"), "no-ff"),
		writeFile(b.top.path(".git", "MERGE_MSG"), fmt.Sprintf("Merge commit '%s'\n", b.Merging)),
	)
}

// apply goes through a tree, because the patch is of files as git stores them, which attributes may change on the way out.
func (b *builder) apply(ctx context.Context, earlier Earlier) error {
	index := b.top.path(".git", "index.earlier")
	defer os.Remove(index)
	aside := b.top.git().WithEnv("GIT_INDEX_FILE=" + index)
	if err := aside.Run(ctx, "read-tree", "HEAD"); err != nil {
		return err
	}
	if err := take(ctx, aside, earlier); err != nil {
		return err
	}
	if len(earlier.Patch) > 0 {
		if err := aside.WithInput(string(earlier.Patch)).Run(ctx, "apply", "--cached", "--whitespace=nowarn"); err != nil {
			return err
		}
	}
	tree, err := aside.Text(ctx, "write-tree")
	if err != nil {
		return err
	}
	return b.top.git().Run(ctx, "read-tree", "--reset", "-u", tree)
}

func take(ctx context.Context, g git.Git, earlier Earlier) error {
	if len(earlier.Taken) == 0 {
		return nil
	}
	changes, err := g.Changes(ctx, "HEAD", earlier.Merged)
	if err != nil {
		return err
	}
	taken := map[string]git.Object{}
	for _, path := range earlier.Taken {
		if change, differs := changes[path]; differs {
			taken[path] = change.New
		}
	}
	return g.SetIndex(ctx, taken)
}
