package checkout

import (
	"context"
	"strings"

	"wbbot/internal/worker/git"
)

// Ignore has git ignore those of some paths that the checkout's own rules do not. A folder's ends in a slash.
// No process may have run in the box, and the paths must not be there yet.
func (c Checkout) Ignore(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	var asked []string
	for _, name := range paths {
		asked = append(asked, "./"+name) // or a colon at the start would be pathspec magic
	}
	listed, _ := c.top.git().WithInput(git.Join(asked)).List(ctx, "check-ignore", "--no-index", "-z", "--stdin") // it fails if there are none
	ignored := map[string]bool{}
	for _, name := range listed {
		ignored[name] = true
	}
	var rules strings.Builder
	for _, name := range paths {
		if !ignored["./"+name] {
			rules.WriteString("/" + literally.Replace(name) + "\n")
		}
	}
	return writeFile(c.top.path(".git", "info", "exclude"), rules.String())
}

// literally makes a path into an ignore rule, in which a line end can only be matched by a wildcard.
var literally = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
