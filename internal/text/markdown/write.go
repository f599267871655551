package markdown

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Printable drops what a terminal would obey or a database refuse.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, lineEnds.Replace(text))
}

// Quote shows someone's Markdown as a block quote of at most limit bytes.
// Nothing opened inside a quote outlives it, and no line of it is a command.
func Quote(text string, limit int) (quote string, clipped bool) {
	return fit(strings.Trim(Printable(text), "\n"), limit, func(text string) string {
		if sanitized, ok := sanitize(quoteLines(text)); ok {
			return sanitized
		}
		return quoteLines(fence(text, "text"))
	})
}

// MaxBody is the size in bytes of the longest comment. It leaves room for a marker under GitHub's 65,536.
const MaxBody = 65_000

// Excerpt is [Quote], with a note after a text that was cut. It returns nothing for a blank text.
func Excerpt(text string, limit int) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	quoted, clipped := Quote(text, limit)
	if clipped {
		quoted += "\n\n*Cut to fit.*"
	}
	return quoted
}

func quoteLines(text string) string { return "> " + strings.ReplaceAll(text, "\n", "\n> ") }

// Fence shows text verbatim in a code block of at most limit bytes.
func Fence(text, language string, limit int) (block string, clipped bool) {
	return fit(strings.TrimRight(Printable(text), "\n"), limit, func(text string) string { return fence(text, language) })
}

func fence(text, language string) string {
	ticks := strings.Repeat("`", max(3, longestTicks(text)+1))
	return ticks + language + "\n" + text + "\n" + ticks
}

// fit cuts text until its rendering is within limit. Cutting first keeps the markup whole.
func fit(text string, limit int, render func(string) string) (rendered string, clipped bool) {
	keep := limit
	for {
		kept := cutAtLine(text, keep)
		rendered = render(kept)
		if len(rendered) <= limit || kept == "" {
			return rendered, len(kept) < len(text)
		}
		keep = len(kept) * limit / len(rendered) * 98 / 100
	}
}

// cutAtLine keeps at most limit bytes, and ends with a whole line where that loses little.
func cutAtLine(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	text = Cut(text, limit)
	if end := strings.LastIndexByte(text, '\n'); end > limit*9/10 {
		return text[:end]
	}
	return text
}

// Cut keeps at most limit bytes of text, ending on a whole character.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:max(0, limit)]
}

// Shorten is [Cut] with an ellipsis where something is missing.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return Cut(text, limit-len("…")) + "…"
}

// OneLine joins the words of text with single spaces and shortens it to limit bytes.
func OneLine(text string, limit int) string {
	return Shorten(strings.Join(strings.Fields(Printable(Cut(text, 8*limit))), " "), limit)
}

var inlineMarkup = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~$]|^[-+#=]")

// Text shows up to limit bytes of text literally, within a line of ours.
func Text(text string, limit int) string {
	return inlineMarkup.ReplaceAllString(silence(OneLine(text, limit)), `\$0`)
}

// Code shows a name, path or command as a code span, with anything unprintable spelled out.
func Code(text string) string {
	const longest = 300
	text = Shorten(text, longest)
	if text == "" || !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		text = strconv.QuoteToGraphic(text)
	}
	ticks := strings.Repeat("`", longestTicks(text)+1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func longestTicks(text string) (longest int) {
	run := 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

// Suggestion proposes lines, byte for byte, in place of those that a review comment is on.
func Suggestion(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line + "\n")
	}
	ticks := strings.Repeat("`", max(3, longestTicks(text.String())+1))
	return ticks + "suggestion\n" + text.String() + ticks
}
