package checkout

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wbbot/internal/worker/git"
	"wbbot/internal/worker/runtime"
)

// worktree is the folder of a repository that no run has had yet.
type worktree struct {
	box    *runtime.Box
	folder string // from the top of the workspace
}

func (w worktree) path(names ...string) string {
	return filepath.Join(w.box.Outside(runtime.Workspace), w.folder, filepath.Join(names...))
}
func (w worktree) git() git.Git { return git.Beside(w.box).With("-C", w.path()) }

// originConfig has no URL, since a run cannot fetch. The refspec lets `git switch main` find origin/main.
const originConfig = "[remote \"origin\"]\n\tfetch = +" + branchPrefix + "*:" + originPrefix + "*\n"

// statConfig has git trust the index although a sandbox shows the files with another owner, or through an overlay.
const statConfig = "[core]\n\tcheckStat = minimal\n"

// create makes a repository with a history's refs. It borrows the objects in a folder, whose path is from the top of the box.
func (w worktree) create(ctx context.Context, h history, objects string) error {
	if err := w.git().Run(ctx, "init", "--quiet", "--template="); err != nil {
		return err
	}
	err := errors.Join(
		borrow(w.path(".git"), path.Join(string(runtime.Workspace), w.folder, ".git"), objects), w.configure(originConfig+statConfig),
		writeFile(w.path(".git", "packed-refs"), h.refs.packed()), writeFile(w.path(".git", "info", "exclude"), ""),
	)
	switch originHead := w.path(".git", originPrefix, "HEAD"); {
	case h.refs[originPrefix+h.defaultBranch] != "":
		err = errors.Join(err, writeFile(originHead, "ref: "+originPrefix+h.defaultBranch+"\n"))
	case h.defaultTip.ID != "":
		err = errors.Join(err, writeFile(originHead, h.defaultTip.ID+"\n"))
	}
	if len(h.shallow) > 0 {
		err = errors.Join(err, writeFile(w.path(".git", "shallow"), string(h.shallow)))
	}
	return err
}

// borrow points a git directory at another's objects, by a relative path, which also holds inside a box.
// The last two paths are from the top of the box.
func borrow(gitDir, inBox, objects string) error {
	relative, err := filepath.Rel(filepath.Join(inBox, "objects"), objects)
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(gitDir, "objects", "info", "alternates"), relative+"\n")
}

func (w worktree) configure(section string) error {
	config, err := os.ReadFile(w.path(".git", "config"))
	if err != nil {
		return err
	}
	return writeFile(w.path(".git", "config"), string(config)+section)
}

// configValue quotes a value for git's config file.
func configValue(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text) + `"`
}

func hasAttributes(entries []git.Entry) bool {
	return slices.ContainsFunc(entries, func(e git.Entry) bool { return path.Base(e.Path) == ".gitattributes" })
}

// settle gives a fresh checkout a clean status, even if it has files that were committed against their attributes,
// such as text with CRLF. Git would call those changed, and they would be in the patch of a run that never touched them.
func (w worktree) settle(ctx context.Context, entries []git.Entry) error {
	if !hasAttributes(entries) {
		return nil
	}
	changed, err := w.git().List(ctx, "diff-files", "-0", "--name-only", "-z", "--diff-filter=M", "--ignore-submodules")
	if err != nil {
		return err
	}
	return w.keepAsStored(ctx, changed)
}

// keepAsStored writes files exactly as the index has them, and has git take them for unchanged until they are written again.
func (w worktree) keepAsStored(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	attributes := w.path(".git", "info", "attributes")
	if err := writeFile(attributes, "* -text -filter -ident -working-tree-encoding\n"); err != nil {
		return err
	}
	err := w.remove(paths)
	if err == nil {
		err = w.git().WithInput(git.Join(paths)).Run(ctx, "checkout-index", "-z", "--stdin")
	}
	// Git trusts what it has noted of a file only if the file is older than the index.
	for _, name := range paths {
		err = errors.Join(err, os.Chtimes(w.path(name), time.Time{}, time.Now().Add(-2*time.Second)))
	}
	if err == nil {
		err = w.git().UpdateIndex(ctx, paths)
	}
	return errors.Join(err, os.Remove(attributes))
}

// remove deletes files, and follows no link out of the worktree.
func (w worktree) remove(paths []string) error {
	root, err := os.OpenRoot(w.path())
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range paths {
		if err := root.Remove(name); err != nil && !os.IsNotExist(err) {
			return err
		}
	}
	return nil
}
