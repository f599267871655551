package gitops

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

const (
	// maxFileBytes is the largest file that GitHub takes.
	maxFileBytes = 100 << 20
	// maxWrittenBytes bounds all the files of a draft, since a small patch can inflate or copy without end.
	maxWrittenBytes = 256 << 20
	// maxComparisons bounds the search for moved hunks, which is quadratic among lines that are all alike.
	maxComparisons = 200_000_000
)

// transform gives the file that a change makes of its source: none, for a deletion.
func (a *applier) transform(c change, source file) (file, error) {
	mode := cmp.Or(c.to.mode, source.mode, filemode.Regular)
	switch {
	case c.from.exists() && !source.exists():
		return file{}, conflict(c.from.path, "it does not exist")
	case c.from.exists() && !sameType(source.mode, cmp.Or(c.from.mode, mode)):
		return file{}, conflict(c.from.path, "it has changed between file, link and submodule")
	case mode == filemode.Symlink && fold(path.Base(c.to.path)) == ".gitmodules":
		return file{}, &InvalidPatchError{c.to.path, "it may not be a link"}
	case c.from.exists() && c.to.exists() && !c.editsContent():
		return file{mode, source.id}, nil
	}
	content, err := a.edit(c, source)
	switch {
	case err != nil:
		return file{}, err
	case !c.to.exists() && len(content) > 0:
		return file{}, conflict(c.from.path, "it holds more than the patch deletes")
	case !c.to.exists():
		return file{}, nil
	case mode == filemode.Submodule:
		return submoduleFile(c.to.path, content)
	}
	if a.room -= len(content); a.room < 0 || len(content) > maxFileBytes {
		return file{}, &InvalidPatchError{c.to.path, fmt.Sprintf(
			"a file may have %d MiB, and all changed files together %d MiB", maxFileBytes>>20, maxWrittenBytes>>20)}
	}
	result := file{mode, a.objects.add(content)}
	if c.predictsResult(source) && !c.to.is(result.id) {
		return file{}, &InvalidPatchError{c.to.path, "the result is not the file that the patch names; the patch was altered or cut short"}
	}
	return result, nil
}

// predictsResult reports whether the index line holds for this source.
func (c change) predictsResult(source file) bool {
	return c.to.idPrefix != "" && (!c.from.exists() || c.from.is(source.id)) &&
		!slices.ContainsFunc(c.hunks, func(h hunk) bool { return h.addsRedaction })
}

func (a *applier) edit(c change, source file) ([]byte, error) {
	content, err := a.objects.content(source)
	if err != nil {
		return nil, err
	}
	if c.binary != nil {
		return editBinary(c, source, content)
	}
	lines := newImage(content, &a.comparisons)
	for _, h := range c.hunks {
		at, found := lines.find(h)
		switch {
		case found:
			lines.replace(at, h)
		case a.comparisons <= 0:
			return nil, &InvalidPatchError{c.path(), "its lines are too much alike to search for moved hunks"}
		default:
			return nil, hunkConflict(cmp.Or(c.from.path, c.to.path), h, content)
		}
	}
	return lines.bytes(), nil
}

func hunkConflict(path string, h hunk, content []byte) error {
	if slices.ContainsFunc(h.old, func(line string) bool { return isRedacted(line) && !bytes.Contains(content, []byte(line)) }) {
		reason := fmt.Sprintf("the hunk at line %d looks for a line in which a secret was replaced by %s", h.oldStart, redaction)
		return &ConflictError{[]Conflict{{Path: path, Reason: reason, Redacted: true}}}
	}
	return conflict(path, fmt.Sprintf("the lines of the hunk at line %d have changed", h.oldStart))
}

func editBinary(c change, source file, content []byte) ([]byte, error) {
	if source.exists() && !c.from.is(source.id) {
		return nil, conflict(c.from.path, "the binary file has changed")
	}
	var result bytes.Buffer
	binary := gitdiff.NewBinaryApplier(&result, bytes.NewReader(content), gitdiff.WithMaxBinaryFragmentBytes(maxFileBytes))
	if err := binary.ApplyFragment(c.binary); err != nil {
		return nil, &InvalidPatchError{c.path(), err.Error()}
	}
	return result.Bytes(), nil
}

// A patch shows a submodule as a file of one line.
const submodulePrefix = "Subproject commit "

var submoduleLine = regexp.MustCompile(`^` + submodulePrefix + `([0-9a-f]{40})(-dirty)?\n$`)

func submoduleFile(path string, content []byte) (file, error) {
	match := submoduleLine.FindSubmatch(content)
	if match == nil {
		return file{}, &InvalidPatchError{path, "the submodule names no commit"}
	}
	return file{filemode.Submodule, plumbing.NewHash(string(match[1]))}, nil
}
