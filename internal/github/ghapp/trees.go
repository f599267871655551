package ghapp

import (
	"context"
	"slices"
)

// TreeEntry is a file, a symlink or a submodule in a git tree.
type TreeEntry struct {
	Path, Mode, SHA string
	Size            int64
}

// Tree lists what is in a tree and in its folders. Of a tree with over 100,000 entries, GitHub lists only a part.
func (r Repo) Tree(ctx context.Context, id string) (entries []TreeEntry, whole bool, err error) {
	found, err := get[struct {
		Tree      []TreeEntry
		Truncated bool
	}](ctx, r.client(), r.path("/git/trees/"+id+"?recursive=1"))
	return slices.DeleteFunc(found.Tree, func(entry TreeEntry) bool { return entry.Mode == "040000" }), !found.Truncated, err
}
