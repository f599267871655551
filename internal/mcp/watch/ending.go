package watch

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"

	"wbbot/internal/workbenches"
)

// Ending is what a run left behind.
type Ending struct {
	PullRequest  *workbenches.PullRequest  `json:"pull_request,omitempty" jsonschema:"As the run or the platform reports it."`
	Changes      *Diffstat                 `json:"changes,omitempty"`
	Verification *workbenches.Verification `json:"verification,omitempty" jsonschema:"What wbbot itself saw when it ran the repository's verify commands on the patch."`
	Warnings     []string                  `json:"warnings,omitempty"`
	Review
	Files []workbenches.OutcomeFile `json:"-"`
}

// HasOutcome reports whether the run's archive can be downloaded.
func (l *Log) HasOutcome() bool { return l.State.Outcome != nil || l.Run.OutcomeSize != nil }

// Ending reads the outcome of a run that has ended. What cannot be read is a warning, so that it does not hide the end.
func (l *Log) Ending(ctx context.Context) Ending {
	ending := Ending{PullRequest: cmp.Or(l.Run.PullRequest, l.State.PullRequest)}
	if l.State.OutcomeError != "" {
		ending.Warnings = append(ending.Warnings, "No outcome was kept: "+l.State.OutcomeError)
	}
	if !l.HasOutcome() {
		return ending
	}
	// The announcement's counts spare downloads that would bring nothing.
	counts := l.State.Outcome
	wasChecked := counts != nil && counts.Verified != nil
	if counts == nil || counts.Links+counts.Warnings > 0 || wasChecked {
		summary, err := l.client.OutcomeSummary(ctx, l.Run.ID)
		if err != nil {
			ending.Warnings = append(ending.Warnings, fmt.Sprint("The outcome's links, warnings and verification are unknown: ", err))
		}
		for _, warning := range summary.Warnings {
			ending.Warnings = append(ending.Warnings, cmp.Or(warning.Message, warning.Code))
		}
		if wasChecked {
			ending.Verification = summary.Verification
		}
		ending.PullRequest = cmp.Or(ending.PullRequest, l.linkedPullRequest(summary.Links))
	}
	if counts == nil || counts.Changesets > 0 {
		if stat, _, err := Changes(ctx, l.client, l.Run.ID); err != nil {
			ending.Warnings = append(ending.Warnings, fmt.Sprint("The changed files are unknown: ", err))
		} else if len(stat.Files) > 0 {
			ending.Changes = &stat
		}
	}
	if counts == nil || counts.Artifacts > 0 {
		var err error
		if ending.Files, err = l.client.OutcomeFiles(ctx, l.Run.ID); err != nil {
			ending.Warnings = append(ending.Warnings, fmt.Sprint("The returned files, and any findings among them, are unknown: ", err))
		}
		ending.Review = l.review(ctx, ending.Files)
	}
	return ending
}

var pullNumber = regexp.MustCompile(`/pull/(\d{1,9})\b`)

func (l *Log) linkedPullRequest(links []workbenches.Link) *workbenches.PullRequest {
	for _, link := range links {
		if match := pullNumber.FindStringSubmatch(link.URI); match != nil && link.Kind == workbenches.LinkPullRequest {
			number, _ := strconv.Atoi(match[1]) // nine digits fit
			pull := &workbenches.PullRequest{Number: number, URL: link.URI, Branch: l.Branch}
			if workspace := l.Run.Workspace; pull.Branch == "" && workspace != nil {
				pull.Branch = "workbenches/" + cmp.Or(workspace.Branch, l.Run.SessionID)
			}
			return pull
		}
	}
	return nil
}
