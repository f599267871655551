package spelling_test

import (
	"strings"
	"testing"

	"wbbot/internal/text/spelling"
)

func TestNearest(t *testing.T) {
	verbs := []string{"apply", "cancel", "status"}
	for _, c := range []struct {
		name, typed string
		known       []string
		want        string
		isClose     bool
	}{
		{"exact", "cancel", verbs, "cancel", true},
		{"swapped letters", "stauts", verbs, "status", true},
		{"three edits of a short word", "canxxx", verbs, "cancel", false},
		{"case is ignored", "APPLY", verbs, "apply", true},
		{"the known word keeps its case", "readme", []string{"README"}, "README", true},
		{"a third of a long name", "acme/code-rXXXXX", []string{"acme/code-review"}, "acme/code-review", true},
		{"more than a third", "acme/code-XXXXXX", []string{"acme/code-review"}, "acme/code-review", false},
		{"edits count characters, not bytes", "ap語語y", verbs, "apply", true},
		{"two edits of a short word", "on", []string{"run"}, "run", false},
		{"another short word", "when", []string{"who"}, "who", false},
		{"swapped letters of a short word", "rnu", []string{"ran", "run"}, "run", true},
		{"the first wins a tie", "bat", []string{"cat", "hat"}, "cat", true},
		{"nothing is known", "", nil, "", false},
		{"huge input", strings.Repeat("語", 1<<20), verbs, "apply", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got, isClose := spelling.Nearest(c.typed, c.known); got != c.want || isClose != c.isClose {
				t.Errorf("got %q, %v; want %q, %v", got, isClose, c.want, c.isClose)
			}
		})
	}
}
