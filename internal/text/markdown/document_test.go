package markdown_test

import (
	"testing"

	"wbbot/internal/text/markdown"
)

func TestDocument(t *testing.T) {
	t.Parallel()
	const ordinary = "## Summary\n\nIt *keeps* the header.\n\n- [x] Tested\n\n```sh\n/bin/true <!-- @me -->\n```\n\n| a |\n|---|\n| [b](https://example.com/b) |"
	for text, want := range map[string]string{
		ordinary:                               ordinary,
		"<!-- Say what\nchanged. -->\nThis":    "This",
		"Open:\n```go\nx := 1":                 "Open:\n```go\nx := 1\n```",
		"/approve\n@team, fixes #3":            "\\/approve\n@\u200bteam, f\u200bixes #3",
		"```\nfixes #3\nSigned-off-by: a\n```": "```\nf\u200bixes #3\nSigned-off\u200b-by: a\n```",
		"Drop `[skip ci]`":                     "Drop `[ski\u200bp ci]`",
	} {
		if got := markdown.Document(text, 1000); got != want {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

func TestFollowTemplate(t *testing.T) {
	t.Parallel()
	const template = "<!--\n# What to write\n-->\r\n## Ticket\r\n\r\n## Summary\r\n<!-- Why? -->\r\n\r\n## Checklist\r\n- [ ] Tests\r\n"
	const followed = "## Summary\n\nText.\n\n## Checklist\n- [x] Tests"
	for _, tc := range []struct{ template, document, want string }{
		{"", "Text.", "Text."},
		{"<!-- Be brief. -->", "Text.", "Text."},
		{template, followed, followed + "\n\n## Ticket"},
		{"## Summary\n## Checklist\n", followed, followed},
		{"#### What type is it?\n#### What it does", "Text.", "#### What type is it?\n\n#### What it does\n\nText."},
		{template, "Text.", "<!--\n# What to write\n-->\n\n## Ticket\n\n## Summary\n\nText.\n\n<!-- Why? -->\n\n## Checklist\n- [ ] Tests"},
		{"- [ ] Tests\n- [ ] Docs", "Text.", "Text.\n\n- [ ] Tests\n- [ ] Docs"},
		{"- [ ] Tests\n- [ ] Docs", "Text.\n- [x] Tests\n- [ ] Docs", "Text.\n- [x] Tests\n- [ ] Docs"},
	} {
		if got := markdown.FollowTemplate(tc.template, tc.document); got != tc.want {
			t.Errorf("%q in %q gave %q", tc.document, tc.template, got)
		}
	}
}
