package verify

import (
	"cmp"
	"regexp"

	"wbbot/internal/workbenches"
	"wbbot/internal/worker/changes"
)

// Report is what the checks of one run have found.
type Report struct {
	commands   []string
	last       verdict
	obstacle   string // why the latest try gave no verdict
	handedBack int
}

// verdict is how the checks went on one tree.
type verdict struct {
	tree    string
	failure *workbenches.CheckFailure
}

// NewReport returns the report of a run for which none of its commands has run yet.
func NewReport(commands []string) *Report { return &Report{commands: commands} }

// On says what is known of the changes that a run delivers. It returns nil if there are none, or no checks.
// A flaw, if there is one, says why the patch that is kept is not the one that was taken.
func (r *Report) On(work changes.Result, flaw string) *workbenches.Verification {
	if len(r.commands) == 0 || work.Tree == "" {
		return nil
	}
	v := &workbenches.Verification{Commands: r.commands, HandedBack: r.handedBack}
	switch {
	case work.Tree == r.last.tree && r.last.failure != nil:
		v.Failure = r.last.failure
	case work.Tree == r.last.tree:
		v.Verified, v.Reason = flaw == "", flaw
	case r.last.tree == "":
		v.Reason = cmp.Or(r.obstacle, "the run ended before its checks had finished")
	default:
		v.Reason = cmp.Or(r.obstacle, "the files changed after their last check")
	}
	tests := changedTests(work)
	v.ChangedTests, v.ChangedTestCount = tests[:min(len(tests), workbenches.MaxChangedTests)], len(tests)
	return v
}

// testFile matches the usual folders and names of tests, and of the data that they compare with.
var testFile = regexp.MustCompile(`(^|/)(tests?|specs?|__tests__|__snapshots__|testdata|e2e)/|` +
	`(^|/)(test_[^/]*|conftest\.py|tests?\.\w+)$|[._-](test|spec)s?\.\w+$|[a-z](Tests?|Spec|IT)\.\w+$`)

// changedTests leaves out new tests, and those that only came with a merge.
func changedTests(work changes.Result) (paths []string) {
	merged := map[string]bool{}
	for _, path := range work.Taken {
		merged[path] = true
	}
	for _, file := range work.Files {
		if file.Operation != workbenches.OperationAdd && !merged[file.Path] && testFile.MatchString(file.Path) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}
