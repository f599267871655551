// Package repoworkbenches reads a repository's own Workbenches from GitHub.
package repoworkbenches

import (
	"context"
	"path"

	"wbbot/internal/github/ghapp"
	"wbbot/internal/workbenches/manifest"
)

// Folder is .workbenches at a commit, or on the default branch if Commit is empty.
type Folder struct {
	Repo   ghapp.Repo
	Commit string
}

// List returns the ID of each folder's tree, by the folder's name. It takes one request.
func (f Folder) List(ctx context.Context) (map[string]string, error) {
	entries, err := f.Repo.Folder(ctx, manifest.Folder, f.Commit)
	trees := map[string]string{}
	for _, entry := range entries {
		if entry.IsFolder {
			trees[path.Base(entry.Path)] = entry.SHA
		}
	}
	return trees, err
}

// Read returns the files of a tree that List gave. A [*manifest.Error] says why they are no package.
func (f Folder) Read(ctx context.Context, tree string) (manifest.Package, error) {
	entries, whole, err := f.Repo.Tree(ctx, tree)
	if err != nil {
		return manifest.Package{}, err
	} else if !whole {
		return manifest.Package{}, &manifest.Error{Cause: "it has more files than GitHub lists"}
	}
	files := make([]manifest.GitFile, len(entries))
	for i, entry := range entries {
		files[i] = manifest.GitFile{Path: entry.Path, Mode: entry.Mode, ID: entry.SHA, Size: entry.Size}
	}
	return manifest.FromGit(files, func(ids []string) (map[string][]byte, error) {
		commit, err := f.commit(ctx)
		if err != nil {
			return nil, err
		}
		return f.Repo.Git().Blobs(ctx, commit, ids)
	})
}

func (f Folder) commit(ctx context.Context) (string, error) {
	if f.Commit != "" {
		return f.Commit, nil
	}
	repo, defaultBranch, err := f.Repo.Current(ctx)
	if err != nil {
		return "", err
	}
	return repo.BranchTip(ctx, defaultBranch)
}
