package gitops

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// merge brings into ours what theirs changed since base, as git merge does. A *ConflictError names the paths that do not
// merge, and the others have then been merged. Where git's choice cannot be foreseen, that is a conflict too.
func merge(ctx context.Context, ours, base, theirs tree) error {
	m := &treeMerge{ours: &mergeSide{tree: ours}, theirs: &mergeSide{tree: theirs}, results: map[string]file{}, contested: map[string]versions{}}
	for _, s := range []*mergeSide{m.ours, m.theirs} {
		var err error
		if s.changed, err = compare(base, s.tree); err != nil {
			return err
		}
	}
	if err := m.findRenames(ctx, m.ours, m.theirs); err != nil {
		return err
	}
	if err := m.findRenames(ctx, m.theirs, m.ours); err != nil {
		return err
	}
	m.pairFiles()
	if err := m.mergeContested(ctx); err != nil {
		return err
	}
	if err := m.conflicts.collect(ours.set(m.results)); err != nil {
		return err
	}
	slices.SortStableFunc(m.conflicts.Files, func(a, b Conflict) int { return strings.Compare(a.Path, b.Path) })
	m.conflicts.Files = slices.CompactFunc(m.conflicts.Files, func(a, b Conflict) bool { return a.Path == b.Path })
	return m.conflicts.orNil()
}

type treeMerge struct {
	ours, theirs *mergeSide

	results   map[string]file     // what to set in ours
	contested map[string]versions // the files that both sides changed, by the path that they end at
	conflicts ConflictError
}

type mergeSide struct {
	tree
	changed differences
	renames renames
}

func (m *treeMerge) conflict(path, reason string) {
	m.conflicts.Files = append(m.conflicts.Files, Conflict{Path: path, Reason: reason})
}

// findRenames looks for the renames of one side that matter to the other: of a file that the other changed, and out of
// a folder that the other added to. Git asks a person where such an added file belongs.
func (m *treeMerge) findRenames(ctx context.Context, s, other *mergeSide) error {
	strandedIn := map[string][]string{} // the other side's new files, by the folder that this side removed
	for name, d := range other.changed {
		if !d.isAddition() || !strings.Contains(name, "/") {
			continue
		}
		if kept, err := s.hasFolder(path.Dir(name)); err != nil {
			return err
		} else if !kept {
			strandedIn[path.Dir(name)] = append(strandedIn[path.Dir(name)], name)
		}
	}
	strandedBy := func(deleted string) (folders []string) {
		for folder := path.Dir(deleted); folder != "."; folder = path.Dir(folder) {
			if strandedIn[folder] != nil {
				folders = append(folders, folder)
			}
		}
		return folders
	}
	var err error
	s.renames, err = findRenames(ctx, s.objects, s.changed, func(deleted string) bool {
		_, changed := other.changed[deleted]
		return changed || len(strandedBy(deleted)) > 0
	})
	for from := range s.renames {
		for _, folder := range strandedBy(from) {
			for _, name := range strandedIn[folder] {
				m.conflict(name, "one side added it, and the other moved its folder")
			}
			delete(strandedIn, folder)
		}
	}
	return err
}

func (t tree) hasFolder(name string) (bool, error) {
	names := strings.Split(name, "/")
	trail, err := t.walk(names)
	return len(trail) > len(names) && trail[len(names)].mode == filemode.Dir, err
}

// pairFiles takes what only their side changed, and lines up the versions of each file that both changed.
func (m *treeMerge) pairFiles() {
	var deleted []string
	for name, theirs := range m.theirs.changed {
		switch ours, both := m.ours.changed[name]; {
		case !both:
			m.results[name] = theirs.after
		case ours.isDeletion() || theirs.isDeletion():
			deleted = append(deleted, name)
		default:
			m.contested[name] = versions{theirs.before, ours.after, theirs.after}
		}
	}
	for _, name := range deleted {
		m.followDeleted(name)
	}
}

// followDeleted handles a path that both sides changed, and at least one deleted or renamed.
func (m *treeMerge) followDeleted(name string) {
	ourPath, theirPath := m.ours.whereIs(name), m.theirs.whereIs(name)
	end := ourPath
	if ourPath == name {
		end = theirPath
	}
	_, weHaveEnd := m.ours.changed[end]
	_, theyHaveEnd := m.theirs.changed[end]
	switch {
	case ourPath == "" && theirPath == "":
	case ourPath == unclearRename || theirPath == unclearRename:
		m.conflict(name, "both sides changed it, and it is unclear where it has moved")
	case ourPath == "" || theirPath == "":
		m.conflict(name, "one side deleted it, and the other changed or moved it")
	case ourPath != theirPath && ourPath != name && theirPath != name:
		m.conflict(name, "the two sides moved it to different paths")
	case ourPath != theirPath && weHaveEnd && theyHaveEnd:
		m.conflict(end, "one side moved a file here, and the other added one")
	default:
		delete(m.results, end)
		m.results[name] = file{}
		m.contested[end] = versions{m.ours.changed[name].before, m.ours.changed[ourPath].after, m.theirs.changed[theirPath].after}
	}
}

// whereIs returns the path that a file of the base has on this side, or "" if it is gone.
func (s *mergeSide) whereIs(name string) string {
	if s.changed[name].isDeletion() {
		return s.renames[name]
	}
	return name
}

func (m *treeMerge) mergeContested(ctx context.Context) error {
	paths := slices.Sorted(maps.Keys(m.contested))
	var needed []file
	for _, v := range m.contested {
		if v.needsContents() {
			needed = append(needed, v.base, v.ours, v.theirs)
		}
	}
	if err := m.ours.objects.load(ctx, needed...); err != nil {
		return err
	}
	if err := m.ours.load(ctx, attributeFiles(paths...)...); err != nil {
		return err
	}
	driver := newAttribute(m.ours.tree, "merge")
	for _, name := range paths {
		merged, err := m.contested[name].merge(name, m.ours.objects, driver)
		if err := m.conflicts.collect(err); err != nil {
			return err
		} else if merged.exists() {
			m.results[name] = merged
		}
	}
	return nil
}
