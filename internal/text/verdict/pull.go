package verdict

import (
	"html"
	"regexp"
	"slices"
	"strings"

	"wbbot/internal/text/markdown"
)

// A pull request's body starts with its verdict, between these marks. An agent's text cannot start with an HTML comment.
const (
	opening = "<!-- wbbot verdict -->"
	closing = "<!-- end of verdict -->"
)

// MaxBytes is the room that a pull request's body must leave for its verdict.
const MaxBytes = 24_000

// maxEarlierLines bounds what a body keeps of the tests that earlier commits changed.
const maxEarlierLines = 4

var (
	invisible = regexp.MustCompile(`[\p{Cf}\p{Mn}*_~\\]`)
	claim     = regexp.MustCompile(`(?i)verified|[✅☑✔]`)
)

const unchecked = "⚠️ **Not verified**: wbbot ran no checks on the latest changes. The text below is the agent's own account."

// Head puts a verdict at the top of a pull request's body, in place of the one that is there. What that one
// said of changed tests is kept, since those commits are still in the pull request.
//
// v is nil for changes that were not checked. The body then says so if it had a verdict, or if its text could pass for one.
func Head(body string, v *Verdict) string {
	var earlier string
	if marked, has := strings.CutPrefix(body, opening); has {
		if before, after, closed := strings.Cut(marked, closing); closed {
			earlier, body = before, strings.TrimLeft(after, "\r\n")
		}
	}
	tests := testsLines(earlier)
	var text string
	switch {
	case v != nil:
		if line := markdown.ForCommit(v.testsLine()); !slices.Contains(tests, line) {
			tests = append(tests, line)
		}
		text = v.withTests(tests...)
	case earlier != "" || claim.MatchString(invisible.ReplaceAllString(html.UnescapeString(body), "")):
		text = strings.Join(append([]string{unchecked}, tests...), "\n\n")
	default:
		return body
	}
	text = strings.ReplaceAll(markdown.ForCommit(text), "<!--", "<!\u200b--") // or a command's output could end the verdict
	return opening + "\n" + text + "\n\n---\n" + closing + "\n\n" + body
}

func testsLines(verdict string) (lines []string) {
	verdict, _, _ = strings.Cut(verdict, "\n"+foldedOutput)
	for line := range strings.Lines(verdict) {
		if testsLine.MatchString(line) && len(lines) < maxEarlierLines {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

var testsLine = regexp.MustCompile(`^⚠️ [0-9a-f]{7}` + changesTests)
