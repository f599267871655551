package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"wbbot/internal/bot/render"
	"wbbot/internal/mcp/watch"
	"wbbot/internal/workbenches"
)

// result is how a run ended. Its keys are those of the MCP tool wait.
type result struct {
	RunID         string             `json:"run_id"`
	SessionID     string             `json:"session_id"`
	Status        workbenches.Status `json:"status"`
	FinalResponse string             `json:"final_response"`
	Error         string             `json:"error,omitempty"`
	CancelReason  string             `json:"cancel_reason,omitempty"`
	Branch        string             `json:"branch,omitempty"`
	TotalUsage    workbenches.Usage  `json:"total_usage"`
	watch.Ending
	Returned []workbenches.OutcomeFile `json:"files,omitempty"`
}

func resultOf(ctx context.Context, log *watch.Log) result {
	ending := log.Ending(ctx)
	return result{
		RunID: log.Run.ID, SessionID: log.Run.SessionID, Status: log.Status(), FinalResponse: log.State.FinalText(), Error: log.State.Error,
		CancelReason: log.State.CancelReason, Branch: log.Branch, TotalUsage: log.State.Usage, Ending: ending, Returned: ending.Files,
	}
}

func (r result) writeJSON(w io.Writer) error { return json.NewEncoder(w).Encode(r) }

// writeText leaves out the final response, which was printed as it came.
func (r result) writeText(w io.Writer) error {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	for _, f := range r.Findings {
		add("%s", findingLine(f))
	}
	if r.FindingsError != "" {
		add("Its findings are unknown: %s", r.FindingsError)
	}
	if r.Changes != nil {
		for _, file := range r.Changes.Files {
			add("Changed %s (+%d -%d)", file.Path, file.Added, file.Removed)
		}
	}
	for _, file := range r.Returned {
		add("Returned %s", file.Path)
	}
	if r.Verification != nil {
		add("%s", verdictLine(*r.Verification))
	}
	for _, warning := range r.Warnings {
		add("Warning: %s", warning)
	}
	if r.Branch != "" {
		add("Pushed to the branch %s.", r.Branch)
	}
	if r.PullRequest != nil {
		add("Pull request: %s", r.PullRequest.URL)
	}
	end := fmt.Sprint(r.RunID, " ", r.Status)
	if usd, _ := r.TotalUsage.Cost(); usd > 0 {
		end += ", for " + render.Spent(usd, r.TotalUsage.CostEstimated)
	}
	add("%s", strings.TrimSuffix(end+": "+cmp.Or(r.Error, r.CancelReason), ": "))
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}

// findingLine has the form of a compiler's errors, which editors and terminals make into links.
func findingLine(f watch.Finding) string {
	line := cmp.Or(f.Path, "finding")
	if f.Line > 0 {
		line += fmt.Sprint(":", f.Line)
	}
	if line += ": " + f.Message; f.Rule != "" {
		line += " (" + f.Rule + ")"
	}
	return line
}

func verdictLine(v workbenches.Verification) string {
	var line string
	switch {
	case v.Verified && v.ReportedBy != "":
		line = "Verified, as reported by " + v.ReportedBy + "."
	case v.Verified:
		line = "Verified."
	case v.Failure != nil:
		line = fmt.Sprintf("Not verified: %q fails. %s", v.Failure.Command, v.Failure.WithoutPatch.Sentence())
	default:
		line = "Not verified: " + cmp.Or(v.Reason, "its checks were not run") + "."
	}
	if len(v.ChangedTests) > 0 {
		line += " The patch changes or deletes existing tests: " + strings.Join(v.ChangedTests, ", ")
	}
	return line
}
