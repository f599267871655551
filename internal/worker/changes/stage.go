package changes

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"wbbot/internal/worker/git"
	"wbbot/internal/worker/runtime"
)

// staging is what was known before all files were added.
type staging struct {
	folders    map[string]bool   // those with a tracked file in or below them
	submodules map[string]string // by path, the commit that each one's folder is at
}

// stage does what `git add -A` does, and names what that cannot add.
func (t *taker) stage(ctx context.Context) (staging, error) {
	entries, err := t.git.Index(ctx)
	if err != nil {
		return staging{}, err
	}
	s := staging{folders: map[string]bool{}}
	for _, entry := range entries {
		enclosing(entry.Path, func(folder string) bool { s.folders[folder] = true; return false })
	}
	if s.submodules, err = t.stageSubmodules(ctx, entries); err != nil {
		return s, err
	}
	if err := t.markWithheld(ctx, entries); err != nil {
		return s, err
	}
	tooLong, err := t.nameTooLong(ctx, s)
	if err != nil {
		return s, err
	}
	return s, t.addAll(ctx, tooLong)
}

// markWithheld has git look at the withheld files that the run has written, and not miss the others.
func (t *taker) markWithheld(ctx context.Context, entries []git.Entry) error {
	root, err := os.OpenRoot(t.box.Outside(runtime.Workspace))
	if err != nil {
		return err
	}
	defer root.Close()
	var written, absent []string
	for _, entry := range entries {
		if !t.start.Withholds(entry.Path) || entry.Stage != git.Resolved {
			continue
		}
		if _, err := root.Lstat(entry.Path); err == nil && entry.Hidden {
			written = append(written, entry.Path)
		} else if err != nil && !entry.Hidden {
			absent = append(absent, entry.Path)
		}
	}
	return errors.Join(t.git.UpdateIndex(ctx, written, "--no-skip-worktree"), t.git.UpdateIndex(ctx, absent, "--skip-worktree"))
}

// nameTooLong returns the paths that git would try to add, and fail on.
func (t *taker) nameTooLong(ctx context.Context, s staging) ([]string, error) {
	paths := slices.DeleteFunc(slices.Clone(t.found.tooLong), func(path string) bool {
		_, inSubmodule := enclosing(path, func(folder string) bool { return s.submodules[folder] != "" })
		return inSubmodule
	})
	if len(paths) == 0 {
		return nil, nil
	}
	for i, path := range paths {
		paths[i] = "./" + path // or a colon at the start would be pathspec magic
	}
	ignored, err := t.git.WithInput(git.Join(paths)).List(ctx, "check-ignore", "--no-index", "-z", "--stdin")
	if err != nil && !errors.Is(err, runtime.ExitError(1)) { // which means none
		return nil, err
	}
	slices.Sort(ignored)
	var kept []string
	for _, path := range paths {
		if _, isIgnored := slices.BinarySearch(ignored, path); !isIgnored {
			kept = append(kept, path[len("./"):])
			t.leaveOut(path[len("./"):], reasonTooLong)
		}
	}
	return kept, nil
}

// misencoded is how git gives up on a file that is not in its working-tree-encoding.
var misencoded = regexp.MustCompile(`fatal: (?:BOM is \w+ in|failed to encode|encoding) '((?s).*)' (?:if encoded as|from) `)

// addAll adds everything but the excluded paths.
func (t *taker) addAll(ctx context.Context, excluded []string) error {
	pathspecs := []string{"."}
	for _, path := range excluded {
		pathspecs = append(pathspecs, ":(exclude,literal)"+path)
	}
	err := t.git.WithInput(git.Join(pathspecs)).Run(ctx, "add", "--all", "--ignore-errors", "--pathspec-from-file=-", "--pathspec-file-nul")
	failure, failed := errors.AsType[*git.Error](err)
	if !failed {
		return err
	}
	if errors.Is(err, runtime.ExitError(1)) {
		return t.nameNotAdded(ctx)
	}
	match := misencoded.FindStringSubmatch(failure.Said)
	if match == nil || slices.Contains(excluded, match[1]) {
		return err
	}
	t.leaveOut(match[1], "it is not in the working-tree-encoding that its attributes name")
	return t.addAll(ctx, append(excluded, match[1]))
}

func (t *taker) nameNotAdded(ctx context.Context) error {
	paths, err := t.git.List(ctx, "ls-files", "-z", "--others", "--modified", "--exclude-standard")
	for _, path := range paths {
		if folder, isRepository := strings.CutSuffix(path, "/"); isRepository {
			t.leaveOut(folder, reasonNested)
		} else {
			t.leaveOut(path, reasonRefused)
		}
	}
	return err
}
