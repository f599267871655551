// Package textmerge merges two edits of a text line by line, with the result that `git merge` gives.
//
// Among repeated lines there are many ways to describe one edit, and a merge depends on which is chosen. So this
// package chooses as git does: it uses the histogram diff, and then slides each change as far down as it goes. The
// Go libraries for diff3 use other diffs.
package textmerge

import (
	"cmp"
	"slices"
	"strings"
)

// Merge combines what ours and theirs changed in base. Where their changes overlap or touch and are not the same, the
// result has ours. conflictLine is the first such place in base, counted from 1, or 0 if there is none.
func Merge(base, ours, theirs string) (merged string, conflictLine int) {
	var all lineTable
	original := all.number(base)
	a, b := newSide(original, all.number(ours)), newSide(original, all.number(theirs))

	var result []int32
	done := 0 // the lines of base that result covers
	for len(a.edits)+len(b.edits) > 0 {
		start := min(a.nextStart(), b.nextStart())
		fromA, fromB := start+a.shift, start+b.shift
		end, inA, inB := start, false, false
		for more := true; more; {
			tookA, tookB := a.takeTouching(&end), b.takeTouching(&end)
			inA, inB, more = inA || tookA, inB || tookB, tookA || tookB
		}
		linesA, linesB := a.lines[fromA:end+a.shift], b.lines[fromB:end+b.shift]
		switch {
		case inA && inB && !slices.Equal(linesA, linesB):
			conflictLine = cmp.Or(conflictLine, start+1)
		case inB:
			linesA = linesB
		}
		result, done = append(append(result, original[done:start]...), linesA...), end
	}
	return all.join(append(result, original[done:]...)), conflictLine
}

// A side is one edited text, while its edits are used up from the top.
type side struct {
	lines []int32
	edits []edit
	shift int // how many lines the used edits have added
	size  int // of the base
}

func newSide(base, lines []int32) *side {
	return &side{lines: lines, edits: diff(base, lines), size: len(base)}
}

func (s *side) nextStart() int {
	if len(s.edits) == 0 {
		return s.size
	}
	return s.edits[0].before.start
}

// takeTouching uses the next edit if it starts at or before end, and moves end past it.
func (s *side) takeTouching(end *int) bool {
	if len(s.edits) == 0 || s.edits[0].before.start > *end {
		return false
	}
	next := s.edits[0]
	s.edits, s.shift, *end = s.edits[1:], next.after.end-next.before.end, max(*end, next.before.end)
	return true
}

// A lineTable gives each distinct line a number, which is quicker to compare.
type lineTable struct {
	numbers map[string]int32
	lines   []string
}

func (t *lineTable) number(text string) []int32 {
	count := strings.Count(text, "\n") + 1
	if t.numbers == nil {
		t.numbers = make(map[string]int32, count)
	}
	numbered := make([]int32, 0, count)
	for line := range strings.Lines(text) {
		n, known := t.numbers[line]
		if !known {
			n = int32(len(t.lines))
			t.numbers[line], t.lines = n, append(t.lines, line)
		}
		numbered = append(numbered, n)
	}
	return numbered
}

func (t *lineTable) join(numbered []int32) string {
	var text strings.Builder
	for _, n := range numbered {
		text.WriteString(t.lines[n])
	}
	return text.String()
}
