// Package timeline turns the record of a run into the entries that its web page shows.
//
// There are two records. The transcript has commands' output, and only the embedded engine keeps one. Events have no
// output, and every platform has them. Either is read a [Page] at a time, and an open page asks again for what is new.
package timeline

import (
	"slices"
	"strings"
)

// Kind says how an [Entry] is shown.
type Kind string

// The kinds of entry.
const (
	Note    Kind = "note"
	Message Kind = "message" // the agent's, in Markdown
	Command Kind = "command" // or another use of a tool
	Asked   Kind = "asked"
	Reply   Kind = "reply" // a person's answer or message
	Warning Kind = "warning"
	Good    Kind = "good"
	Bad     Kind = "bad"
)

// Entry is one thing that happened. All its text is untrusted.
type Entry struct {
	Start int64  // its place in the record, which identifies it
	Clock string // 15:04:05, in UTC
	Kind  Kind
	Title string
	Text  string // of a command, the command itself

	// Of a command.
	Output, Result string
	Failed         bool
	Open           bool // it has not ended; of a request, that it has no answer

	last int64 // the place of the last item that it needs
}

// foldedBytes is the length from which an entry's text is folded.
const foldedBytes = 400

// Folded reports whether the entry's text is too long, or of too little interest, to show unasked.
func (e Entry) Folded() bool {
	switch e.Kind {
	case Note:
		return e.Text != ""
	case Message:
		return len(e.Text) > 10*foldedBytes
	case Asked:
		return false
	default:
		return len(e.Text) > foldedBytes || strings.Count(e.Text, "\n") > 4
	}
}

// Page is a stretch of a record.
type Page struct {
	Entries []Entry
	// Next is the place to read from for what follows. That gives again each entry that may still change.
	Next int64
	More bool // the record already goes on
}

// builder gathers entries, and remembers those that a later item will complete.
type builder struct {
	entries []Entry
	open    map[string]int // their indexes, by the name that the later item has for them
}

func (b *builder) add(e Entry) {
	e.last = e.Start
	b.entries = append(b.entries, e)
}

func (b *builder) begin(name string, e Entry) {
	if b.open == nil {
		b.open = map[string]int{}
	}
	b.open[name] = len(b.entries)
	b.add(e)
}

// end returns the entry that the item at a place completes, or nil if that began on an earlier page.
func (b *builder) end(name string, place int64) *Entry {
	i, found := b.open[name]
	if !found {
		return nil
	}
	delete(b.open, name)
	b.entries[i].Open, b.entries[i].last = false, place
	return &b.entries[i]
}

func (b *builder) latest() *Entry {
	if len(b.entries) == 0 {
		return nil
	}
	return &b.entries[len(b.entries)-1]
}

// page ends at a place. Where the record goes on, the next page must make progress: an end that is still to come will
// be an entry of its own, and only a message that the page has cut short is read again.
func (b *builder) page(end int64, more bool) Page {
	p := Page{Entries: b.entries, Next: end, More: more}
	if last := b.latest(); last != nil && last.Kind == Message {
		p.Next = last.Start
	}
	for _, e := range slices.Backward(b.entries) {
		if e.Open && !more || e.last >= p.Next {
			p.Next = e.Start
		}
	}
	if more && (len(b.entries) < 2 || p.Next != b.latest().Start) {
		p.Next = end
	}
	return p
}
