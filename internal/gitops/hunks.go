package gitops

import (
	"bytes"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// A hunk replaces a run of lines, context included, with another.
type hunk struct {
	old, new           []string
	oldStart, newStart int // counted from 1
	added, removed     int
	atEnd              bool // no context follows its last change
	addsRedaction      bool
	addsMarker         bool // of a conflict
}

func newHunk(f *gitdiff.TextFragment) hunk {
	h := hunk{
		old: make([]string, 0, f.OldLines), new: make([]string, 0, f.NewLines),
		oldStart: int(f.OldPosition), newStart: int(f.NewPosition),
		added: int(f.LinesAdded), removed: int(f.LinesDeleted), atEnd: f.TrailingContext == 0,
	}
	for _, line := range f.Lines {
		if line.Old() {
			h.old = append(h.old, line.Line)
		}
		if line.New() {
			h.new = append(h.new, line.Line)
		}
		h.addsRedaction = h.addsRedaction || line.Op == gitdiff.OpAdd && isRedacted(line.Line)
		h.addsMarker = h.addsMarker || line.Op == gitdiff.OpAdd && strings.HasPrefix(line.Line, "<<<<<<< ")
	}
	return h
}

func isRedacted(line string) bool { return strings.Contains(line, redaction) }

func (h hunk) reversed() hunk {
	h.old, h.new = h.new, h.old
	h.oldStart, h.newStart = h.newStart, h.oldStart
	return h
}

// An image is a file's lines while hunks are applied to it. It is split at the last
// edit, so that hunks in their usual order cost no more than one pass over the file.
type image struct {
	head, tail []string // tail is in reverse order
	// comparisons counts down the lines that searches may still compare.
	comparisons *int
	// written parallels head and tail, and marks the lines that came from a hunk.
	headWritten, tailWritten []bool
}

func newImage(content []byte, comparisons *int) *image {
	lines := make([]string, 0, bytes.Count(content, []byte("\n"))+1)
	lines = slices.AppendSeq(lines, strings.Lines(string(content)))
	slices.Reverse(lines)
	return &image{tail: lines, tailWritten: make([]bool, len(lines)), comparisons: comparisons}
}

func (m *image) len() int { return len(m.head) + len(m.tail) }

func (m *image) line(i int) (text string, written bool) {
	if i < len(m.head) {
		return m.head[i], m.headWritten[i]
	}
	i = m.len() - 1 - i
	return m.tail[i], m.tailWritten[i]
}

// holds reports whether the file has these lines at a position. As in git, lines that an earlier hunk wrote do not
// match.
func (m *image) holds(lines []string, at int) bool {
	if at < 0 || at+len(lines) > m.len() {
		return false
	}
	for i, want := range lines {
		*m.comparisons--
		if text, written := m.line(at + i); written || text != want {
			return false
		}
	}
	return true
}

// find follows git apply: a hunk from the file's start or end must stay there, and any other
// takes the match nearest to where it was, the later one of two that are equally near.
func (m *image) find(h hunk) (at int, found bool) {
	last := m.len() - len(h.old)
	switch {
	case h.oldStart <= 1:
		return 0, (!h.atEnd || last == 0) && m.holds(h.old, 0)
	case h.atEnd:
		return last, m.holds(h.old, last)
	}
	start := min(max(h.newStart-1, 0), m.len())
	for distance := 0; distance <= max(start, last-start) && *m.comparisons > 0; distance++ {
		if m.holds(h.old, start+distance) {
			return start + distance, true
		}
		if distance > 0 && m.holds(h.old, start-distance) {
			return start - distance, true
		}
	}
	return 0, false
}

func (m *image) replace(at int, h hunk) {
	shift(&m.head, &m.tail, at)
	shift(&m.headWritten, &m.tailWritten, at)
	kept := len(m.tail) - len(h.old)
	m.tail, m.tailWritten = m.tail[:kept], m.tailWritten[:kept]
	m.head = append(m.head, h.new...)
	for range h.new {
		m.headWritten = append(m.headWritten, true)
	}
}

// shift moves items between a head and its reversed tail until the head has n.
func shift[T any](head, tail *[]T, n int) {
	from, to, count := tail, head, n-len(*head)
	if count < 0 {
		from, to, count = head, tail, -count
	}
	kept := len(*from) - count
	slices.Reverse((*from)[kept:])
	*to, *from = append(*to, (*from)[kept:]...), (*from)[:kept]
}

func (m *image) bytes() []byte {
	shift(&m.head, &m.tail, m.len())
	return []byte(strings.Join(m.head, ""))
}
