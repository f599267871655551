package render

import (
	"fmt"

	"wbbot/internal/bot/thread"
	"wbbot/internal/text/markdown"
)

// OnlyOnPulls answers /wb update on an issue.
const OnlyOnPulls = "`/wb update` merges the base branch into a pull request, and this is an issue."

// Updated answers a /wb update that met no conflict.
func Updated(d *thread.Delivery) string {
	const notUpdated = "This pull request was not updated: "
	switch d.Verdict {
	case thread.Applied:
		return fmt.Sprintf("✅ Merged %s into %s as %s. There was no conflict.", markdown.Code(d.Merge.Branch), markdown.Code(d.TargetBranch), commit(d.Commit))
	case thread.AlreadyApplied:
		return "This pull request is up to date with " + markdown.Code(d.Merge.Branch) + "."
	case thread.FromFork:
		return notUpdated + "its branch is in a fork, which I cannot push to."
	case thread.HeadGone:
		return notUpdated + "it is closed, or one of its branches is gone."
	case thread.HeadIsDefault:
		return notUpdated + markdown.Code(d.TargetBranch) + " is the default branch, which I never push to."
	case thread.PushRefused:
		return blocks("⚠️ "+notUpdated+"GitHub refused the push.", fence(d.Reason, "text", 2000))
	default:
		return "⚠️ " + notUpdated + markdown.Text(d.Reason, 500) + ". `/wb update` tries again."
	}
}

// NotResolved says why no run was started for the conflicts of /wb update.
func NotResolved(merge *thread.Merge, reason string) string {
	return blocks("This pull request conflicts with "+markdown.Code(merge.Branch)+" in "+names(merge.Conflicts)+", and no run was started to resolve that.", reason)
}

// AlreadyResolving is one such reason.
func AlreadyResolving(run *thread.Run) string {
	return fmt.Sprintf("r%d is already at it. `/wb cancel r%[1]d` stops that run.", run.Tag)
}

// resolving says what a run of /wb update is for.
func resolving(run *thread.Run) string {
	if run.Merge == nil || run.Continues() {
		return ""
	}
	return "Its task is to merge " + markdown.Code(run.Merge.Branch) + ", which conflicts in " + names(run.Merge.Conflicts) + "."
}

// dropped names the changes that a merge leaves out.
func dropped(merge *thread.Merge) string {
	var ofBase, own string
	if len(merge.DropsBase) > 0 {
		ofBase = "⚠️ The merge leaves out changes that " + markdown.Code(merge.Branch) + " made to " + names(merge.DropsBase) + "."
	}
	if len(merge.DropsOwn) > 0 {
		own = "⚠️ The merge takes " + names(merge.DropsOwn) + " from " + markdown.Code(merge.Branch) + ", and so leaves out this branch's changes there."
	}
	return blocks(ofBase, own)
}

// history says how a run's merge or rewritten commits are delivered.
func history(outcome *thread.Outcome) string {
	const rewrote = "The run rebased or amended commits, but I never force-push. "
	switch merge := outcome.Merge; {
	case merge != nil && outcome.Rewritten:
		return blocks(fmt.Sprintf("%sThe same files are delivered as a merge of %s at %s.", rewrote, markdown.Code(merge.Branch), commit(merge.Commit)), dropped(merge))
	case merge != nil:
		return blocks(fmt.Sprintf("**Merges %s** at %s.", markdown.Code(merge.Branch), commit(merge.Commit)), dropped(merge))
	case outcome.Rewritten && outcome.Patch == thread.PatchKept:
		return rewrote + "The same files are delivered as a new commit, on top of the existing ones."
	case outcome.Rewritten && outcome.Patch == thread.PatchNone:
		return rewrote + "As its files are the same, there is nothing to deliver."
	default:
		return ""
	}
}
