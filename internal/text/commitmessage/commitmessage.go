// Package commitmessage writes the message of a delivered commit from an agent's own words.
//
// Those words are untrusted. They are kept as far as they are harmless: they cannot mention people, close issues,
// switch CI off, or claim that someone wrote or approved the commit.
package commitmessage

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"wbbot/internal/text/markdown"
)

const (
	maxSubjectBytes = 200
	maxBodyBytes    = 16 << 10
)

// Message holds the parts of a commit's message.
type Message struct {
	// Written holds the agent's messages, oldest first. The first gives the subject, and the others follow as a list.
	Written []string
	// The rest is wbbot's own. Subject is used if the agent wrote none.
	Subject, Origin string
	Trailers        []Trailer
}

// Trailer is one of the last lines of a message, which tools read.
type Trailer struct{ Key, Value string }

// The keys of the trailers that wbbot writes.
const (
	Run         = "Wbbot-Run"
	CoAuthor    = "Co-authored-by"
	SignedOffBy = "Signed-off-by"
)

// claim matches the trailers that only wbbot may write: its own, and those that speak for a person.
var claim = regexp.MustCompile(`(?im)^[ \t]*(?:(?:wbbot-run|on-behalf-of|signed-off-by|co-authored-by)[ \t]*:|[a-z-]+-by:.*<.+@.+>).*\n?`)

// split returns a message's first line, and the rest.
func split(message string) (subject, body string) {
	subject, body, _ = strings.Cut(strings.TrimSpace(claim.ReplaceAllString(markdown.Printable(message), "")), "\n")
	return markdown.OneLine(subject, maxSubjectBytes), strings.TrimRight(strings.TrimLeft(body, "\n"), " \t\n")
}

// Subject returns the first line of the first message that has one, made harmless.
func Subject(messages ...string) string {
	for _, message := range messages {
		if subject, _ := split(message); subject != "" {
			return markdown.Plain(subject)
		}
	}
	return ""
}

func (m Message) String() string {
	var paragraphs []string
	for _, message := range slices.Compact(slices.Clone(m.Written)) {
		switch subject, body := split(message); {
		case subject == "":
		case len(paragraphs) == 0:
			paragraphs = append(paragraphs, subject, body)
		default:
			paragraphs = append(paragraphs, "* "+subject, body)
		}
	}
	var trailers []string
	for _, t := range m.Trailers {
		if line := t.Key + ": " + t.Value; !slices.Contains(trailers, line) {
			trailers = append(trailers, line)
		}
	}
	words := markdown.Shorten(cmp.Or(join(paragraphs...), markdown.OneLine(m.Subject, maxSubjectBytes)), maxBodyBytes)
	return join(markdown.Plain(join(words, m.Origin)), strings.Join(trailers, "\n")) + "\n"
}

func join(paragraphs ...string) string {
	return strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n")
}
