package markdown

import (
	"regexp"
	"strings"
)

var (
	htmlComment = regexp.MustCompile(`(?s)<!--.*?-->\n?`)
	credit      = regexp.MustCompile(`(?i)(co-authored|signed-off)(-by\s*:)`)
	// Many bots take a line that starts with a slash for a command.
	slashCommand = regexp.MustCompile(`(?m)^[ \t]*/`)
)

// Document shows someone's Markdown as it is meant to look, in about limit bytes, as the body of a pull request.
// It is as harmless as a [Quote], and leaves nothing open that would swallow the text after it.
func Document(text string, limit int) string {
	text = replaceOutsideCode(Printable(Cut(text, 2*limit)), htmlComment, func(string) string { return "" })
	document, clipped := fit(strings.Trim(text, "\n"), limit, func(text string) string {
		return ForCommit(selfContained(text))
	})
	if clipped {
		document += "\n\n*Cut to fit.*"
	}
	return document
}

// ForCommit breaks what would take effect in a commit's message. A squash merge makes one of a pull request's body, code and all.
func ForCommit(text string) string {
	return credit.ReplaceAllString(keepCI(keepIssuesOpen(text)), "${1}"+breaker+"${2}")
}

func selfContained(text string) string {
	const next = "\n\nnext"
	for _, closed := range []string{text, text + "\n" + strings.Repeat("`", max(3, longestTicks(text)))} {
		sanitized, ok := sanitize(closed)
		if code, _ := codeSpans(sanitized + next); ok && (len(code) == 0 || code[len(code)-1].stop <= len(sanitized)+1) {
			return replaceOutsideCode(sanitized, slashCommand, func(match string) string { return match[:len(match)-1] + `\/` })
		}
	}
	return fence(text, "text")
}

// replaceOutsideCode replaces the matches that do not start in a code block or a code span.
func replaceOutsideCode(text string, pattern *regexp.Regexp, replace func(match string) string) string {
	code, _ := codeSpans(text)
	var out strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringIndex(text, -1) {
		start := match[1] - len(strings.TrimLeft(text[match[0]:match[1]], " \t"))
		for len(code) > 0 && code[0].stop <= start {
			code = code[1:]
		}
		if len(code) == 0 || start < code[0].start {
			out.WriteString(text[done:match[0]] + replace(text[match[0]:match[1]]))
			done = match[1]
		}
	}
	return out.String() + text[done:]
}
