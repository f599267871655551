package render

import (
	"fmt"
	"strings"

	"wbbot/internal/bot/thread"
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

// Status is the comment that follows a run from start to end.
func (p Page) Status(run *thread.Run) string {
	summary := p.Summary(run)
	status := statusLabels[summary.Status]
	top := blocks(
		fmt.Sprintf("%s **r%d** · %s · **%s**\n%s", status.sign, run.Tag, markdown.Code(run.Version.Name), status.words, p.facts(run)),
		verification(summary.Verdict), summary.Situation, plan(run.State.Plan))
	if run.Phase != thread.Done {
		return blocks(top, hint(run))
	}
	bottom := blocks(summary.Findings, summary.Changes, p.returned(run), summary.Delivery, offers(summary.Offers))
	room := markdown.MaxBody - len(top) - len(bottom) - 200
	diff := foldedDiff(run, room/2)
	return blocks(top, markdown.Excerpt(run.State.FinalText(), room-len(diff)), bottom, diff)
}

// foldedDiff shows a patch that could not be pushed.
func foldedDiff(run *thread.Run, limit int) string {
	if run.Outcome == nil || run.Outcome.Diff == "" {
		return ""
	}
	return "<details><summary>Diff</summary>\n\n" + fence(run.Outcome.Diff, "diff", limit) + "\n\n</details>"
}

func (p Page) facts(run *thread.Run) string {
	var follows string
	if run.Continues() {
		follows = fmt.Sprintf("follows r%d", run.FollowUp.Of)
	} else if run.Opener != nil {
		follows = fmt.Sprintf("follows r%d in #%d", run.Opener.Tag, run.Opener.Number)
	}
	return joined(" · ", "On "+commit(run.Target.Base), occasion(run), follows, Elapsed(run), Cost(run), "[details]("+p.RunURL(run)+")")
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

// why says what holds a run up, or what ended it early.
func why(run *thread.Run) string {
	switch {
	case run.Waiting && !run.Ended() && run.IsOfOrgSchedule():
		return "It starts when a day's budget has room for it. The day ends at midnight UTC, and an organization's schedules leave half of the server's budget to people."
	case run.Waiting && !run.Ended():
		return "Other runs have reserved what is left of today's budget. This one starts when they end."
	case run.Queue != nil && run.DisplayStatus() == thread.IsQueued:
		return fmt.Sprintf("It is number %d in the queue: %s.", run.Queue.Place, markdown.Text(run.Queue.Reason, 200))
	case run.Stop.Reason == thread.Restored:
		return "The server was restored from a back-up in which this run was unfinished, so I took it no further. " +
			"Its work may have been delivered since that back-up."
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
	add(needs.LeftOut && needs.NoSecrets, "keeping the Workbench's secrets from this run")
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
	case thread.Unscheduled:
		return "Its schedule was removed from the config while it waited."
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
