package changes

import (
	"context"
	"path"
	"path/filepath"
	"strings"

	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/git"
	"wbbot/internal/worker/runtime"
)

// Status sorts what processes have left in a checkout. A folder's path ends in a slash.
type Status struct {
	Ignored []string
	Changed []string // new, changed or deleted, and not ignored
}

// ReadStatus compares a box's workspace, and each of its submodules, with the checkout as it was made.
func ReadStatus(ctx context.Context, box *runtime.Box) (status Status, err error) {
	t := &taker{box: box}
	if t.start, err = checkout.ReadStart(box); err != nil {
		return status, err
	}
	if _, err = surveyWorkspace(box.Outside(runtime.Workspace)); err != nil {
		return status, err
	}
	if _, err = t.open(ctx, startOnly); err != nil {
		return status, err
	}
	err = status.add(ctx, t.git, "")
	for _, submodule := range t.start.Submodules {
		var g git.Git
		if err == nil {
			g, err = t.gitOnSubmodule(submodule)
		}
		if err == nil {
			err = status.add(ctx, g, path.Clean(submodule.Path)+"/")
		}
	}
	return status, err
}

// gitOnSubmodule returns a git for a submodule's folder, with the index that it began with.
func (t *taker) gitOnSubmodule(filled checkout.Submodule) (git.Git, error) {
	const index = "submodule-index"
	err := untrusted{t.outside(), "."}.copyFile(filled.Index, t.outside(scratch, index))
	return t.gitOn(filled.Path, index).WithEnv(alternates(filepath.Join(t.box.Inside(checkout.Borrowed), filled.Objects))), err
}

func (s *Status) add(ctx context.Context, g git.Git, prefix string) error {
	lines, err := g.List(ctx, "status", "--porcelain", "-z", "--ignored=matching", "--untracked-files=all", "--no-renames", "--ignore-submodules")
	for _, line := range lines {
		// The second letter is about the file, and the first about the index.
		switch name := prefix + line[len("XY "):]; {
		case strings.HasPrefix(line, "!!"):
			s.Ignored = append(s.Ignored, name)
		case line[1] != ' ':
			s.Changed = append(s.Changed, name)
		}
	}
	return err
}
