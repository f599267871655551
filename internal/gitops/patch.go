package gitops

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// MaxPatchBytes is the size above which a patch is refused unread.
const MaxPatchBytes = 64 << 20

// Op is what a patch does to a file.
type Op string

// The operations. A change of type, such as from file to link, is a Modify.
const (
	Add    Op = "add"
	Modify Op = "modify"
	Delete Op = "delete"
	Rename Op = "rename"
	Copy   Op = "copy"
)

// FileChange sums up what a patch does to one file.
type FileChange struct {
	Path    string `json:"path"`
	OldPath string `json:"old_path,omitempty"` // of a Rename or Copy
	Op      Op     `json:"op"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Binary  bool   `json:"binary,omitempty"`
	// AddsRedaction is set when an added line holds "[redacted]".
	AddsRedaction bool `json:"adds_redaction,omitempty"`
}

// Patch is a parsed git diff whose paths and modes are fit for a tree. It never changes. The zero Patch changes nothing.
type Patch struct {
	changes []change
	tooLong []string // paths that were left out
	base    string   // the commit that it was made on, if that is known
	// Before the changes are made, the paths in taken become as the commit takenFrom has them.
	takenFrom string
	taken     []string
}

// MadeOn returns the patch with the commit that it was made on. On any other parent it is then merged, as git would
// merge a commit of it.
func (p Patch) MadeOn(base string) *Patch {
	p.base = base
	return &p
}

// TooLong lists the paths whose changes were left out, since no system could check them out.
func (p Patch) TooLong() []string { return slices.Clone(p.tooLong) }

// ParsePatch reads the output of `git diff --binary`. Every error is an *InvalidPatchError.
func ParsePatch(data []byte) (*Patch, error) {
	if len(data) > MaxPatchBytes {
		return nil, &InvalidPatchError{Reason: fmt.Sprintf("it is larger than %d MiB", MaxPatchBytes>>20)}
	}
	lines := &patchReader{rest: string(data)}
	files, _, err := gitdiff.Parse(lines)
	switch {
	case err != nil:
		return nil, &InvalidPatchError{Reason: strings.TrimPrefix(err.Error(), "gitdiff: ")}
	case len(files) == 0:
		return nil, &InvalidPatchError{Reason: "it holds no changes in the format of git diff"}
	case len(files) != lines.headers:
		return nil, &InvalidPatchError{Reason: `a file lacks its "diff --git" line`}
	}
	p := &Patch{changes: make([]change, 0, len(files))}
	for _, file := range files {
		if name := cmp.Or(file.NewName, file.OldName); len(name) > maxPathBytes {
			p.tooLong = append(p.tooLong, name)
			continue
		}
		c, err := newChange(file)
		if err != nil {
			return nil, err
		}
		p.changes = append(p.changes, c)
	}
	if err := p.checkOverlaps(); err != nil {
		return nil, err
	}
	return p, nil
}

// ParseMerge reads a merge of commit in two parts: the paths that are as that commit has them, each ended by a NUL, and
// a patch for the rest. Either may be empty. The result needs [Patch.MadeOn].
func ParseMerge(commit string, taken, rest []byte) (p *Patch, err error) {
	if p = (&Patch{}); len(rest) > 0 {
		if p, err = ParsePatch(rest); err != nil {
			return nil, err
		}
	}
	p.takenFrom, p.taken = commit, strings.FieldsFunc(string(taken), func(r rune) bool { return r == 0 })
	return p, nil
}

// AddsRedaction lists the files to which the patch adds "[redacted]".
func (p Patch) AddsRedaction() (paths []string) {
	for _, file := range p.Files() {
		if file.AddsRedaction {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// AddsConflictMarkers lists the files to which the patch adds a line that starts a conflict.
func (p Patch) AddsConflictMarkers() (paths []string) {
	for _, c := range p.changes {
		if slices.ContainsFunc(c.hunks, func(h hunk) bool { return h.addsMarker }) {
			paths = append(paths, c.path())
		}
	}
	return paths
}

// Files lists the changed files in the patch's order.
func (p Patch) Files() []FileChange {
	var files []FileChange
	for _, c := range p.changes {
		file := c.summary()
		// Git writes a change of type as a deletion followed by an addition.
		if last := len(files) - 1; file.Op == Add && last >= 0 && files[last].Op == Delete && files[last].Path == file.Path {
			file.Op, file.Removed, file.Binary = Modify, files[last].Removed, file.Binary || files[last].Binary
			files = files[:last]
		}
		files = append(files, file)
	}
	return files
}

// checkOverlaps refuses changes that contradict each other.
func (p Patch) checkOverlaps() error {
	consumed, written := map[string]bool{}, map[string]bool{}
	for _, c := range p.changes {
		if c.consumesSource() && consumed[c.from.path] || written[c.to.path] {
			return &InvalidPatchError{c.path(), "it is changed twice"}
		}
		if c.consumesSource() {
			consumed[c.from.path] = true
		}
		if c.to.exists() {
			written[c.to.path] = true
		}
	}
	for _, c := range p.changes {
		for folder := path.Dir(c.to.path); folder != "."; folder = path.Dir(folder) {
			if written[folder] {
				return &InvalidPatchError{c.to.path, fmt.Sprintf("the patch also makes %q, which is no folder", folder)}
			}
		}
	}
	return nil
}

// patchReader hands gitdiff its lines without copying them, and counts git's file headers.
type patchReader struct {
	io.Reader // unused: gitdiff prefers ReadString
	rest      string
	headers   int
	inHeader  bool
}

func (r *patchReader) ReadString(delimiter byte) (line string, err error) {
	if end := strings.IndexByte(r.rest, delimiter); end >= 0 {
		line, r.rest = r.rest[:end+1], r.rest[end+1:]
	} else {
		line, r.rest, err = r.rest, "", io.EOF
	}
	switch {
	case strings.HasPrefix(line, "diff --git "):
		r.headers++
		r.inHeader = true
	case strings.HasPrefix(line, "@@ -"):
		r.inHeader = false
	}
	if r.inHeader {
		// gitdiff misses the closing quote of a name that ends in a backslash.
		line = strings.ReplaceAll(line, `\\`, `\134`)
	}
	return line, err
}
