// Package verdict words what came of a repository's verify commands, as Markdown for a comment or a pull request.
//
// A verdict always goes before the agent's own words. The commands, their output and the names of files are shown as code.
package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wbbot/internal/text/markdown"
	"wbbot/internal/workbenches"
)

// OutputBytes is how much of the end of a failed command's output people are shown.
const OutputBytes = 3000

// Verdict is a verification, and what it was about.
type Verdict struct {
	workbenches.Verification
	Base string // the commit that the patch was checked on
	// Commit is the one that delivered the patch, where that is to be named.
	// Differs says that its files are not those that were checked, as when its branch had moved.
	Commit  string
	Differs bool
}

// Markdown gives the verdict, then any tests that the patch changes, then the failure's output, folded.
func (v Verdict) Markdown() string { return v.withTests(v.testsLine()) }

// Brief is [Verdict.Markdown] without its first sign and the failure's output, for a page that shows those its own way.
func (v Verdict) Brief() string {
	_, headline, _ := strings.Cut(v.headline(), " ")
	return strings.TrimSpace(headline + "\n\n" + v.testsLine())
}

func (v Verdict) withTests(lines ...string) string {
	parts := append([]string{v.headline()}, lines...)
	if v.Failure != nil && strings.TrimSpace(v.Failure.Output) != "" {
		// Within keeps the end. The fence's own limit only has to leave room for its backticks.
		output, _ := markdown.Fence(v.Within(OutputBytes).Failure.Output, "text", 4*OutputBytes)
		parts = append(parts, foldedOutput+"\n\n"+output+"\n\n</details>")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

const foldedOutput = "<details><summary>The end of its output</summary>"

func (v Verdict) headline() string {
	where := fmt.Sprintf("with the patch on %.7s", v.Base)
	if v.Commit != "" && !v.Differs {
		where = fmt.Sprintf("at %.7s", v.Commit)
	}
	if v.ReportedBy != "" {
		where += " (reported by " + markdown.Text(v.ReportedBy, 100) + ")"
	}
	switch {
	case v.Verified && v.Differs:
		return fmt.Sprintf("☑️ **Verified** only %s, where %s passed. %.7s has the patch together with other changes, and that was not checked.",
			where, codes(v.Commands, len(v.Commands)), v.Commit)
	case v.Verified:
		return fmt.Sprintf("✅ **Verified** %s: %s passed.", where, codes(v.Commands, len(v.Commands)))
	case v.Failure != nil:
		return fmt.Sprintf("❌ **Not verified** %s: %s fails. %s%s", where, code(v.Failure.Command), v.Failure.WithoutPatch.Sentence(), v.tries())
	default:
		return fmt.Sprintf("⚠️ **Not verified** %s: %s.", where, markdown.Text(strings.TrimSuffix(cmp.Or(v.Reason, "its checks were not run"), "."), 500))
	}
}

func (v Verdict) tries() string {
	switch v.HandedBack {
	case 0:
		return ""
	case 1:
		return " The agent had one try at mending the checks."
	default:
		return fmt.Sprintf(" The agent had %d tries at mending the checks.", v.HandedBack)
	}
}

const changesTests = " changes or deletes existing tests: "

func (v Verdict) testsLine() string {
	if len(v.ChangedTests) == 0 {
		return ""
	}
	subject := "The patch"
	if v.Commit != "" {
		subject = fmt.Sprintf("%.7s", v.Commit)
	}
	return "⚠️ " + subject + changesTests + codes(v.ChangedTests, v.ChangedTestCount) + "."
}

// code shows a name, or a script by its first line.
func code(text string) string {
	if first, _, isScript := strings.Cut(text, "\n"); isScript {
		text = first + " …"
	}
	return markdown.Code(text)
}

// codes lists names as code until they fill a few lines, and counts the rest of total.
func codes(names []string, total int) string {
	var shown []string
	for room := 1500; len(shown) < len(names) && room > 0; {
		next := code(names[len(shown)])
		shown, room = append(shown, next), room-len(next)
	}
	if more := max(total, len(names)) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(shown, ", ")
}
