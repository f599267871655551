package repos

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"wbbot/internal/engine/gitproxy"
	"wbbot/internal/engine/publish"
	"wbbot/internal/engine/registry"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/repoworkbenches"
	"wbbot/internal/workbenches/manifest"
)

// WorkbenchSources returns where a repository's own Workbenches are, the first choice first.
func (r Repositories) WorkbenchSources(ctx context.Context, fullName string) ([]registry.Source, error) {
	if dir, local := r.Local[strings.ToLower(fullName)]; local {
		return []registry.Source{{ID: hashedOwner("folder", dir), Path: manifest.Folder, Trees: localTrees(dir)}}, nil
	}
	sources, err := r.sourcesOnGitHub(ctx, fullName)
	switch {
	case errors.Is(err, publish.ErrReadOnly):
		return nil, refuse("a repository's own Workbenches run only where the App is installed, and it does not serve %s", fullName)
	case ghapp.IsRefusal(err):
		return nil, refuse("cannot read the Workbenches of %s: %s", fullName, ghapp.Message(err))
	default:
		return sources, err
	}
}

func (r Repositories) sourcesOnGitHub(ctx context.Context, fullName string) ([]registry.Source, error) {
	repo, err := r.installed(ctx, fullName)
	if err != nil {
		return nil, err
	}
	if repo, _, err = repo.Current(ctx); err != nil {
		return nil, err
	}
	// Keys and secrets are granted by name, and must not follow a repository to its new owner.
	if !strings.EqualFold(repo.FullName(), fullName) {
		return nil, refuse("%s has been renamed: start its own Workbenches under its new name", fullName)
	}
	sources := []registry.Source{sourceOf(repo, manifest.Folder)}
	shared, serves, err := r.sharedWith(ctx, repo)
	if serves {
		sources = append(sources, sourceOf(shared, path.Join(shared.FullName(), manifest.Folder)))
	}
	return sources, err
}

// sharedWith returns the OWNER/.github that serves another repository. What is stored of that may be minutes old, and its
// files are read as they are now. So this asks anew whether it is the same repository, and whether it is private.
func (r Repositories) sharedWith(ctx context.Context, repo ghapp.Repo) (shared ghapp.Repo, serves bool, err error) {
	shared, exists, err := r.Configs.OrgRepo(ctx, repo)
	if err != nil || !exists || shared.ID == repo.ID {
		return shared, false, err
	}
	now, err := shared.About(ctx)
	switch {
	case ghapp.IsGone(err):
		return shared, false, nil
	case err != nil || now.ID != shared.ID || !strings.EqualFold(now.FullName(), shared.FullName()):
		return shared, false, err
	case !now.Private:
		return shared, true, nil
	}
	own, err := repo.About(ctx)
	return shared, err == nil && own.Private, err
}

func sourceOf(repo ghapp.Repo, shownAs string) registry.Source {
	return registry.Source{ID: fmt.Sprint("github-", repo.ID), Path: shownAs, Trees: repoworkbenches.Folder{Repo: repo}}
}

// localTrees reads the HEAD commit of a repository on the server's disk.
type localTrees string

func (dir localTrees) List(ctx context.Context) (map[string]string, error) {
	// An empty repository has no HEAD yet.
	head, err := gitproxy.InFolder(ctx, string(dir), "rev-list", "--ignore-missing", "--max-count=1", "HEAD", "--")
	if head == "" {
		return nil, err
	}
	entries, err := dir.entries(ctx, "-d", strings.TrimSpace(head), "--", manifest.Folder+"/")
	trees := map[string]string{}
	for _, entry := range entries {
		if entry.Mode == "040000" {
			trees[path.Base(entry.Path)] = entry.ID
		}
	}
	return trees, err
}

func (dir localTrees) Read(ctx context.Context, tree string) (manifest.Package, error) {
	files, err := dir.entries(ctx, "-r", tree)
	if err != nil {
		return manifest.Package{}, err
	}
	return manifest.FromGit(files, func(ids []string) (map[string][]byte, error) {
		contents := map[string][]byte{}
		for _, id := range ids {
			content, err := gitproxy.InFolder(ctx, string(dir), "cat-file", "blob", id)
			if err != nil {
				return nil, err
			}
			contents[id] = []byte(content)
		}
		return contents, nil
	})
}

func (dir localTrees) entries(ctx context.Context, args ...string) (entries []manifest.GitFile, err error) {
	listed, err := gitproxy.InFolder(ctx, string(dir), append([]string{"ls-tree", "-z", "--long", "--full-tree"}, args...)...)
	for line := range strings.SplitSeq(listed, "\x00") {
		info, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(info); len(fields) == 4 { // mode, type, ID and size
			size, _ := strconv.ParseInt(fields[3], 10, 64) // only a blob has one
			entries = append(entries, manifest.GitFile{Path: name, Mode: fields[0], ID: fields[2], Size: size})
		}
	}
	return entries, err
}
