package gitops

import (
	"context"
	"errors"
	"slices"
)

// build returns the parent's tree with the patches in it. They are merged if the commits that they were made on can
// be had. If one is gone, as it may be long after a force-push, only their hunks are left to go by.
func (a *applier) build(ctx context.Context, patches []*Patch) (tree, error) {
	for _, p := range patches {
		_, err := a.objects.checkout(ctx, p.base)
		if errors.Is(err, ErrUnknownCommit) && !slices.ContainsFunc(patches, func(p *Patch) bool { return p.takenFrom != "" }) {
			return a.applyChain(ctx, patches)
		} else if err != nil {
			return tree{}, err
		}
	}
	t := a.checkout()
	err := a.mergeAll(ctx, t, patches)
	// One patch that the parent holds merges into nothing. It conflicts if the parent also holds a later one that changed the same lines.
	for held := len(patches); isConflict(err) && held > 1; held-- {
		if holds, err := a.holds(ctx, patches[:held]); err != nil {
			return tree{}, err
		} else if holds {
			t = a.checkout()
			return t, a.mergeAll(ctx, t, patches[held:])
		}
	}
	return t, err
}

// mergeAll brings each patch into t, as git cherry-pick would.
func (a *applier) mergeAll(ctx context.Context, t tree, patches []*Patch) error {
	for _, p := range patches {
		base, err := a.objects.checkout(ctx, p.base)
		if err != nil {
			return err
		}
		if !t.root.edited && t.root.id == base.root.id {
			err = a.applyToBase(ctx, t, p)
		} else {
			result := base.unedited()
			if err = a.applyToBase(ctx, result, p); err == nil {
				err = merge(ctx, t, base, result)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// applyToBase applies a patch to the tree that it was made on.
func (a *applier) applyToBase(ctx context.Context, t tree, p *Patch) error {
	if p.takenFrom != "" {
		from, err := a.objects.checkout(ctx, p.takenFrom)
		if err != nil {
			return err
		}
		taken := map[string]file{}
		for _, path := range p.taken {
			if taken[path], err = from.get(path); err != nil {
				return err
			}
		}
		if err := t.set(taken); err != nil {
			return err
		}
	}
	if err := loadSources(ctx, t, p); err != nil {
		return err
	}
	return a.apply(t, p.changes)
}

// holds reports whether merging the sum of some patches would leave the parent as it is.
func (a *applier) holds(ctx context.Context, patches []*Patch) (bool, error) {
	base, err := a.objects.checkout(ctx, patches[0].base)
	if err != nil {
		return false, err
	}
	trial, sum, merged := *a, base.unedited(), a.checkout()
	if err = trial.mergeAll(ctx, sum, patches); err == nil {
		err = merge(ctx, merged, base, sum)
	}
	if isConflict(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	changed, err := compare(a.checkout(), merged)
	return len(changed) == 0, err
}
