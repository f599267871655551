package gitops

import (
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// A difference is one path's file in two trees.
type difference struct{ before, after file }

func (d difference) isAddition() bool { return !d.before.exists() && d.after.exists() }

func (d difference) isDeletion() bool { return d.before.exists() && !d.after.exists() }

// differences holds, by path, the files in which two trees differ.
type differences map[string]difference

func (d differences) paths() []string { return slices.Sorted(maps.Keys(d)) }

func (d differences) only(paths []string) differences {
	kept := differences{}
	for _, path := range paths {
		if one, differs := d[path]; differs {
			kept[path] = one
		}
	}
	return kept
}

// compare reads only the folders that differ. A tree with no root is empty.
func compare(before, after tree) (differences, error) {
	found := differences{}
	return found, found.add(after, "", before.root, after.root)
}

func (d differences) add(t tree, path string, before, after *node) error {
	if before != nil && after != nil && before.file == after.file && !before.edited && !after.edited {
		return nil
	}
	if one := (difference{before.asFile(), after.asFile()}); one.before != one.after {
		d[path] = one
	}
	var sides [2]map[string]*node
	for i, n := range []*node{before, after} {
		if n != nil && n.mode == filemode.Dir {
			if err := t.open(n); err != nil {
				return err
			}
			sides[i] = n.children
		}
	}
	if path != "" {
		path += "/"
	}
	for i, children := range sides {
		for name := range children {
			if i == 1 && sides[0][name] != nil {
				continue // seen on the first side
			}
			if err := d.add(t, path+name, sides[0][name], sides[1][name]); err != nil {
				return err
			}
		}
	}
	return nil
}
