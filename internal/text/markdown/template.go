package markdown

import (
	"regexp"
	"slices"
	"strings"
)

var (
	heading = regexp.MustCompile(`(?m)^#{1,6}[ \t]+(.+?)[ \t#]*$`)
	// describing matches the headings under which a template asks what a change is.
	describing = regexp.MustCompile(`(?i)\b(?:summary|description|describe|what|overview|motivation|purpose)\b|^changes$`)
)

// FollowTemplate fits a [Document] into a repository's own template for pull requests, unless it follows that already.
// It goes under the heading that asks for a description, or else first. The rest is left for a person to fill in.
func FollowTemplate(template, document string) string {
	template = strings.TrimSpace(Printable(strings.TrimPrefix(template, "\ufeff")))
	layout, lower := ReadComment(template), strings.ToLower(document)
	headings := slices.DeleteFunc(heading.FindAllStringSubmatchIndex(template, -1), func(at []int) bool { return !layout.IsProse(at[0]) })
	landmarks := strings.FieldsFunc(htmlComment.ReplaceAllString(template, ""), func(r rune) bool { return r == '\n' })
	if len(headings) > 0 {
		landmarks = nil
		for _, at := range headings {
			landmarks = append(landmarks, "# "+template[at[2]:at[3]])
		}
	}
	found := 0
	for _, landmark := range landmarks {
		if strings.Contains(lower, strings.ToLower(strings.TrimPrefix(strings.TrimSpace(landmark), "- [ ]"))) {
			found++
		}
	}
	if len(landmarks) == 0 || 2*found > len(landmarks) {
		return document
	}
	end := 0
	if i := slices.IndexFunc(headings, func(at []int) bool { return describing.MatchString(template[at[2]:at[3]]) }); i >= 0 {
		end = headings[i][1]
	}
	return strings.TrimSpace(template[:end] + "\n\n" + document + "\n\n" + strings.TrimLeft(template[end:], "\n"))
}
