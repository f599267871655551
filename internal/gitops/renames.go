package gitops

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

// renames holds the new path of each renamed file, by its old one.
type renames map[string]string

// unclearRename stands for the new path of a file that git may take as renamed, if it cannot be told to where.
const unclearRename = "\x00"

// Limits on the search for files that were renamed and also edited.
const (
	maxRenameFiles = 2000
	maxRenamePairs = 250_000
)

var emptyBlob = plumbing.ComputeHash(plumbing.BlobObject, nil)

// A renameSearch pairs the deleted files of one side with its added ones, in git's order:
// equal files, then much alike files of the same name, then the most alike.
type renameSearch struct {
	changed        differences
	found          renames
	deleted, added []string        // those that are not paired yet
	doubtful       map[string]bool // added files that git may or may not have paired already
}

// findRenames compares contents only for the deleted files that matter, as git does.
func findRenames(ctx context.Context, objects *objects, changed differences, matters func(deleted string) bool) (renames, error) {
	s := &renameSearch{changed: changed, found: renames{}, doubtful: map[string]bool{}}
	s.pairEqual()
	sources := slices.DeleteFunc(slices.Clone(s.deleted), func(name string) bool { return !matters(name) || !changed[name].before.isRegular() })
	switch {
	case len(sources) == 0 || len(s.added) == 0:
		return s.found, nil
	case len(s.added) > maxRenameFiles || len(sources)*len(s.added) > maxRenamePairs:
		for _, name := range sources {
			s.found[name] = unclearRename
		}
		return s.found, nil
	}
	candidates, err := s.score(ctx, objects, sources)
	s.pairAlike(candidates)
	return s.found, err
}

func (s *renameSearch) pairEqual() {
	type group struct{ deleted, added []string }
	groups := map[file]group{}
	for _, name := range s.changed.paths() {
		d := s.changed[name]
		key := cmp.Or(d.before, d.after)
		if key.isRegular() {
			key.mode = 0 // a rename may change the executable bit
		}
		switch g := groups[key]; {
		case key.id == emptyBlob:
		case d.isDeletion():
			groups[key] = group{append(g.deleted, name), g.added}
		case d.isAddition():
			groups[key] = group{g.deleted, append(g.added, name)}
		}
	}
	for _, g := range groups {
		s.pairGroup(g.deleted, g.added)
	}
}

// pairGroup pairs files that all have the same content. Among several, only their names can tell.
func (s *renameSearch) pairGroup(deleted, added []string) {
	deletedByName, addedByName := byBaseName(deleted), byBaseName(added)
	switch {
	case len(deleted) == 0 || len(added) == 0:
		s.deleted, s.added = append(s.deleted, deleted...), append(s.added, added...)
	case len(deleted) == 1 && len(added) == 1:
		s.found[deleted[0]] = added[0]
	case len(addedByName) == len(added) && !slices.ContainsFunc(added, func(name string) bool { return len(deletedByName[path.Base(name)]) != 1 }):
		for _, name := range deleted {
			if to := addedByName[path.Base(name)]; to != nil {
				s.found[name] = to[0]
			} else {
				s.deleted = append(s.deleted, name)
			}
		}
	default:
		for _, name := range deleted {
			s.found[name] = unclearRename
		}
		for _, name := range added {
			s.added, s.doubtful[name] = append(s.added, name), true
		}
	}
}

func byBaseName(paths []string) map[string][]string {
	grouped := map[string][]string{}
	for _, name := range paths {
		grouped[path.Base(name)] = append(grouped[path.Base(name)], name)
	}
	return grouped
}

// A candidate is a deleted and an added file that may be alike enough to be a rename.
type candidate struct {
	from, to string
	likeness
}

// keepsName reports whether git would try this pair before others that are more alike.
func (c candidate) keepsName() bool { return path.Base(c.from) == path.Base(c.to) && c.most >= 0.75 }

func (s *renameSearch) score(ctx context.Context, objects *objects, sources []string) (candidates []candidate, err error) {
	targets := slices.DeleteFunc(slices.Clone(s.added), func(name string) bool { return !s.changed[name].after.isRegular() })
	var files []file
	for _, name := range slices.Concat(sources, targets) {
		files = append(files, cmp.Or(s.changed[name].before, s.changed[name].after))
	}
	if err := objects.load(ctx, files...); err != nil {
		return nil, err
	}
	var originals []fingerprint
	for i, f := range files {
		content, err := objects.read(f.id)
		if err != nil {
			return nil, err
		}
		sum := newFingerprint(content)
		if i < len(sources) {
			originals = append(originals, sum)
			continue
		}
		for j, original := range originals {
			if alike := original.likeness(sum); alike.most >= 0.5 {
				candidates = append(candidates, candidate{sources[j], targets[i-len(sources)], alike})
			}
		}
	}
	return candidates, nil
}

// pairAlike takes a pair only if no rival for either of its files comes close.
func (s *renameSearch) pairAlike(candidates []candidate) {
	deletedByName, addedByName := byBaseName(s.deleted), byBaseName(s.added)
	rank := func(c candidate) float64 {
		if name := path.Base(c.from); c.keepsName() && c.least >= 0.75 && len(deletedByName[name]) == 1 && len(addedByName[name]) == 1 {
			return 1 + c.least
		}
		return c.least
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
	})
	for len(candidates) > 0 {
		best, unclear := candidates[0], candidates[0].least < 0.5 || s.doubtful[candidates[0].to]
		isRival := func(c candidate) bool { return c.from == best.from || c.to == best.to }
		for _, rival := range candidates[1:] {
			unclear = unclear || isRival(rival) && rank(best) <= 1 && (rival.most >= best.least || rival.keepsName())
		}
		if s.found[best.from] = best.to; unclear {
			for _, c := range candidates {
				if isRival(c) {
					s.found[c.from], s.doubtful[c.to] = unclearRename, true
				}
			}
		}
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return isRival(c) || s.found[c.from] != "" })
	}
}
