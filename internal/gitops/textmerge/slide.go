package textmerge

// A group is the changed lines between two unchanged ones, of which there may be none. Two aligned texts have
// the same unchanged lines, so the nth group of one faces the nth group of the other.
type group struct {
	text
	span
}

func firstGroup(t text) *group {
	g := &group{text: t}
	g.absorbBelow()
	return g
}

func (g *group) absorbBelow() {
	for g.end < len(g.lines) && g.changed[g.end] {
		g.end++
	}
}

func (g *group) absorbAbove() {
	for g.start > 0 && g.changed[g.start-1] {
		g.start--
	}
}

func (g *group) next() bool {
	if g.end == len(g.lines) {
		return false
	}
	g.span = span{g.end + 1, g.end + 1}
	g.absorbBelow()
	return true
}

func (g *group) previous() {
	g.span = span{g.start - 1, g.start - 1}
	g.absorbAbove()
}

// moveDown shifts the group by one line, if the text that remains is the same.
func (g *group) moveDown() bool {
	if g.end == len(g.lines) || g.lines[g.start] != g.lines[g.end] {
		return false
	}
	g.changed[g.start], g.changed[g.end] = false, true
	g.start++
	g.absorbBelow()
	return true
}

func (g *group) moveUp() bool {
	if g.start == 0 || g.lines[g.start-1] != g.lines[g.end-1] {
		return false
	}
	g.changed[g.start-1], g.changed[g.end-1] = true, false
	g.end--
	g.absorbAbove()
	return true
}

// slide joins the groups of a text that can be joined. It leaves each at the lowest place where it faces changes
// in the other text, or else as low as it goes.
func slide(t, other text) {
	for g, facing := firstGroup(t), firstGroup(other); ; facing.next() {
		metChanges := false
		for size := 0; size != g.len(); { // until it has stopped growing
			size = g.len()
			for g.moveUp() {
				facing.previous()
			}
			metChanges = facing.len() > 0
			for g.moveDown() {
				facing.next()
				metChanges = metChanges || facing.len() > 0
			}
		}
		for metChanges && facing.len() == 0 {
			g.moveUp()
			facing.previous()
		}
		if !g.next() {
			return
		}
	}
}
