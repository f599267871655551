package gitops

import (
	"context"
	"regexp"
	"slices"

	"wbbot/internal/gitops/textmerge"
)

// MergeReport compares the patches of a merge commit with git's automatic merge. Each list holds paths, in order.
type MergeReport struct {
	// Incoming is what the automatic merge changes without conflict.
	Incoming []string
	// Unmerged is where the commit lacks a change of the second parent's that would have merged without conflict.
	Unmerged []string
	// KeptFirst and KeptSecond are where the commit has one parent's file, and so drops the other's change or its side of a conflict.
	KeptFirst, KeptSecond []string
	// Unresolved is where the commit has git's conflict markers.
	Unresolved []string
}

// DroppedOfSecond lists where the commit leaves out something of the second parent's.
func (r *MergeReport) DroppedOfSecond() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Unmerged, r.KeptFirst))))
}

// mergeTrees are the trees that a merge commit is judged by.
type mergeTrees struct{ first, second, automatic, patched tree }

// addParent makes the commit a merge, and returns its tree: patched, or the automatic merge if the draft has no patches.
func (c *Commit) addParent(ctx context.Context, d Draft, first, patched tree) (tree, error) {
	second, err := first.objects.checkout(ctx, d.Merge.Commit)
	if err != nil {
		return tree{}, err
	}
	base, err := first.objects.checkout(ctx, d.Merge.Base)
	if err != nil {
		return tree{}, err
	}
	c.Parents = append(c.Parents, d.Merge.Commit)
	automatic := first.unedited()
	if err = merge(ctx, automatic, base, second); len(d.Patches) == 0 {
		return automatic, err
	}
	var conflicts ConflictError
	if err := conflicts.collect(err); err != nil {
		return tree{}, err
	}
	return patched, c.judge(ctx, mergeTrees{first, second, automatic, patched}, conflicts.Files)
}

func (c *Commit) judge(ctx context.Context, t mergeTrees, conflicts []Conflict) error {
	authored, err := compare(t.automatic, t.patched)
	if err != nil {
		return err
	}
	incoming, err := compare(t.first, t.automatic)
	if err != nil {
		return err
	}
	for _, conflict := range conflicts {
		authored[conflict.Path] = difference{}
		delete(incoming, conflict.Path)
	}
	c.Authored, c.Merge.Incoming = authored.paths(), incoming.paths()
	trees := []tree{t.first, t.second, t.automatic, t.patched}
	for _, tree := range trees {
		if err := tree.load(ctx, c.Authored...); err != nil {
			return err
		}
	}
	for _, path := range c.Authored {
		var files [4]loadedFile
		for i, tree := range trees {
			if files[i], err = tree.read(path); err != nil {
				return err
			}
		}
		c.Merge.add(path, files[0], files[1], files[2], files[3])
	}
	return nil
}

type loadedFile struct {
	file
	content []byte
}

func (t tree) read(path string) (f loadedFile, err error) {
	if f.file, err = t.get(path); err == nil {
		f.content, err = t.objects.content(f.file)
	}
	return f, err
}

var conflictMarker = regexp.MustCompile(`(?m)^(<{7}|>{7}) `)

func (f loadedFile) markers() int { return len(conflictMarker.FindAllIndex(f.content, -1)) }

func (r *MergeReport) add(path string, first, second, automatic, patched loadedFile) {
	if patched.markers() > first.markers()+second.markers() {
		r.Unresolved = append(r.Unresolved, path)
	}
	if lacksChange(patched, first, automatic) {
		r.Unmerged = append(r.Unmerged, path)
	}
	switch {
	case first.file == second.file:
	case patched.file == first.file:
		r.KeptFirst = append(r.KeptFirst, path)
	case patched.file == second.file:
		r.KeptSecond = append(r.KeptSecond, path)
	}
}

// lacksChange reports whether f still has something as before has it, which after has changed.
func lacksChange(f, before, after loadedFile) bool {
	if before.file == after.file || f.file == after.file {
		return false
	}
	if slices.ContainsFunc([]loadedFile{f, before, after}, func(f loadedFile) bool { return !f.isRegular() || isBinary(f.content) }) {
		return f.file == before.file
	}
	completed, _ := textmerge.Merge(string(before.content), string(f.content), string(after.content))
	return f.file == before.file || completed != string(f.content)
}
