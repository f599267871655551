package textmerge

import "slices"

const (
	// maxRepeats is how often a line may occur in a stretch and still be used to align it. It is git's number.
	maxRepeats = 64
	// maxSteps bounds one diff, which is quadratic at worst. What is left then counts as changed, and may conflict.
	maxSteps = 200_000_000
)

// A span is the lines from start up to, but not including, end.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

// An edit pairs a span of the old text with one of the new.
type edit struct{ old, new span }

// A text is numbered lines, each marked if the other text lacks it.
type text struct {
	lines   []int32
	changed []bool
}

func (t text) mark(s span) {
	for i := s.start; i < s.end; i++ {
		t.changed[i] = true
	}
}

// diff lists the edits that turn one text into another. At least one unchanged line lies between two edits.
func diff(from, to []int32) (edits []edit) {
	old, new := text{from, make([]bool, len(from))}, text{to, make([]bool, len(to))}
	newAligner(old, new).align()
	slide(old, new)
	slide(new, old)
	for a, b := firstGroup(old), firstGroup(new); ; b.next() {
		if a.len()+b.len() > 0 {
			edits = append(edits, edit{a.span, b.span})
		}
		if !a.next() {
			return edits
		}
	}
}

// An aligner runs the histogram diff. It finds the best stretch that two texts share, and goes on above and below it.
type aligner struct {
	old, new text
	steps    int
	// These index the part of the old text that is being aligned.
	count, first []int32 // by a line's number: how often it occurs, and where first
	next         []int32 // by position: where the same line occurs next, or -1
}

func newAligner(old, new text) *aligner {
	distinct := max(slices.Max(append([]int32{0}, old.lines...)), slices.Max(append([]int32{0}, new.lines...))) + 1
	return &aligner{old: old, new: new, count: make([]int32, distinct), first: make([]int32, distinct), next: make([]int32, len(old.lines))}
}

func (a *aligner) align() {
	pending := []edit{{span{0, len(a.old.lines)}, span{0, len(a.new.lines)}}}
	for len(pending) > 0 {
		part := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if shared, found := a.bestMatch(part); found {
			pending = append(pending,
				edit{span{shared.old.end, part.old.end}, span{shared.new.end, part.new.end}},
				edit{span{part.old.start, shared.old.start}, span{part.new.start, shared.new.start}})
		} else {
			a.markChanged(part)
		}
	}
}

// markChanged marks all of a part but the lines that its two sides begin and end with.
func (a *aligner) markChanged(part edit) {
	old, new := part.old, part.new
	for old.len() > 0 && new.len() > 0 && a.old.lines[old.start] == a.new.lines[new.start] {
		old.start, new.start = old.start+1, new.start+1
	}
	for old.len() > 0 && new.len() > 0 && a.old.lines[old.end-1] == a.new.lines[new.end-1] {
		old.end, new.end = old.end-1, new.end-1
	}
	a.old.mark(old)
	a.new.mark(new)
}

// bestMatch prefers a stretch with a rarer line, or a longer one. It finds none among lines that all repeat too often.
func (a *aligner) bestMatch(part edit) (best edit, found bool) {
	if part.old.len() == 0 || part.new.len() == 0 || a.steps > maxSteps {
		return best, false
	}
	a.index(part.old)
	defer a.forget(part.old)
	rarest := int32(maxRepeats + 1)
	for at := part.new.start; at < part.new.end && a.steps <= maxSteps; {
		line, resumeAt := a.new.lines[at], at+1
		if a.count[line] > 0 && a.count[line] <= rarest {
			for twin := a.first[line]; twin >= 0; {
				match, repeats := a.grow(part, int(twin), at)
				if repeats < rarest || match.old.len() > max(best.old.len(), 1) {
					best, rarest = match, repeats
				}
				resumeAt = max(resumeAt, match.new.end)
				for twin >= 0 && int(twin) < match.old.end {
					twin = a.next[twin]
				}
			}
		}
		at, a.steps = resumeAt, a.steps+1
	}
	return best, rarest <= maxRepeats
}

func (a *aligner) index(old span) {
	for at := old.end - 1; at >= old.start; at-- {
		line := a.old.lines[at]
		if a.next[at] = a.first[line]; a.count[line] == 0 {
			a.next[at] = -1
		}
		a.first[line] = int32(at)
		a.count[line]++
	}
	a.steps += old.len()
}

func (a *aligner) forget(old span) {
	for _, line := range a.old.lines[old.start:old.end] {
		a.count[line] = 0
	}
}

// grow extends a pair of equal lines in both directions. It also returns how often the rarest of the lines occurs.
func (a *aligner) grow(part edit, inOld, inNew int) (match edit, repeats int32) {
	old, new := span{inOld, inOld}, span{inNew, inNew}
	for old.start > part.old.start && new.start > part.new.start && a.old.lines[old.start-1] == a.new.lines[new.start-1] {
		old.start, new.start = old.start-1, new.start-1
	}
	for old.end < part.old.end && new.end < part.new.end && a.old.lines[old.end] == a.new.lines[new.end] {
		old.end, new.end = old.end+1, new.end+1
	}
	repeats = a.count[a.old.lines[inOld]]
	for _, line := range a.old.lines[old.start:old.end] {
		repeats = min(repeats, a.count[line])
	}
	a.steps += old.len()
	return edit{old, new}, repeats
}
