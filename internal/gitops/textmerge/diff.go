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
type edit struct{ before, after span }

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
	before, after := text{from, make([]bool, len(from))}, text{to, make([]bool, len(to))}
	newAligner(before, after).align()
	slide(before, after)
	slide(after, before)
	for a, b := firstGroup(before), firstGroup(after); ; b.next() {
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
	before, after text
	steps         int
	// These index the part of the old text that is being aligned.
	count, first []int32 // by a line's number: how often it occurs, and where first
	next         []int32 // by position: where the same line occurs next, or -1
}

func newAligner(before, after text) *aligner {
	distinct := max(slices.Max(append([]int32{0}, before.lines...)), slices.Max(append([]int32{0}, after.lines...))) + 1
	return &aligner{before: before, after: after, count: make([]int32, distinct), first: make([]int32, distinct), next: make([]int32, len(before.lines))}
}

func (a *aligner) align() {
	pending := []edit{{span{0, len(a.before.lines)}, span{0, len(a.after.lines)}}}
	for len(pending) > 0 {
		part := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if shared, found := a.bestMatch(part); found {
			pending = append(pending,
				edit{span{shared.before.end, part.before.end}, span{shared.after.end, part.after.end}},
				edit{span{part.before.start, shared.before.start}, span{part.after.start, shared.after.start}})
		} else {
			a.markChanged(part)
		}
	}
}

// markChanged marks all of a part but the lines that its two sides begin and end with.
func (a *aligner) markChanged(part edit) {
	before, after := part.before, part.after
	for before.len() > 0 && after.len() > 0 && a.before.lines[before.start] == a.after.lines[after.start] {
		before.start, after.start = before.start+1, after.start+1
	}
	for before.len() > 0 && after.len() > 0 && a.before.lines[before.end-1] == a.after.lines[after.end-1] {
		before.end, after.end = before.end-1, after.end-1
	}
	a.before.mark(before)
	a.after.mark(after)
}

// bestMatch prefers a stretch with a rarer line, or a longer one. It finds none among lines that all repeat too often.
func (a *aligner) bestMatch(part edit) (best edit, found bool) {
	if part.before.len() == 0 || part.after.len() == 0 || a.steps > maxSteps {
		return best, false
	}
	a.index(part.before)
	defer a.forget(part.before)
	rarest := int32(maxRepeats + 1)
	for at := part.after.start; at < part.after.end && a.steps <= maxSteps; {
		line, resumeAt := a.after.lines[at], at+1
		if a.count[line] > 0 && a.count[line] <= rarest {
			for twin := a.first[line]; twin >= 0; {
				match, repeats := a.grow(part, int(twin), at)
				if repeats < rarest || match.before.len() > max(best.before.len(), 1) {
					best, rarest = match, repeats
				}
				resumeAt = max(resumeAt, match.after.end)
				for twin >= 0 && int(twin) < match.before.end {
					twin = a.next[twin]
				}
			}
		}
		at, a.steps = resumeAt, a.steps+1
	}
	return best, rarest <= maxRepeats
}

func (a *aligner) index(before span) {
	for at := before.end - 1; at >= before.start; at-- {
		line := a.before.lines[at]
		if a.next[at] = a.first[line]; a.count[line] == 0 {
			a.next[at] = -1
		}
		a.first[line] = int32(at)
		a.count[line]++
	}
	a.steps += before.len()
}

func (a *aligner) forget(before span) {
	for _, line := range a.before.lines[before.start:before.end] {
		a.count[line] = 0
	}
}

// grow extends a pair of equal lines in both directions. It also returns how often the rarest of the lines occurs.
func (a *aligner) grow(part edit, inBefore, inAfter int) (match edit, repeats int32) {
	before, after := span{inBefore, inBefore}, span{inAfter, inAfter}
	for before.start > part.before.start && after.start > part.after.start && a.before.lines[before.start-1] == a.after.lines[after.start-1] {
		before.start, after.start = before.start-1, after.start-1
	}
	for before.end < part.before.end && after.end < part.after.end && a.before.lines[before.end] == a.after.lines[after.end] {
		before.end, after.end = before.end+1, after.end+1
	}
	repeats = a.count[a.before.lines[inBefore]]
	for _, line := range a.before.lines[before.start:before.end] {
		repeats = min(repeats, a.count[line])
	}
	a.steps += before.len()
	return edit{before, after}, repeats
}
