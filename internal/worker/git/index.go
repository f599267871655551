package git

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Object is what a tree or an index has at a path. The zero value is nothing.
type Object struct{ Mode, ID string }

// IsSubmodule reports whether the object is a commit of another repository.
func (o Object) IsSubmodule() bool { return o.Mode == "160000" }

// IsLink reports whether the object is a symbolic link.
func (o Object) IsLink() bool { return o.Mode == "120000" }

// IsFile reports whether the object is a regular file.
func (o Object) IsFile() bool { return strings.HasPrefix(o.Mode, "100") }

// Entry is an entry of an index.
type Entry struct {
	Object
	Path   string
	Stage  Stage
	Hidden bool // git does not look at its file: it is marked skip-worktree or assume-unchanged
}

// Stage tells apart the versions of a path that has a conflict.
type Stage byte

// The stages that are asked about.
const (
	Resolved Stage = '0'
	Ours     Stage = '2'
)

// Index lists the index, or the part of it that pathspecs match.
func (g Git) Index(ctx context.Context, pathspecs ...string) ([]Entry, error) {
	lines, err := g.List(ctx, append([]string{"ls-files", "--stage", "-v", "-z", "--"}, pathspecs...)...)
	entries := make([]Entry, len(lines))
	for i, line := range lines {
		about, path, _ := strings.Cut(line, "\t")
		f := strings.Fields(about) // a tag, the mode, the ID and the stage
		if len(f) != 4 {
			return nil, fmt.Errorf("git listed the index as %.100q", line)
		}
		entries[i] = Entry{Object{f[1], f[2]}, path, Stage(f[3][0]), f[0] != "H" && f[0] != "M"}
	}
	return entries, err
}

// SetIndex puts objects in the index, by path, in place of whatever is in their way. The zero [Object] removes a path.
func (g Git) SetIndex(ctx context.Context, objects map[string]Object) error {
	var removals, additions []string
	for _, path := range slices.Sorted(maps.Keys(objects)) {
		if object := objects[path]; object == (Object{}) {
			removals = append(removals, path)
		} else {
			additions = append(additions, object.Mode+" "+object.ID+"\t"+path)
		}
	}
	if err := g.UpdateIndex(ctx, removals, "--force-remove"); err != nil || len(additions) == 0 {
		return err
	}
	return g.WithInput(Join(additions)).Run(ctx, "update-index", "-z", "--index-info")
}

// UpdateIndex runs git update-index with options on paths, if there are any.
func (g Git) UpdateIndex(ctx context.Context, paths []string, options ...string) error {
	if len(paths) == 0 {
		return nil
	}
	return g.WithInput(Join(paths)).Run(ctx, slices.Concat([]string{"update-index"}, options, []string{"-z", "--stdin"})...)
}

// Change is how a path differs between two trees.
type Change struct{ Old, New Object }

// Changes compares two trees or commits, and returns the files, links and submodules that differ, by path.
func (g Git) Changes(ctx context.Context, from, to string) (map[string]Change, error) {
	fields, err := g.List(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to)
	changes := map[string]Change{}
	for pair := range slices.Chunk(fields, 2) {
		f := strings.Fields(strings.TrimPrefix(pair[0], ":")) // two modes, two IDs and a letter
		if len(f) != 5 || len(pair) != 2 {
			return nil, fmt.Errorf("git listed a change as %.100q", pair[0])
		}
		changes[pair[1]] = Change{objectOf(f[0], f[2]), objectOf(f[1], f[3])}
	}
	return changes, err
}

func objectOf(mode, id string) Object {
	if mode == "000000" {
		return Object{}
	}
	return Object{mode, id}
}
