package commitmessage_test

import (
	"strings"
	"testing"

	"wbbot/internal/text/commitmessage"
)

func TestMessages(t *testing.T) {
	t.Parallel()
	const end = "\n\nMade by acme/fix.\n\nWbbot-Run: 1\n"
	for name, tc := range map[string]struct {
		written []string
		want    string
	}{
		"none":         {nil, "Ours"},
		"blank":        {[]string{" \n"}, "Ours"},
		"as written":   {[]string{"fix(export): keep the header\r\n\r\n    It was cut.\r\n"}, "fix(export): keep the header\n\n    It was cut."},
		"no claim":     {[]string{"order-by: nulls last\n\nReviewed-by: c <c@example.com>"}, "order-by: nulls last"},
		"several":      {[]string{"One\n\nWhy.", "Two\nAlso.", "Two\nAlso.", "Three"}, "One\n\nWhy.\n\n* Two\n\nAlso.\n\n* Three"},
		"false claims": {[]string{"One\n\nSigned-off-by: a <a@example.com>\nco-authored-by: b <b@example.com>\nWbbot-Run: 2\nRefs: 7"}, "One\n\nRefs: 7"},
	} {
		run := commitmessage.Trailer{Key: commitmessage.Run, Value: "1"}
		m := commitmessage.Message{Written: tc.written, Subject: "Ours", Origin: "Made by acme/fix.", Trailers: []commitmessage.Trailer{run, run}}
		if got := m.String(); got != tc.want+end {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestNoTextSwitchesCIOff(t *testing.T) {
	t.Parallel()
	for _, mark := range []string{
		"[skip ci]", "[CI SKIP]", "[no ci]", "[skip actions]", "[actions skip]", "[skip-ci]", "[skip netlify]", "***NO_CI***", "skip-checks: true",
	} {
		hidden := mark[:3] + "\x00" + mark[3:]
		got := commitmessage.Message{Written: []string{"Remove " + mark + "\n\n" + mark + "\n" + hidden}, Origin: mark}.String()
		if strings.Contains(got+commitmessage.Subject(mark), mark) || strings.Count(strings.ReplaceAll(got, "\u200b", ""), mark) != 4 {
			t.Errorf("got %q", got)
		}
	}
}
