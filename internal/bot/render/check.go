package render

import (
	"fmt"
	"slices"

	"wbbot/config"
	"wbbot/internal/bot/command"
	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/text/markdown"
)

func checkName(what string) string { return "wbbot / " + what }

// Check is the check run of a run on a pull request.
func (p Page) Check(run *thread.Run) ghapp.Check {
	check := ghapp.Check{
		Name:       checkName(run.Version.Name),
		Commit:     run.Target.Head,
		ExternalID: thread.ButtonID{Number: p.Thread.Number, Tag: run.Tag, RunID: run.ID}.String(),
		DetailsURL: p.RunURL(run),
		Title:      StatusLabel(run.DisplayStatus()),
	}
	if run.Phase != thread.Done {
		// The check shows no progress, which saves the rate limit for the status comment.
		check.Status, check.Summary = "in_progress", blocks(tags([]int{run.Tag})+" is under way.", hint(run))
		if status := run.DisplayStatus(); status == thread.IsQueued || status == thread.IsWaiting {
			check.Status = "queued"
		}
		return check
	}
	check.Status, check.Conclusion, check.Summary = "completed", conclusion(run), p.Status(run)
	if run.Review != nil && run.Review.Problem == "" {
		check.Title = plural(len(run.Review.Open), "finding")
	}
	if run.Completed() && run.IsUnverified() {
		check.Title = "Not verified"
	}
	if slices.ContainsFunc(p.changeOffers(run), func(o Offer) bool { return o.Verb == command.Apply && o.Switch == "" }) {
		check.Buttons = append(check.Buttons, ghapp.Button{ID: string(command.Apply), Label: "Apply", Does: "Commit the changes to this branch"})
	}
	check.Buttons = append(check.Buttons, ghapp.Button{ID: string(command.Retry), Label: "Retry", Does: "Run again on the latest commit"})
	return check
}

// conclusion is "failure" only for a run that broke. Findings are advice, and do not block a merge.
func conclusion(run *thread.Run) string {
	switch status := run.DisplayStatus(); {
	case run.Quiet && run.Stop.Reason == thread.Refused: // a spent budget is not the pull request's fault
		return "neutral"
	case run.Stop.Reason == thread.Restored:
		return "neutral"
	case status == thread.IsFailed:
		return "failure"
	case run.Stop.Reason == thread.OverTime:
		return "timed_out"
	case status == thread.IsStopped:
		return "cancelled"
	case status == thread.IsCompleted && !run.IsUnverified() && (run.Review == nil || len(run.Review.Open) == 0 && run.Review.Problem == ""):
		return "success"
	default:
		return "neutral"
	}
}

// SkippedCheck tells of a trigger that could not start its run.
func SkippedCheck(key, workbench, commit, reason string) ghapp.Check {
	return ghapp.Check{
		Name: checkName(workbench), Commit: commit, ExternalID: key,
		Status: "completed", Conclusion: "neutral", Title: "Not started", Summary: reason,
	}
}

// ProposedConfig is what was found in the config and the Workbenches that a pull request changes.
type ProposedConfig struct {
	Problem           *config.Problem
	WorkbenchMistakes error
	Unchecked         int  // how many Workbenches were too many to check
	NeedsEngine       bool // it changes a Workbench, and runs go to the hosted platform
}

// ConfigCheck tells whether the config in a pull request is valid.
func ConfigCheck(key, commit string, proposed ProposedConfig) ghapp.Check {
	check := ghapp.Check{Name: checkName("config"), Commit: commit, ExternalID: key, Status: "completed", Conclusion: "failure"}
	var said []string
	if proposed.Problem != nil {
		said = append(said, markdown.Code(proposed.Problem.File)+" would stop all new runs:", fence(proposed.Problem.Err.Error(), "text", 10_000))
	}
	if proposed.WorkbenchMistakes != nil {
		said = append(said, "A Workbench with one of these mistakes could not run:", fence(proposed.WorkbenchMistakes.Error(), "text", 10_000))
	}
	switch {
	case proposed.Problem != nil:
		check.Title = "The config is not valid"
	case proposed.WorkbenchMistakes != nil:
		check.Title = "A Workbench is not valid"
	case proposed.Unchecked > 0:
		check.Conclusion, check.Title = "neutral", "Not all was checked"
	default:
		check.Conclusion, check.Title, said = "success", "The config is valid", []string{"It takes effect once it is on the default branch."}
	}
	if proposed.Unchecked > 0 {
		said = append(said, fmt.Sprintf("It changes too many Workbenches to check them all, so I left out %d. `wbbot check` takes any number.", proposed.Unchecked))
	}
	if proposed.NeedsEngine {
		said = append(said, "This server uses the hosted platform, where a Workbench runs only after `wbbot push`.")
	}
	check.Summary = blocks(said...)
	return check
}
