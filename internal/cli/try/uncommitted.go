package try

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"wbbot/config"
	"wbbot/internal/workbenches/manifest"
)

// uncommitted lists the files in which the working tree at top differs from HEAD. It leaves out what is being tried
// rather than worked on: the config, the repository's Workbenches and the folder of --workbench.
func uncommitted(ctx context.Context, top, workbenchDir string) (paths []string, err error) {
	if top == "" {
		return nil, nil
	}
	entries, err := gitList(ctx, top, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
	tried := []string{manifest.Folder + "/"}
	if inside, err := filepath.Rel(top, workbenchDir); err == nil {
		tried = append(tried, filepath.ToSlash(inside)+"/")
	}
	for _, entry := range entries {
		path := entry[len("XY "):]
		isRepository := strings.HasSuffix(path, "/")
		if !isRepository && !slices.Contains(config.Paths, path) && !slices.ContainsFunc(tried, func(folder string) bool { return strings.HasPrefix(path, folder) }) {
			paths = append(paths, path)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths))), err
}

// takeUncommitted adds the working tree's changes to the pull request, as a commit.
func (s *scenario) takeUncommitted(ctx context.Context, top string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	d, err := newDraft(ctx, s.repo, headBranch, top)
	if err == nil {
		err = d.take(ctx, paths)
	}
	if err == nil {
		_, err = d.commit(ctx, uncommittedTitle)
	}
	if err != nil {
		return fmt.Errorf("take the uncommitted changes: %w", err)
	}
	s.notes = append(s.notes, "Your uncommitted changes are included, as the pull request's last commit: "+someOf(paths)+".")
	return s.repo.ImportLFS(lfsFolder(s.repo))
}

const uncommittedTitle = "Uncommitted changes"

func someOf(paths []string) string {
	const most = 3
	named := strings.Join(paths[:min(len(paths), most)], ", ")
	if len(paths) > most {
		named += fmt.Sprintf(" and %d more", len(paths)-most)
	}
	return named
}
