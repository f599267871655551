package gitops

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// A file is a tree's entry for anything but a folder. The zero file is an absent one.
type file struct {
	mode filemode.FileMode
	id   plumbing.Hash
}

func (f file) exists() bool { return f.mode != 0 }

// isRegular reports whether it is neither a link nor a submodule.
func (f file) isRegular() bool { return sameType(f.mode, filemode.Regular) }

// A node is an entry of a tree that is being edited. A folder is read when a path first leads through it.
type node struct {
	file
	children map[string]*node
	edited   bool
}

func newFolder(id plumbing.Hash) *node { return &node{file: file{filemode.Dir, id}} }

// A tree is a commit's files, open to edits.
type tree struct {
	root    *node
	objects *objects
}

// unedited returns a new tree, as this one was when it was checked out.
func (t tree) unedited() tree { return tree{newFolder(t.root.id), t.objects} }

func (t tree) open(folder *node) error {
	if folder.children != nil {
		return nil
	}
	folder.children = map[string]*node{}
	data, err := t.objects.read(folder.id)
	for err == nil && len(data) > 0 {
		header, rest, _ := bytes.Cut(data, []byte{0})
		digits, name, _ := strings.Cut(string(header), " ")
		mode, modeErr := filemode.New(digits)
		if modeErr != nil || len(rest) < len(plumbing.ZeroHash) {
			return fmt.Errorf("tree %s is malformed", folder.id)
		}
		folder.children[name] = &node{file: file{mode, plumbing.Hash(rest)}}
		data = rest[len(plumbing.ZeroHash):]
	}
	return err
}

// walk returns the root and the nodes along a path, as far as they exist.
func (t tree) walk(names []string) ([]*node, error) {
	trail := []*node{t.root}
	for _, name := range names {
		folder := trail[len(trail)-1]
		if folder.mode != filemode.Dir {
			break
		}
		if err := t.open(folder); err != nil {
			return nil, err
		}
		if folder.children[name] == nil {
			break
		}
		trail = append(trail, folder.children[name])
	}
	return trail, nil
}

func (t tree) get(path string) (file, error) {
	names := strings.Split(path, "/")
	trail, err := t.walk(names)
	if len(trail) <= len(names) {
		return file{}, err
	}
	return trail[len(names)].asFile(), nil
}

// asFile gives the absent file for a folder, or for no node.
func (n *node) asFile() file {
	switch {
	case n == nil || n.mode == filemode.Dir:
		return file{}
	case n.mode == filemode.Deprecated:
		return file{filemode.Regular, n.id}
	}
	return n.file
}

// load fetches the contents of those files at the paths that are not here yet.
func (t tree) load(ctx context.Context, paths ...string) error {
	files := make([]file, len(paths))
	for i, path := range paths {
		var err error
		if files[i], err = t.get(path); err != nil {
			return err
		}
	}
	return t.objects.load(ctx, files...)
}

// remove drops the file at a path, if there is one, and the folders that this empties.
func (t tree) remove(path string) error {
	names := strings.Split(path, "/")
	trail, err := t.walk(names)
	if len(trail) <= len(names) || trail[len(names)].mode == filemode.Dir {
		return err
	}
	for i := len(trail) - 2; i >= 0; i-- {
		trail[i].edited = true
		if len(trail[i+1].children) == 0 {
			delete(trail[i].children, names[i])
		}
	}
	return err
}

// add puts a file where nothing is, or gives a *ConflictError.
func (t tree) add(path string, f file) error {
	names := strings.Split(path, "/")
	trail, err := t.walk(names)
	if err != nil {
		return err
	}
	depth := len(trail) - 1
	switch {
	case depth == len(names):
		return conflict(path, "it already exists")
	case trail[depth].mode != filemode.Dir:
		return conflict(path, fmt.Sprintf("%q is not a folder", strings.Join(names[:depth], "/")))
	}
	added := &node{file: f}
	for i := len(names) - 1; i > depth; i-- {
		added = &node{file: file{mode: filemode.Dir}, children: map[string]*node{names[i]: added}, edited: true}
	}
	trail[depth].children[names[depth]] = added
	for _, folder := range trail {
		folder.edited = true
	}
	return nil
}

// set puts files at their paths, in place of any that are there. An absent file is a deletion.
// A *ConflictError names the files that a folder or another file is in the way of; the others have been set.
func (t tree) set(files map[string]file) error {
	paths := slices.Sorted(maps.Keys(files))
	for _, path := range paths {
		if err := t.remove(path); err != nil {
			return err
		}
	}
	var blocked ConflictError
	for _, path := range paths {
		if !files[path].exists() {
			continue
		}
		if err := blocked.collect(t.add(path, files[path])); err != nil {
			return err
		}
	}
	return blocked.orNil()
}

// write hands the edited folders to keep, children first, and returns the node's ID.
func (n *node) write(keep func(plumbing.ObjectType, []byte) plumbing.Hash) plumbing.Hash {
	if !n.edited {
		return n.id
	}
	// Git sorts a folder as if its name ended in a slash.
	keys := make([]string, 0, len(n.children))
	for name, child := range n.children {
		if child.mode == filemode.Dir {
			name += "/"
		}
		keys = append(keys, name)
	}
	slices.Sort(keys)
	var data []byte
	for _, key := range keys {
		name := strings.TrimSuffix(key, "/")
		child := n.children[name]
		id := child.write(keep)
		data = append(strconv.AppendUint(data, uint64(child.mode), 8), ' ')
		data = append(append(append(data, name...), 0), id[:]...)
	}
	return keep(plumbing.TreeObject, data)
}
