package repos

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"wbbot/config"
	"wbbot/internal/engine/gitproxy"
)

// configInFolder reads the config of a folder's HEAD commit or, if that is not valid, the last valid one in its history.
func configInFolder(ctx context.Context, dir string) (config.Repo, error) {
	// An empty repository has no HEAD yet, and so no config.
	head, err := gitproxy.InFolder(ctx, dir, "rev-list", "--ignore-missing", "--max-count=1", "HEAD", "--")
	if head == "" {
		return config.DefaultRepo(), err
	}
	if repo, valid, err := configAt(ctx, dir, strings.TrimSpace(head)); valid || err != nil {
		return repo, err
	}
	edits, err := gitproxy.InFolder(ctx, dir, slices.Concat([]string{"rev-list", "--first-parent", "--max-count=20", "HEAD", "--"}, config.Paths)...)
	for commit := range strings.FieldsSeq(edits) {
		if repo, valid, err := configAt(ctx, dir, commit); valid || err != nil {
			return repo, err
		}
	}
	return config.DefaultRepo(), err
}

func configAt(ctx context.Context, dir, commit string) (repo config.Repo, valid bool, err error) {
	listed, err := gitproxy.InFolder(ctx, dir, slices.Concat([]string{"ls-tree", "--long", "--full-tree", commit, "--"}, config.Paths)...)
	entry := strings.Fields(listed) // mode, type, ID, size and path
	if len(entry) != 5 {
		return config.DefaultRepo(), len(entry) == 0, err // no file, or one by each name
	}
	if size, notFile := strconv.Atoi(entry[3]); notFile != nil || size > config.MaxRepoBytes {
		return repo, false, err
	}
	content, err := gitproxy.InFolder(ctx, dir, "cat-file", "blob", entry[2])
	repo, mistakes := config.ParseRepo([]byte(content))
	return repo, mistakes == nil, err
}
