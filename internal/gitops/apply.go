package gitops

import (
	"context"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

// An applier tries patches on the tree of one commit.
type applier struct {
	objects *objects
	parent  plumbing.Hash // its tree
	// What is left of the limits on a draft.
	room, comparisons int
}

func newApplier(parent tree) *applier {
	return &applier{objects: parent.objects, parent: parent.root.id, room: maxWrittenBytes, comparisons: maxComparisons}
}

func (a *applier) checkout() tree { return tree{newFolder(a.parent), a.objects} }

// applyChain applies the patches that the parent does not hold yet, and places their hunks as git apply does.
func (a *applier) applyChain(ctx context.Context, patches []*Patch) (tree, error) {
	if err := loadSources(ctx, a.checkout(), patches...); err != nil {
		return tree{}, err
	}
	// Some patches, such as a pure insertion, apply cleanly twice. So first skip those whose resulting blob IDs the
	// parent already has.
	t, err := a.applyAll(patches[a.countHeld(patches, true):])
	if isConflict(err) {
		if held := a.countHeld(patches, false); held > 0 {
			return a.applyAll(patches[held:])
		}
	}
	return t, err
}

// loadSources fetches the files of a tree that patches touch, and the attributes of those, in one request.
func loadSources(ctx context.Context, t tree, patches ...*Patch) error {
	var paths []string
	for _, p := range patches {
		for _, c := range p.changes {
			if paths = append(paths, c.path()); c.op == Rename || c.op == Copy {
				paths = append(paths, c.from.path)
			}
		}
	}
	return t.load(ctx, slices.Concat(paths, attributeFiles(paths...))...)
}

func (a *applier) applyAll(patches []*Patch) (tree, error) {
	t := a.checkout()
	for _, p := range patches {
		if err := a.apply(t, p.changes); err != nil {
			return t, err
		}
	}
	return t, nil
}

// apply reads every source, then removes, then adds, so that the order of the changes does not matter.
func (a *applier) apply(t tree, changes []change) error {
	var all ConflictError
	sources, results := make([]file, len(changes)), make([]file, len(changes))
	for i, c := range changes {
		var err error
		if sources[i], err = t.get(c.from.path); err != nil {
			return err
		}
		if results[i], err = a.transform(c, sources[i]); all.collect(err) != nil {
			return err
		}
	}
	for i, c := range changes {
		if c.consumesSource() && sources[i].exists() {
			if err := t.remove(c.from.path); err != nil {
				return err
			}
		}
	}
	for i, c := range changes {
		if results[i].exists() {
			if err := all.collect(t.add(c.to.path, results[i])); err != nil {
				return err
			}
		}
	}
	return all.orNil()
}

// countHeld returns how many leading patches the parent already contains, which it tests by reverting them. If exact,
// each file must also have the blob ID that its patch produces.
func (a *applier) countHeld(patches []*Patch, exact bool) int {
	for n := len(patches); n > 0; n-- {
		trial, t, held := *a, a.checkout(), true
		for _, p := range slices.Backward(patches[:n]) {
			held = held && holdsResults(t, p, exact) && trial.undo(t, p)
		}
		if held {
			return n
		}
	}
	return 0
}

// holdsResults is a cheap check by IDs alone, which reads no file's content.
func holdsResults(t tree, p *Patch, exact bool) bool {
	return !slices.ContainsFunc(p.changes, func(c change) bool {
		if !c.to.exists() {
			return false
		}
		found, err := t.get(c.to.path)
		return err != nil || !found.exists() || c.to.mode != 0 && found.mode != c.to.mode ||
			exact && c.editsContent() && !c.to.is(found.id)
	})
}

func (a *applier) undo(t tree, p *Patch) bool {
	var backward []change
	copies := map[string]file{} // those that equal their source, by its path
	for _, c := range p.changes {
		back := c.reversed()
		if c.binary != nil && back.binary == nil {
			return false
		}
		if c.op != Copy {
			backward = append(backward, back)
			continue
		}
		made, _ := t.get(c.to.path) // holdsResults has found it
		if _, err := a.transform(back, made); err != nil || t.remove(c.to.path) != nil {
			return false
		}
		if !c.editsContent() {
			copies[c.from.path] = made
		}
	}
	if a.apply(t, backward) != nil {
		return false
	}
	for path, made := range copies {
		if source, _ := t.get(path); source.id != made.id {
			return false
		}
	}
	return true
}
