package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wbbot/internal/web/diff"
)

func parse(t *testing.T, patch string) diff.Patch {
	t.Helper()
	parsed, err := diff.Parse([]byte(patch))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func adding(name string, lines int, line string) string {
	return fmt.Sprintf("diff --git a/%s b/%[1]s\nnew file mode 100644\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1,%d @@\n%s", name, lines, strings.Repeat("+"+line+"\n", lines))
}

func TestWhatIsEasyToMissIsShown(t *testing.T) {
	t.Parallel()
	file := parse(t, "diff --git a/a b/b\nold mode 100644\nnew mode 100755\nrename from a\nrename to b\n--- a/a\n+++ b/b\n@@ -7,2 +7,3 @@\n same \n-x\r\n+x \t\n+\u202ecaf\xe9\n\\ No newline at end of file\n").Overview().Files[0]
	if d := cmp.Diff([]diff.Line{
		{Kind: "hunk", Text: "@@ -7,2 +7,3 @@"},
		{Old: 7, New: 7, Text: " same "},
		{Kind: "del", Old: 8, Text: "-x", End: "CRLF"},
		{Kind: "add", New: 8, Text: "+x", Blanks: " \t"},
		{Kind: "add", New: 9, Text: "+‹U+202E›caf‹E9›", End: "no line end"},
	}, file.Lines); d != "" || file.Note != "moved from a, executable" {
		t.Error(file.Note, d)
	}
}

func TestLargeFilesAreFoldedAndHideNoOther(t *testing.T) {
	t.Parallel()
	var patch strings.Builder
	patch.WriteString(adding("long", 25_000, "a") + adding("wide", 1, strings.Repeat("a", 100_000)))
	for i := range 1500 {
		patch.WriteString(adding(fmt.Sprint(i), 9, "a"))
	}
	parsed := parse(t, patch.String())
	o := parsed.Overview()
	if got := fmt.Sprint(o.Changed, o.Added, o.Omitted(), o.Files[0].Folded(), o.Files[1].Folded(), o.Files[401].Folded(), o.Files[402].Folded()); got != "1502 38501 502 true true false true" {
		t.Errorf("got %s", got)
	}
	var last int64
	for from, more := 0, true; more; more = from > 0 {
		page, _ := parsed.File(0, from)
		for _, line := range page.Lines {
			if line.Kind == "add" {
				if last++; line.New != last {
					t.Fatalf("line %d is numbered %d", last, line.New)
				}
			}
		}
		from = page.Next
	}
	if wide, _ := parsed.File(1, 0); last != 25_000 || len(wide.Lines[1].Text) != 100_001 {
		t.Errorf("the pages have %d lines, and %d bytes of the wide one", last, len(wide.Lines[1].Text))
	}
}
