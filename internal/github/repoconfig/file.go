package repoconfig

import (
	"context"
	"fmt"
	"path"
	"slices"

	"wbbot/config"
	"wbbot/internal/github/ghapp"
)

// file is a config file on GitHub, or the lack of one. It is stored as JSON.
type file struct {
	Path    string `json:"path,omitempty"`
	BlobID  string `json:"blob_id,omitempty"`
	Content []byte `json:"content,omitempty"`
	// Unreadable says why there is no content.
	Unreadable string `json:"unreadable,omitempty"`
}

// fetch reads the file that has one of paths, unless it is the known one.
func fetch(ctx context.Context, repo ghapp.Repo, paths []string, ref string, known file) (found file, err error) {
	entries, err := repo.Folder(ctx, path.Dir(paths[0]), ref)
	entries = slices.DeleteFunc(entries, func(f ghapp.File) bool { return !slices.Contains(paths, f.Path) })
	if len(entries) == 0 {
		return file{}, err
	}
	found.Path = entries[0].Path
	switch {
	case len(entries) > 1:
		found.Unreadable = fmt.Sprintf("both %s and %s exist: keep one", path.Base(paths[0]), path.Base(paths[1]))
	case entries[0].Size > config.MaxRepoBytes:
		found.Unreadable = config.ErrTooLarge.Error()
	case entries[0].SHA == known.BlobID:
		found.BlobID, found.Content = known.BlobID, known.Content
	default:
		found.Content, found.BlobID, err = repo.Read(ctx, found.Path, ref)
	}
	return found, err
}
