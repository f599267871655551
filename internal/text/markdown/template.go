package markdown

import (
	"regexp"
	"slices"
	"strings"
)

var (
	heading = regexp.MustCompile(`(?m)^#{1,6}[ \t]+(.+?)[ \t#]*$`)
	// A template asks what a change is under a heading that matches the first of these and not the second.
	describing  = regexp.MustCompile(`(?i)\b(?:summary|description|describe|what|overview|motivation|purpose)\b|^changes$`)
	classifying = regexp.MustCompile(`(?i)\b(?:type|kind)\b`)
)

// A section is a heading and the text below it. The text above the first heading is a section with no title.
type section struct{ title, heading, body string }

func sections(text string) []section {
	layout, found, done := ReadComment(text), []section{{}}, 0
	for _, at := range heading.FindAllStringSubmatchIndex(text, -1) {
		if layout.IsProse(at[0]) {
			found[len(found)-1].body, done = text[done:at[0]], at[1]
			found = append(found, section{title: text[at[2]:at[3]], heading: text[at[0]:at[1]]})
		}
	}
	found[len(found)-1].body = text[done:]
	return found
}

// FollowTemplate fits a [Document] into a repository's own template for pull requests, and leaves the rest of that for a
// person to fill in. A document that has some of the template's headings gets the others after it. Any other goes under
// the heading that asks for a description, or else first.
func FollowTemplate(template, document string) string {
	asked, given := sections(Printable(strings.TrimPrefix(template, "\ufeff"))), sections(document)[1:]
	missing := slices.DeleteFunc(slices.Clone(asked[1:]), func(s section) bool {
		return slices.ContainsFunc(given, func(g section) bool { return strings.EqualFold(g.title, s.title) })
	})
	switch at := slices.IndexFunc(asked, func(s section) bool { return describing.MatchString(s.title) && !classifying.MatchString(s.title) }); {
	case len(missing) < len(asked)-1:
		asked = append([]section{{body: document}}, missing...)
	case len(asked) == 1 && hasMostLines(document, asked[0].body):
		return document
	default:
		at = max(at, 0)
		asked[at].body = "\n\n" + document + "\n\n" + strings.TrimLeft(asked[at].body, "\n")
	}
	var parts []string
	for _, s := range asked {
		parts = append(parts, strings.TrimSpace(s.heading+s.body))
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}

// hasMostLines is for a template without headings, such as a checklist.
func hasMostLines(document, template string) bool {
	lines := strings.FieldsFunc(htmlComment.ReplaceAllString(template, ""), func(r rune) bool { return r == '\n' })
	lacking := slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		return strings.Contains(document, strings.TrimPrefix(strings.TrimSpace(line), "- [ ]"))
	})
	return 2*len(lacking) < max(len(lines), 1)
}
