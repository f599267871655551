package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"wbbot/internal/bot/thread"
	"wbbot/internal/gitops"
	"wbbot/internal/text/markdown"
	"wbbot/internal/workbenches/rdjson"
)

func findings(run *thread.Run) string {
	review := run.Review
	if review == nil {
		return ""
	} else if review.Problem != "" {
		return "⚠️ " + markdown.Code(cmp.Or(review.File, rdjson.File)) + " gave no review: " + markdown.Text(review.Problem, 300) + "."
	}
	all := len(review.Open)
	earlier := len(slices.DeleteFunc(slices.Clone(review.Open), func(f thread.Finding) bool { return f.Run == run.Tag }))
	var count, dismissed, scope string
	switch {
	case all == 0:
		count = "**No findings.**"
	case earlier == 0:
		count = "**" + plural(all, "finding") + "**, all new."
	default:
		count = fmt.Sprintf("**%s**: %d new, %d already on this pull request.", plural(all, "finding"), all-earlier, earlier)
	}
	if review.Dismissed > 0 {
		dismissed = "Left out: " + plural(review.Dismissed, "dismissed finding") + "."
	}
	if run.Target.Reviewed != "" {
		scope = "It looked at what is new since " + commit(run.Target.Reviewed) + "; `--full` reviews everything."
	}
	return joined(" ", count, dismissed, scope)
}

func changes(outcome *thread.Outcome) string { return changesWith(outcome, changedFiles) }

// changesWith says what became of a run's changes. describe words those of a patch that was kept.
func changesWith(outcome *thread.Outcome, describe func(*thread.Outcome) string) string {
	if outcome == nil {
		return ""
	}
	if outcome.Patch != thread.PatchKept {
		return blocks(NoPatch(outcome), history(outcome), warnings(outcome))
	} else if outcome.Changed == 0 {
		return blocks(history(outcome), warnings(outcome))
	}
	return blocks(history(outcome), describe(outcome), warnings(outcome))
}

func changedCount(outcome *thread.Outcome) string {
	return fmt.Sprintf("**Changed %s** (+%d −%d)", plural(outcome.Changed, "file"), outcome.Added, outcome.Removed)
}

func changedFiles(outcome *thread.Outcome) string {
	files := make([]string, len(outcome.Files))
	for i, file := range outcome.Files {
		files[i] = fileChange(file)
	}
	return changedCount(outcome) + "\n" + list(files, outcome.Changed, 5000)
}

func warnings(outcome *thread.Outcome) string {
	lines := make([]string, len(outcome.Warnings))
	for i, warning := range outcome.Warnings {
		lines[i] = "⚠️ " + sentence(markdown.Text(warning, thread.MaxWarningBytes))
	}
	return blocks(lines...)
}

// sentence adds the full stop that a text lacks if it ends with an error's message.
func sentence(text string) string {
	if strings.TrimRight(text, ".!?…") == text {
		return text + "."
	}
	return text
}

// NoPatch says why an outcome has nothing to apply.
func NoPatch(outcome *thread.Outcome) string {
	switch outcome.Patch {
	case thread.PatchTooLarge:
		return "⚠️ Its changes came to more than 10 MB, so the platform did not keep them."
	case thread.PatchInvalid:
		return "⚠️ Its patch cannot be used: " + markdown.Text(outcome.Problem, 500) + "."
	case thread.PatchUnavailable:
		return joined(": ", "⚠️ There is no telling what it changed", markdown.Text(outcome.Problem, 500)) + "."
	default:
		return "No files changed."
	}
}

func fileChange(file gitops.FileChange) string {
	name, size := markdown.Code(file.Path), fmt.Sprintf("+%d −%d", file.Added, file.Removed)
	if file.Binary {
		size = "binary"
	}
	switch file.Op {
	case gitops.Add, gitops.Copy:
		return name + " new, " + size
	case gitops.Delete:
		return name + " deleted"
	case gitops.Rename:
		return markdown.Code(file.OldPath) + " → " + name + " " + size
	default:
		return name + " " + size
	}
}

func (p Page) returned(run *thread.Run) string {
	if run.Outcome == nil || run.Outcome.ReturnedCount == 0 {
		return ""
	}
	files := make([]string, len(run.Outcome.Returned))
	for i, file := range run.Outcome.Returned {
		link := fmt.Sprintf("[%s](%s/files/%s)", markdown.Code(file.Path), p.RunURL(run), escapePath(file.Path))
		files[i] = joined(", ", link+" "+humanize.Bytes(uint64(max(file.Size, 0))), markdown.Text(file.Description, 120))
	}
	return "**Returned " + plural(run.Outcome.ReturnedCount, "file") + "**\n" + list(files, run.Outcome.ReturnedCount, 4000)
}
