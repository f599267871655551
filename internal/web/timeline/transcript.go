package timeline

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"

	"wbbot/internal/text/markdown"
	"wbbot/internal/workbenches"
)

// pageBytes is several times what any item but a message can have.
const pageBytes = 1 << 20

var errPageFull = errors.New("the page is full")

type pageBuffer struct{ strings.Builder }

func (b *pageBuffer) Write(p []byte) (int, error) {
	if n, _ := b.Builder.Write(p[:min(len(p), pageBytes-b.Len())]); n < len(p) {
		return n, errPageFull
	}
	return len(p), nil
}

// ReadTranscript reads a page of a run's transcript, from an offset in bytes. A run without one fails with [workbenches.IsNotFound].
func ReadTranscript(ctx context.Context, platform *workbenches.Client, id string, offset int64) (Page, error) {
	var text pageBuffer
	err := platform.CopyTranscript(ctx, &text, id, offset)
	if more := errors.Is(err, errPageFull); more || err == nil {
		return FromTranscript(text.String(), offset, more), nil
	}
	return Page{Next: offset}, err
}

// indent is before each line of an item but its heading, so no output can pass for an item.
const indent = "    "

// FromTranscript reads the part of a transcript that begins at offset. If more follows, text may end anywhere.
func FromTranscript(text string, offset int64, more bool) Page {
	var items []item
	place := offset
	for line := range strings.Lines(text) {
		if !strings.HasSuffix(line, "\n") && place > offset {
			break
		}
		if detail, indented := strings.CutPrefix(line, indent); !indented {
			clock, heading, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
			items = append(items, item{place: place, clock: clock, heading: heading})
		} else if len(items) == 0 { // the rest of a message that filled the page before
			items = append(items, item{place: place, heading: says, lines: []string{detail}})
		} else {
			items[len(items)-1].lines = append(items[len(items)-1].lines, detail)
		}
		place += int64(len(line))
	}
	if last := len(items) - 1; more && last > 0 {
		items, place = items[:last], items[last].place
	}
	var b builder
	for _, next := range items {
		b.addItem(next)
	}
	return b.page(place, more)
}

// item is a heading of the transcript, and the lines below it.
type item struct {
	place          int64
	clock, heading string
	lines          []string
}

// The headings that the worker and the engine write. Any other is shown as a note.
const says = "it says"

var (
	toolBegins  = regexp.MustCompile(`^(#\d+) (\$|read|edit|search|fetch|tool) ?(.*)$`)
	checkBegins = regexp.MustCompile(`^wbbot runs (setup|start|verify)$`)
	commandEnds = regexp.MustCompile(`^(#\d+|setup|start|verify) (?:ended with )?(.*), after (\S+)$`)
	scriptEnds  = regexp.MustCompile(`^the script (?:ended with )?(.*)$`)
	requests    = regexp.MustCompile(`^it (?:asks|requests the permission (.*)) \((\S+)\)$`)
	answers     = regexp.MustCompile(`^an answer(?: from (.*))? \((\S+)\)$`)
	commitID    = regexp.MustCompile(`\b([0-9a-f]{7})[0-9a-f]{33}\b`)
	fromPerson  = regexp.MustCompile(`^(?:turn \d+ begins with a message from |a steering message|a request to cancel)`)
)

func (b *builder) addItem(it item) {
	e := Entry{Start: it.place, Clock: it.clock, Kind: Note, Title: commitID.ReplaceAllString(capitalized(it.heading), "$1"), Text: strings.TrimSuffix(strings.Join(it.lines, ""), "\n")}
	if b.addCommand(it.heading, e) || b.addRequest(it.heading, e) {
		return
	}
	begins := func(words string) bool { return strings.HasPrefix(it.heading, words) }
	switch {
	case it.heading == says:
		e.Kind, e.Title = Message, ""
	case fromPerson.MatchString(it.heading):
		e.Kind = Reply
	case begins("warning: "):
		e.Kind = Warning
	case begins("run completed, "):
		e.Kind = Good
	case begins("run failed, "), begins("could not "):
		e.Kind = Bad
	}
	b.add(e)
}

func (b *builder) addCommand(heading string, e Entry) (isCommand bool) {
	detail := e.Text
	e.Kind = Command
	if m := toolBegins.FindStringSubmatch(heading); m != nil {
		// Reading and editing have an end only if they fail.
		e.Title, e.Text, e.Open = m[2], strings.TrimSpace(m[3]+"\n"+detail), m[2] != "read" && m[2] != "edit"
		b.begin(m[1], e)
	} else if m := checkBegins.FindStringSubmatch(heading); m != nil {
		e.Title, e.Open = m[1], true
		b.begin(m[1], e)
	} else if m := commandEnds.FindStringSubmatch(heading); m != nil {
		e.Title, e.Text = m[1], ""
		b.endCommand(m[1], e, m[2], m[3], detail)
	} else if m := scriptEnds.FindStringSubmatch(heading); m != nil {
		e.Title, e.Text = "script", ""
		b.endCommand("", e, m[1], "", detail)
	} else {
		return false
	}
	return true
}

// endCommand completes the command of that name. If that began on an earlier page, it adds alone instead.
func (b *builder) endCommand(name string, alone Entry, how, after, output string) {
	command := b.end(name, alone.Start)
	if command == nil {
		b.add(alone)
		command = b.latest()
	}
	command.Result = strings.TrimSuffix(how+" · "+after, " · ")
	command.Output, command.Failed = output, how != "exit status 0" && how != "succeeded"
}

var decisions = map[workbenches.Decision]string{workbenches.AllowOnce: "Allowed once", workbenches.AllowAlways: "Allowed from now on", workbenches.Reject: "Denied"}

const (
	askedQuestion   = "Asked"
	askedPermission = "Asked for permission: "
)

func (b *builder) addRequest(heading string, e Entry) (isRequest bool) {
	if m := requests.FindStringSubmatch(heading); m != nil {
		if e.Kind, e.Title, e.Open = Asked, askedQuestion, true; m[1] != "" {
			e.Title = askedPermission + m[1]
		}
		b.begin(m[2], e)
		return true
	}
	m := answers.FindStringSubmatch(heading)
	if m == nil {
		return false
	}
	e.Kind, e.Title = Reply, "Answered"
	switch asked := b.end(m[2], e.Start); {
	case asked == nil:
	case asked.Title != askedQuestion:
		e.Title, e.Text = cmp.Or(decisions[workbenches.Decision(e.Text)], e.Text), permission(strings.TrimPrefix(asked.Title, askedPermission), asked.Text)
	case asked != b.latest():
		e.Text = inReplyTo(asked.Text, e.Text)
	}
	e.Title += by(m[1])
	b.add(e)
	return true
}

// permission names what a decision is about, since several requests may be open at once.
func permission(action, resources string) string { return markdown.OneLine(action+" "+resources, 200) }

// inReplyTo is for an answer that does not stand right below its question.
func inReplyTo(question, answer string) string {
	first, _, _ := strings.Cut(question, "\n")
	return "“" + markdown.OneLine(first, 100) + "”\n" + answer
}

func by(who string) string {
	if who == "" {
		return ""
	}
	return " by " + who
}

// capitalized leaves a heading that begins with a program's name as it is.
func capitalized(heading string) string {
	switch first, _, _ := strings.Cut(heading, " "); first {
	case "", "wbbot", "opencode", "setup":
		return heading
	default:
		return strings.ToUpper(heading[:1]) + heading[1:]
	}
}
