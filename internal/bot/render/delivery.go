package render

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"wbbot/internal/bot/thread"
	"wbbot/internal/text/markdown"
)

func (p Page) location(run *thread.Run) string {
	switch {
	case run.Applied != "":
		return "Applied as " + commit(run.Applied) + "."
	case run.Pull != 0:
		return fmt.Sprintf("The changes are in #%d.", run.Pull)
	case run.OnBranch != "":
		return "The changes are on " + p.branch(run.OnBranch) + "."
	default:
		return ""
	}
}

// problem explains a delivery that fell short, and what to do about it.
func (p Page) problem(run *thread.Run) string {
	d := run.Delivery
	if d == nil {
		return ""
	}
	apply := func(switches string) string { return fmt.Sprintf("`/wb apply r%d%s`", run.Tag, switches) }
	switch d.Verdict {
	case thread.Protected:
		return protected(d) + " Read it with " + fmt.Sprintf("`/wb changes r%d`", run.Tag) + "; " + apply(" --protected") + " goes ahead."
	case thread.Conflicted:
		return conflicts(d) + fmt.Sprintf("\n\n`/wb retry r%d` does the work again on the latest commit.", run.Tag)
	case thread.FromFork:
		offer := "Here is the patch as a diff."
		if d.Suggestions > 0 {
			offer = "The patch is offered as a diff, and as " + plural(d.Suggestions, "suggestion") + " in a review."
		}
		return "These commits are not on a branch of this repository, so nothing is pushed: they would run its CI with its secrets. " + offer
	case thread.HeadGone:
		return "This pull request is closed, or its branch is gone. " + apply(" --pr") + " opens a new one with the changes."
	case thread.HeadIsDefault:
		return markdown.Code(d.TargetBranch) + " is the default branch, which I never push to. " + apply(" --pr") + " opens a pull request instead."
	case thread.NeedsWorkflows:
		return "⚠️ Nothing was pushed: changing " + names(d.Paths) + " takes the Workflows permission, which the App lacks. " +
			"The patch is kept; once the App has it, use " + apply(" --protected") + "."
	case thread.NeedsLFS:
		return "⚠️ Nothing was pushed: this repository keeps " + names(d.Paths) + " in Git LFS, to which I cannot upload. The patch is kept."
	case thread.Unresolved:
		return fmt.Sprintf("⚠️ Nothing was pushed: the merge still has conflict markers in %s. `/wb send r%d TEXT` asks the agent to go on.", names(d.Paths), run.Tag)
	case thread.NotMerged:
		return fmt.Sprintf("⚠️ Nothing was pushed: the run's result lacks the base branch's changes to %s, so a merge would undo them. `/wb retry r%d` starts again.",
			names(d.Paths), run.Tag)
	case thread.BaseMoved:
		return "⚠️ Nothing was pushed: the commit that the run merged is no longer on the base branch. `/wb update` merges the branch as it is now."
	case thread.Unverified:
		return heldBack(run, apply(""))
	case thread.PushRefused:
		return blocks("⚠️ GitHub refused the push:", fence(d.Reason, "text", 2000),
			"The patch is kept. "+apply("")+" tries again, and "+apply(" --pr")+" opens a pull request.")
	case thread.Undelivered:
		return "⚠️ The changes were not delivered: " + markdown.Text(d.Reason, 500) + ". " + apply("") + " tries again."
	default:
		return blocks(stillConflicts(d), p.leftBehind(d))
	}
}

func stillConflicts(d *thread.Delivery) string {
	if d.Merge == nil {
		return ""
	}
	return "⚠️ The pull request still conflicts with " + markdown.Code(d.Merge.Branch) + " in " + names(d.Merge.Conflicts) + ". `/wb update` resolves that."
}

func (p Page) leftBehind(d *thread.Delivery) string {
	if d.LeftOn == "" {
		return ""
	}
	return "⚠️ That is only the agent's work. Others have pushed to " + p.branch(d.LeftOn) + ", and their commits are still only there."
}

func protected(d *thread.Delivery) string {
	var reasons []string
	if len(d.Paths) > 0 {
		reasons = append(reasons, "touches protected paths ("+names(d.Paths)+")")
	}
	if len(d.Redacted) > 0 {
		reasons = append(reasons, "adds `[redacted]` where a secret stood ("+names(d.Redacted)+")")
	}
	return "🔒 Nothing was pushed: the patch " + strings.Join(reasons, " and ") + "."
}

func conflicts(d *thread.Delivery) string {
	files := make([]string, len(d.Conflicts))
	for i, conflict := range d.Conflicts {
		files[i] = markdown.Code(conflict.Path) + ": " + markdown.Text(conflict.Reason, 200)
		if conflict.Redacted {
			files[i] += " (the platform blanked out a secret as `[redacted]` in a line that the patch must match)"
		}
	}
	return "⚠️ The patch does not apply to " + markdown.Code(cmp.Or(d.TargetBranch, "its base")) + ":\n" + list(files, len(files), 5000)
}

// PathsTooLong is the warning, in plain text, for changes that were left out of a patch.
func PathsTooLong(paths []string) string {
	first := markdown.Cut(paths[0], 150) + "…" + markdown.Shorten(path.Base(paths[0]), 150)
	return fmt.Sprintf("Left out %s with a path of more than 4,096 bytes, such as %s.", plural(len(paths), "file"), first)
}

// AddsConflictMarkers is the warning, in plain text, for a patch that is no merge.
func AddsConflictMarkers(paths []string) string {
	return "The changes add conflict markers to " + markdown.Shorten(strings.Join(paths, ", "), 400) + "."
}

// Applied answers /wb apply.
func (p Page) Applied(run *thread.Run, d *thread.Delivery, diff string) string {
	switch d.Verdict {
	case thread.Applied:
		return blocks(fmt.Sprintf("✅ Applied %s to %s as %s.", tags(d.Runs), markdown.Code(d.TargetBranch), commit(d.Commit)), unchecked(d), stillConflicts(d), p.leftBehind(d))
	case thread.AlreadyApplied:
		return fmt.Sprintf("Already applied: the changes of r%d are in %s.", run.Tag, commit(d.Commit))
	case thread.Pushed:
		return blocks(fmt.Sprintf("✅ The changes of %s are in #%d.", tags(d.Runs), d.Pull), p.leftBehind(d))
	default:
		told := blocks(fmt.Sprintf("**r%d** was not applied.", run.Tag), p.problem(run), p.location(run))
		if diff != "" {
			told = blocks(told, fence(diff, "diff", markdown.MaxBody-len(told)-100))
		}
		return told
	}
}

func tags(runs []int) string {
	words := make([]string, len(runs))
	for i, tag := range runs {
		words[i] = fmt.Sprintf("r%d", tag)
	}
	return markdown.Shorten(strings.Join(words, ", "), 500)
}

// Diff answers /wb changes, with the patch or with the problem that kept it away.
func (p Page) Diff(run *thread.Run, diff string, problem *thread.Delivery) string {
	if problem != nil {
		return fmt.Sprintf("I could not get the changes of r%d: %s.", run.Tag, markdown.Text(problem.Reason, 500))
	}
	heading := fmt.Sprintf("The changes of **r%d** ([whole patch](%s/patch)):", run.Tag, p.RunURL(run))
	if run.BuildsOnEarlier() {
		heading = fmt.Sprintf("The changes of **r%d**, after those that it builds on ([its own patch](%s/patch)):", run.Tag, p.RunURL(run))
	}
	return blocks(heading, fence(diff, "diff", markdown.MaxBody-len(heading)-100))
}
