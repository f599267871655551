package registry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"wbbot/internal/text/spelling"
	"wbbot/internal/workbenches/manifest"
)

// Source is the folder .workbenches on a repository's default branch.
type Source struct {
	ID   string // of the repository, which a rename does not change
	Path string // of the folder, as errors name it
	Trees
}

// Trees reads a [Source].
type Trees interface {
	// List returns the ID of each folder's git tree, by the folder's name.
	List(ctx context.Context) (map[string]string, error)
	// Read returns a tree's files. A [*manifest.Error] says why they are no package.
	Read(ctx context.Context, tree string) (manifest.Package, error)
}

// ErrUnreadable means that a [Source] failed, and may not the next time.
var ErrUnreadable = errors.New("cannot read a repository's Workbenches")

// OwnNames lists the Workbenches in sources, as ./NAME.
func OwnNames(ctx context.Context, sources []Source) ([]string, error) {
	all := map[string]string{}
	for _, source := range sources {
		trees, err := source.List(ctx)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrUnreadable, err)
		}
		maps.Copy(all, trees)
	}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if manifest.IsOwnName(name) {
			names = append(names, manifest.OwnPrefix+name)
		}
	}
	return names, nil
}

// ResolveOwn returns ./name from the first of sources that has it, as it is now. Its files are downloaded only if they have changed.
func (r *Registry) ResolveOwn(ctx context.Context, sources []Source, name string) (Version, error) {
	if !manifest.IsOwnName(name) {
		return Version{}, fmt.Errorf("%w: the NAME in ./NAME is lower-case letters, digits and dashes, with no version", ErrNotFound)
	}
	others := map[string]string{}
	for _, source := range sources {
		trees, err := source.List(ctx)
		if err != nil {
			return Version{}, fmt.Errorf("%w: %w", ErrUnreadable, err)
		}
		if tree, found := trees[name]; found {
			return r.ownVersion(ctx, source, name, tree)
		}
		maps.Copy(others, trees)
	}
	err := fmt.Errorf("%w: the default branch has no folder %s/%s", ErrNotFound, manifest.Folder, name)
	if nearest, isClose := spelling.Nearest(name, slices.Sorted(maps.Keys(others))); isClose && manifest.IsOwnName(nearest) {
		err = fmt.Errorf("%w; the nearest is ./%s", err, nearest)
	}
	return Version{}, err
}

func (r *Registry) ownVersion(ctx context.Context, source Source, name, tree string) (Version, error) {
	id := IDOf(source.ID + "/" + name + "@" + tree)
	if v, stored, err := r.Use(ctx, id); stored || err != nil {
		return v, err
	}
	pkg, err := source.Read(ctx, tree)
	if _, isMistake := errors.AsType[*manifest.Error](err); err != nil && !isMistake {
		return Version{}, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	var m *manifest.Manifest
	if err == nil {
		m, err = manifest.LoadNew(pkg)
	}
	if err != nil {
		return Version{}, fmt.Errorf("%w:\n%w", ErrInvalid, manifest.Within(path.Join(source.Path, name), err))
	}
	v := describe(".", name, m, pkg)
	v.ID, v.Holder = id, source.ID
	return v, r.insertUnlisted(ctx, v, pkg)
}
