package gitops

import (
	"context"
	"regexp"
	"slices"
)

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
	if err := c.noteAuthored(first, automatic, patched, conflicts.Files); err != nil {
		return tree{}, err
	}
	return patched, c.noteUnresolved(ctx, patched, first, second)
}

func (c *Commit) noteAuthored(first, automatic, patched tree, conflicts []Conflict) error {
	departures, err := compare(automatic, patched)
	if err != nil {
		return err
	}
	incoming, err := compare(first, automatic)
	if err != nil {
		return err
	}
	c.Authored = departures.paths()
	for _, conflict := range conflicts {
		c.Authored = append(c.Authored, conflict.Path)
		delete(incoming, conflict.Path)
	}
	slices.Sort(c.Authored)
	c.Authored, c.Incoming = slices.Compact(c.Authored), incoming.paths()
	for _, path := range c.Incoming {
		if departure, differs := departures[path]; differs && departure.after == incoming[path].before {
			c.Unmerged = append(c.Unmerged, path)
		}
	}
	return nil
}

var conflictMarker = regexp.MustCompile(`(?m)^(<{7}|>{7}) `)

// noteUnresolved looks for files that have more conflict markers than their two parents together.
func (c *Commit) noteUnresolved(ctx context.Context, merged, first, second tree) error {
	trees := []tree{merged, first, second}
	for _, t := range trees {
		if err := t.load(ctx, c.Authored...); err != nil {
			return err
		}
	}
	for _, path := range c.Authored {
		var markers [3]int
		for i, t := range trees {
			f, err := t.get(path)
			if err != nil {
				return err
			}
			content, err := t.objects.content(f)
			if err != nil {
				return err
			}
			markers[i] = len(conflictMarker.FindAllIndex(content, -1))
		}
		if markers[0] > markers[1]+markers[2] {
			c.Unresolved = append(c.Unresolved, path)
		}
	}
	return nil
}
