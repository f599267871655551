package gitops

import (
	"bytes"
	"fmt"
	"slices"

	"wbbot/internal/gitops/textmerge"
)

// versions is one file in the three trees of a merge. Only the base may lack it.
type versions struct{ base, ours, theirs file }

func (v versions) needsContents() bool {
	return v.ours.id != v.theirs.id && v.ours.id != v.base.id && v.theirs.id != v.base.id
}

// merge returns the file that has both sides' changes, or a *ConflictError. For a conflict in a text it also returns
// a file, with our side of the conflict and all that did merge.
func (v versions) merge(path string, objects *objects, driver *attribute) (file, error) {
	mode, modesMerge := pickChanged(v.base.mode, v.ours.mode, v.theirs.mode)
	id, settled := pickChanged(v.base.id, v.ours.id, v.theirs.id)
	switch {
	case !sameType(v.ours.mode, v.theirs.mode):
		return file{}, conflict(path, "one side has changed it between file, link and submodule")
	case !modesMerge:
		return file{}, conflict(path, "it is executable on only one side")
	case settled:
		return file{mode, id}, nil
	case !v.ours.isRegular():
		return file{}, conflict(path, "the two sides point it to different places")
	case !v.base.isRegular():
		v.base = file{}
	}
	setting, err := driver.of(path)
	if err != nil {
		return file{}, err
	}
	contents := make([][]byte, 3)
	for i, f := range []file{v.base, v.ours, v.theirs} {
		if contents[i], err = objects.content(f); err != nil {
			return file{}, err
		}
	}
	if setting == "-merge" || setting == "merge=binary" || slices.ContainsFunc(contents, isBinary) {
		return file{}, conflict(path, "both sides changed this binary file")
	}
	text, line := textmerge.Merge(string(contents[0]), string(contents[1]), string(contents[2]))
	switch merged := (file{mode, objects.add([]byte(text))}); {
	case line == 0:
		return merged, nil
	case !v.base.exists():
		return merged, conflict(path, "both sides added it")
	default:
		return merged, conflict(path, fmt.Sprintf("both sides changed it at line %d", line))
	}
}

// pickChanged returns the value of the side that changed it. It fails if the sides changed it in different ways.
func pickChanged[T comparable](base, ours, theirs T) (value T, ok bool) {
	if ours == base {
		return theirs, true
	}
	return ours, theirs == base || theirs == ours
}

// isBinary is git's test.
func isBinary(content []byte) bool { return bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0 }
