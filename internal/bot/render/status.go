package render

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"wbbot/internal/bot/thread"
	"wbbot/internal/gitops"
	"wbbot/internal/text/markdown"
	"wbbot/internal/workbenches"
)

var statusLabels = map[thread.DisplayStatus]struct{ sign, words string }{
	thread.IsWaiting:   {"⏳", "Waiting for budget"},
	thread.IsQueued:    {"⏳", "Queued"},
	thread.IsRunning:   {"⚙️", "Running"},
	thread.IsAsking:    {"💬", "Waiting for an answer"},
	thread.IsParked:    {"⏸️", "Parked"},
	thread.IsCompleted: {"✅", "Completed"},
	thread.IsFailed:    {"❌", "Failed"},
	thread.IsStopped:   {"⏹️", "Stopped"},
	thread.IsContinued: {"⏩", "Continued"},
}

// StatusLabel words a run's state.
func StatusLabel(s thread.DisplayStatus) string { return statusLabels[s].words }

// shownStatus keeps a run "running" until its delivery can be told together with its result.
func shownStatus(run *thread.Run) thread.DisplayStatus {
	if run.Phase == thread.Finishing && !run.IsParked() {
		return thread.IsRunning
	}
	return run.DisplayStatus()
}

// Status is the comment that follows a run from start to end.
func (p Page) Status(run *thread.Run) string {
	status := statusLabels[shownStatus(run)]
	top := blocks(
		fmt.Sprintf("%s **r%d** · %s · **%s**\n%s", status.sign, run.Tag, markdown.Code(run.Version.Name), status.words, p.facts(run)),
		verification(run), resolving(run), Why(run), leftOut(run), activity(run), plan(run.State.Plan))
	if run.Phase != thread.Done {
		return blocks(top, hint(run))
	}
	bottom := blocks(findings(run.Review), changes(run.Outcome), p.returned(run), p.location(run), p.problem(run), p.next(run))
	room := markdown.MaxBody - len(top) - len(bottom) - 200
	var diff string
	if run.Outcome != nil && run.Outcome.Diff != "" {
		diff = "<details><summary>Diff</summary>\n\n" + fence(run.Outcome.Diff, "diff", room/2) + "\n\n</details>"
	}
	return blocks(top, markdown.Excerpt(run.State.FinalText(), room-len(diff)), bottom, diff)
}

func (p Page) facts(run *thread.Run) string {
	var follows string
	if run.Continues() {
		follows = fmt.Sprintf("follows r%d", run.FollowUp.Of)
	}
	return joined(" · ", "On "+commit(run.Target.Base), follows, Elapsed(run), Cost(run), "[details]("+p.RunURL(run)+")")
}

// Elapsed says how long a run has worked, or "" before there is anything to say.
func Elapsed(run *thread.Run) string {
	switch {
	case run.Ended() && !run.StartedAt().IsZero():
		return Duration(run.State.EndedAt.Sub(run.StartedAt()))
	case run.Ended() || run.StartedAt().IsZero():
		return ""
	case run.Minutes == 0:
		return "under a minute"
	default:
		return fmt.Sprintf("%d min", run.Minutes)
	}
}

// Why says what holds a run up, or what ended it early.
func Why(run *thread.Run) string {
	switch {
	case run.Waiting && !run.Ended():
		return "Other runs have reserved what is left of today's budget. This one starts when they end."
	case run.Completed():
		return ""
	case run.Stop.Reason != "":
		return stopped(run)
	case run.State.Status == workbenches.StatusFailed:
		return failure(run.State.Error)
	case run.State.Status == workbenches.StatusCancelled:
		return joined(": ", "It was stopped on the platform", markdown.Text(run.State.CancelReason, 300)) + "."
	default:
		return ""
	}
}

// failure gives the cause in a line. What follows that line is usually a program's output, and is shown as such.
func failure(message string) string {
	cause, output, _ := strings.Cut(strings.TrimSpace(message), "\n")
	switch {
	case cause == "" || message == string(workbenches.StatusFailed):
		return "The platform gave no reason."
	case output == "":
		return markdown.Excerpt(cause, 3000)
	default:
		return blocks(markdown.Excerpt(cause, 1000), fence(strings.Trim(output, "\r\n"), "text", 3000))
	}
}

func leftOut(run *thread.Run) string {
	var parts []string
	add := func(was bool, part string) {
		if was {
			parts = append(parts, part)
		}
	}
	model, needs := run.Model, run.Needs
	add(model.LeftOut && model.ID != "", "the model "+markdown.Code(model.ID))
	add(model.LeftOut && model.Effort != "", "the effort "+markdown.Code(string(model.Effort)))
	add(needs.LeftOut && needs.Environment, "the config's `environment`")
	add(needs.LeftOut && needs.Verify, "the config's `verify`")
	if len(parts) == 0 {
		return ""
	}
	last := len(parts) - 1
	return "⚠️ Left out, because the hosted platform offers no such choice: " + joined(" and ", joined(", ", parts[:last]...), parts[last]) + "."
}

func stopped(run *thread.Run) string {
	switch run.Stop.Reason {
	case thread.Cancelled:
		return "Cancelled by " + person(run.Stop.By) + "."
	case thread.Parked:
		if run.ContinuedBy != 0 {
			return fmt.Sprintf("It was parked, and goes on as r%d.", run.ContinuedBy)
		} else if !run.IsParked() {
			return "It was parked, and no answer came within seven days."
		}
		return "It has stopped while it waits, and costs nothing. An answer by " +
			run.Stop.At.Add(thread.ParkedFor).UTC().Format("2 January, 15:04 UTC") + " continues it with its changes."
	case thread.OverCost:
		return "It reached its limit of " + USD(run.Rules.RunUSD) + "."
	case thread.OverTime:
		return "It reached its limit of " + plural(run.Rules.MaxMinutes, "minute") + "."
	case thread.OverAsking:
		return "It kept asking for things that nobody could give."
	case thread.Outdated:
		return "A newer push replaced it."
	case thread.Closed:
		return "The thread was closed."
	case thread.Uninstalled:
		return "The App was removed from the repository."
	default:
		return run.Stop.Detail
	}
}

func plan(items []workbenches.PlanItem) string {
	lines := make([]string, len(items))
	for i, item := range items {
		text := markdown.Text(item.Text, 200)
		switch item.Status {
		case workbenches.PlanCompleted:
			lines[i] = "[x] " + text
		case workbenches.PlanInProgress:
			lines[i] = "[ ] **" + text + "**"
		case workbenches.PlanCancelled:
			lines[i] = "[ ] ~~" + text + "~~"
		default:
			lines[i] = "[ ] " + text
		}
	}
	return list(lines, len(lines), 6000)
}

func hint(run *thread.Run) string {
	if run.Ended() || run.Stop.Reason != "" {
		return ""
	}
	return fmt.Sprintf("`/wb cancel r%d` stops it.", run.Tag)
}

func findings(review *thread.Review) string {
	switch {
	case review == nil:
		return ""
	case review.Problem != "":
		return "⚠️ `review.json` gave no review: " + markdown.Text(review.Problem, 300) + "."
	case review.Found == 0:
		return "**No findings.**"
	case review.Fresh == review.Found:
		return "**" + plural(review.Found, "finding") + "**, in a review."
	default:
		return fmt.Sprintf("**%s**: %d new, %d already on this pull request.", plural(review.Found, "finding"), review.Fresh, review.Found-review.Fresh)
	}
}

func changes(outcome *thread.Outcome) string {
	if outcome == nil {
		return ""
	}
	var warnings []string
	for _, warning := range outcome.Warnings {
		warnings = append(warnings, "⚠️ "+sentence(markdown.Text(warning, thread.MaxWarningBytes)))
	}
	if outcome.Patch != thread.PatchKept {
		return blocks(NoPatch(outcome), history(outcome), blocks(warnings...))
	} else if outcome.Changed == 0 {
		return blocks(history(outcome), blocks(warnings...))
	}
	files := make([]string, len(outcome.Files))
	for i, file := range outcome.Files {
		files[i] = fileChange(file)
	}
	heading := fmt.Sprintf("**Changed %s** (+%d −%d)", plural(outcome.Changed, "file"), outcome.Added, outcome.Removed)
	return blocks(history(outcome), heading+"\n"+list(files, outcome.Changed, 5000), blocks(warnings...))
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

// next names the commands that make sense now.
func (p Page) next(run *thread.Run) string {
	if run.IsParked() || run.ContinuedBy != 0 {
		return ""
	}
	var offers []string
	offer := func(verb, does string) {
		offers = append(offers, fmt.Sprintf("`/wb %s` %s", fmt.Sprintf(verb, run.Tag), does))
	}
	if run.OffersChanges() && run.Applied == "" {
		if run.Pull == 0 && !run.Target.Foreign && (run.Delivery == nil || run.Delivery.Verdict == thread.Pushed) {
			offer("apply r%d", map[bool]string{true: "commits the changes here", false: "opens a pull request"}[p.Thread.IsPull])
		}
		offer("changes r%d", "shows the diff")
	}
	if run.PlatformID != "" {
		offer("send r%d TEXT", "asks for more")
	}
	if !run.Completed() {
		offer("retry r%d", "starts again")
	}
	return "Next: " + strings.Join(offers, " · ")
}
