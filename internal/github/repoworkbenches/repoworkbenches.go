// Package repoworkbenches reads a repository's own Workbenches from GitHub.
package repoworkbenches

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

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

// Touched returns the names of the Workbenches that some paths are in.
func Touched(paths []string) (names []string) {
	for _, changed := range paths {
		if parts := strings.SplitN(changed, "/", 3); len(parts) == 3 && parts[0] == manifest.Folder {
			names = append(names, parts[1])
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Check returns the mistakes in the named Workbenches, as far as they exist. It stores and runs nothing.
func (f Folder) Check(ctx context.Context, names []string) (mistakes []error, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	trees, err := f.List(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		tree, exists := trees[name]
		if !exists {
			continue
		}
		pkg, err := f.Read(ctx, tree)
		if _, isMistake := errors.AsType[*manifest.Error](err); err != nil && !isMistake {
			return nil, err
		} else if err == nil {
			_, err = manifest.LoadNew(pkg)
		}
		if err = errors.Join(manifest.CheckOwnName(name), err); err != nil {
			mistakes = append(mistakes, manifest.Within(path.Join(manifest.Folder, name), err))
		}
	}
	return mistakes, nil
}
