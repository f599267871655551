package watch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"wbbot/internal/workbenches"
)

// Ending is what a run left behind.
type Ending struct {
	PullRequest *workbenches.PullRequest `json:"pull_request,omitempty" jsonschema:"As the run or the platform reports it."`
	Changes     *Diffstat                `json:"changes,omitempty"`
	Warnings    []string                 `json:"warnings,omitempty"`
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
	if counts == nil || counts.Links+counts.Warnings > 0 {
		summary, err := l.client.OutcomeSummary(ctx, l.Run.ID)
		if err != nil {
			ending.Warnings = append(ending.Warnings, fmt.Sprint("The outcome's links and warnings are unknown: ", err))
		}
		for _, warning := range summary.Warnings {
			ending.Warnings = append(ending.Warnings, cmp.Or(warning.Message, warning.Code))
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

// Diffstat counts the lines of a patch.
type Diffstat struct {
	Files   []FileStat `json:"files"`
	Added   int64      `json:"added"`
	Removed int64      `json:"removed"`
}

// FileStat is one file of a [Diffstat].
type FileStat struct {
	Path    string `json:"path"`
	Added   int64  `json:"added"`
	Removed int64  `json:"removed"`
	Binary  bool   `json:"binary,omitempty"`
}

// Changes returns a run's patch, which is empty if it changed nothing.
func Changes(ctx context.Context, client *workbenches.Client, id string) (Diffstat, []byte, error) {
	stat := Diffstat{Files: []FileStat{}}
	patch, err := client.Changes(ctx, id)
	if errors.Is(err, workbenches.ErrNoChanges) {
		return stat, nil, nil
	} else if err != nil {
		return stat, nil, err
	}
	files, _, err := gitdiff.Parse(bytes.NewReader(patch))
	if err != nil {
		return stat, nil, fmt.Errorf("the run's patch is malformed: %w", err)
	}
	for _, file := range files {
		counted := FileStat{Path: cmp.Or(file.NewName, file.OldName), Binary: file.IsBinary}
		for _, hunk := range file.TextFragments {
			counted.Added, counted.Removed = counted.Added+hunk.LinesAdded, counted.Removed+hunk.LinesDeleted
		}
		stat.Files, stat.Added, stat.Removed = append(stat.Files, counted), stat.Added+counted.Added, stat.Removed+counted.Removed
	}
	return stat, patch, nil
}
