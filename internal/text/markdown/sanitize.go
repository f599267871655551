package markdown

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"
)

// breaker is a zero-width space: it splits a word for GitHub and not for the reader.
const breaker = "\u200b"

const plainURL = `https?://[\w-]+(?:\.[\w-]+)+(?::\d+)?/[\w/.%+~=?#@-]*`

var (
	// An address is matched too, so that its @ is passed over.
	mentionOrAddress = regexp.MustCompile(`(?:^|[\s(])` + plainURL + `|[A-Za-z0-9]@[\w-]+\.\w|@[A-Za-z0-9]`)
	closingWord      = regexp.MustCompile(`(?i)(clos(?:e[sd]?)|fix(?:e[sd])?|resolve[sd]?)([^\pL\pN]+(?:https?://\S+/(?:issues|pull)/|gh-|(?:[\w.-]+/[\w.-]+)?\\?#)|[^\pL\pN]*#)\d`)

	// GitHub Actions and other CI services skip a commit whose message has one of these.
	skipsCI = regexp.MustCompile(`(?i)\[(?:skip[ _-]+[\w -]{1,20}|[\w -]{1,20}[ _-]skip|no[ _-]+ci)\]|\*\*\*NO_CI\*\*\*|skip-checks[ \t]*:`)

	// What is matched first is safe as it is; the rest is in markupEscapes.
	markup = regexp.MustCompile(`\\[\\<&]|<` + plainURL + `>|\]\((?:[^\s()<>\x60\\]|\([\w-]*\))*\)` +
		`|<|&#|&(?:commat|num|sol|colon|nbsp);|!\[|\]\(|\]:`)
	markupEscapes = map[string]string{
		"<":  "&lt;",
		"![": "!" + breaker + "[", // a link to the image, which loads nothing
		"](": `]\(`,               // a link target that could hide a backtick from us
		"]:": `]\:`,               // a definition, which is invisible and reaches beyond its quote
	}
	// GitHub takes the backtick into the link, and then pairs the others differently.
	linkIntoCode = regexp.MustCompile(`(?:://|www\.)[^\s<\x60]*\x60`)

	// Sanitizing escapes all HTML, so the text is parsed as if there were none.
	defusedParser = newParser(parser.WithParagraphTransformers(util.Prioritized(tables, 200)))
)

// Plain sanitizes text for a place that is not Markdown: a title or a commit message.
func Plain(text string) string { return keepCI(silence(text)) }

// keepCI breaks the marks by which a commit's message switches CI off.
func keepCI(text string) string {
	return skipsCI.ReplaceAllStringFunc(text, func(match string) string { return match[:4] + breaker + match[4:] })
}

// silence breaks mentions, and the words that close issues.
func silence(text string) string {
	text = mentionOrAddress.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] != '@' {
			return match
		}
		return "@" + breaker + match[1:]
	})
	return keepIssuesOpen(text)
}

func keepIssuesOpen(text string) string {
	return closingWord.ReplaceAllStringFunc(text, func(match string) string { return match[:1] + breaker + match[1:] })
}

func sanitizeProse(prose string) string {
	prose = markup.ReplaceAllStringFunc(prose, func(match string) string {
		if match[0] == '&' {
			return "&amp;" + match[1:] // an entity could spell @ or #
		}
		if escaped, ok := markupEscapes[match]; ok {
			return escaped
		}
		return match
	})
	prose = linkIntoCode.ReplaceAllStringFunc(prose, func(match string) string { return match[:len(match)-1] + " `" })
	return silence(prose)
}

// sanitize makes everything outside code harmless. An escape can change what is
// code, so it repeats until nothing changes, and gives up on text that will not settle.
func sanitize(source string) (sanitized string, ok bool) {
	for range 4 {
		code, unreadable := codeSpans(source)
		if unreadable {
			break
		}
		var out strings.Builder
		at := 0
		for _, s := range code {
			out.WriteString(sanitizeProse(source[at:s.start]))
			out.WriteString(source[s.start:s.stop])
			at = s.stop
		}
		out.WriteString(sanitizeProse(source[at:]))
		if out.String() == source {
			return source, true
		}
		source = out.String()
	}
	return "", false
}

// codeSpans lists the contents of code blocks and code spans, in order. Past our limits on nesting and on tables,
// GitHub may see other spans than we do.
func codeSpans(source string) (code []span, unreadable bool) {
	add := func(s span) {
		if len(code) == 0 || s.start >= code[len(code)-1].stop {
			code = append(code, s)
		}
	}
	walk(defusedParser, source, func(node ast.Node, entering bool) {
		switch _, sparse := node.AttributeString(sparseTable); {
		case !entering:
		case node.Type() == ast.TypeInline:
			if s, ok := inlineSpan(node); ok {
				add(s)
			}
		case depth(node) > maxNesting || sparse:
			unreadable = true
		case node.IsRaw():
			for _, line := range blockLines(node) {
				add(line)
			}
		}
	})
	return code, unreadable
}
