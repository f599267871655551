package try

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"wbbot/internal/bot/review"
	"wbbot/internal/localhub"
)

// screen prints a thread as it grows. Of an edited comment it prints what is new.
type screen struct {
	out   io.Writer
	links bool             // whether they lead anywhere
	shown map[int64]string // by the comment's ID
	notes int              // how many it has printed
}

func newScreen(out io.Writer, links bool) *screen {
	return &screen{out: out, links: links, shown: map[int64]string{}}
}

func (s *screen) note(text string) {
	s.notes++
	fmt.Fprintf(s.out, "%s\n\n", text)
}

func (s *screen) prompt(obvious string) {
	if obvious == "" {
		s.note("Type a comment, or press Enter to finish.")
	} else {
		s.note("Type a comment, or press Enter for: " + obvious)
	}
}

// show prints what is new in a thread, and reports whether there was any.
func (s *screen) show(t *localhub.Thread) (printed bool) {
	comments, before := t.Comments(), s.notes
	for _, comment := range comments {
		if comment.ReviewID == 0 || comment.InReplyTo != 0 {
			s.post(comment.ID, comment.User, "commented", comment.Body)
		}
	}
	for _, r := range t.Reviews() {
		s.post(r.ID, r.User, "reviewed", r.Body)
		for _, comment := range comments {
			if comment.ReviewID == r.ID {
				place := review.Note{Path: comment.Path, Start: cmp.Or(comment.StartLine, comment.Line), End: comment.Line}
				s.post(comment.ID, comment.User, "commented on "+place.Where(), comment.Body)
			}
		}
	}
	return s.notes > before
}

var (
	marker    = regexp.MustCompile(`\s*<!-- wbbot:\w+ -->$`)
	localLink = regexp.MustCompile(` · \[details\]\(http://127\.0\.0\.1:[^)]*\)|\[([^\]\n]+)\]\(http://127\.0\.0\.1:[^)]*\)`)
)

func (s *screen) post(id int64, user, did, body string) {
	if body = marker.ReplaceAllString(body, ""); !s.links {
		body = localLink.ReplaceAllString(body, "$1")
	}
	before, seen := s.shown[id]
	if s.shown[id] = body; seen {
		old := strings.Split(before, "\n\n")
		did, body = "edited a comment", strings.Join(slices.DeleteFunc(strings.Split(body, "\n\n"), func(p string) bool { return slices.Contains(old, p) }), "\n\n")
	}
	if body != "" {
		s.note(fmt.Sprintf("┌ %s %s\n│ %s", user, did, strings.ReplaceAll(body, "\n", "\n│ ")))
	}
}
