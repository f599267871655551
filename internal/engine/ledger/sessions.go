package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strings"

	"wbbot/internal/workbenches"
)

// Continuation is what a run takes over from the earlier runs of its session. It is worked out when the run is ordered.
type Continuation struct {
	SessionID string `json:"session_id"`
	MemoryOf  string `json:"memory_of,omitempty"` // the run whose conversation the agent resumes
	Summary   string `json:"summary,omitempty"`   // of the earlier runs, in case it cannot
	Ref       string `json:"ref,omitempty"`       // to check out, in place of the workspace's
	PatchOf   string `json:"patch_of,omitempty"`  // the run whose patch is applied to that
	Merged    string `json:"merged,omitempty"`    // the commit whose merge is part of those changes
}

// summaryCharacters bounds each task and each result in a summary. The summary keeps the latest that fit in five times as much.
const summaryCharacters = 8000

// LatestRun returns a session's newest run, or [ErrNoSession].
func (l *Ledger) LatestRun(ctx context.Context, sessionID string) (Run, error) {
	if !IsID(sessionID) {
		return Run{}, ErrNoSession
	}
	run, err := scanRun(l.db.QueryRowContext(ctx, selectRuns+`WHERE session = $1 ORDER BY id DESC LIMIT 1`, sessionID))
	if errors.Is(err, ErrNoRun) {
		err = ErrNoSession
	}
	return run, err
}

// Continue returns the continuation of a run that has ended. With sameCheckout, that includes the checkout as the run left it.
func (l *Ledger) Continue(ctx context.Context, earlier Run, sameCheckout bool) (Continuation, error) {
	events, err := readEvents(ctx, l.db, earlier.ID, 0, math.MaxInt64)
	if err != nil {
		return Continuation{}, err
	}
	var state workbenches.State
	var pushed bool
	for _, event := range events {
		state.Apply(event)
		pushed = pushed || event.Type == workbenches.EventDeliveryCompleted
	}
	// A run that ended before its agent began passes on what it was given.
	next := *cmp.Or(earlier.Order.Continuation, &Continuation{})
	next.SessionID, next.Summary = earlier.SessionID, summarize(next.Summary, earlier.Order.Task, state)
	if state.Turn > 0 {
		if next.MemoryOf = ""; earlier.Progress.HasMemory {
			next.MemoryOf = earlier.ID
		}
	}
	switch outcome := earlier.Outcome(); {
	case !sameCheckout:
		next.Ref, next.PatchOf, next.Merged = "", "", ""
	case pushed:
		next.Ref, next.PatchOf, next.Merged = earlier.Branch(), "", ""
	case state.Revision == "": // it ended before it had its checkout
	case outcome != nil && (outcome.Changesets > 0 || outcome.Merged != ""):
		next.Ref, next.PatchOf, next.Merged = state.Revision, earlier.ID, outcome.Merged
	case next.Ref == earlier.Branch(): // it has added nothing to the branch, on which the session stays
	case outcome != nil && outcome.Unchanged:
		next.Ref, next.PatchOf, next.Merged = state.Revision, "", ""
	default: // its own changes are lost, but not those that it was given
		next.Ref = state.Revision
	}
	return next, nil
}

func summarize(before, task string, state workbenches.State) string {
	result := cmp.Or(state.Error, state.CancelReason, state.FinalText(), "(none)")
	summary := fmt.Sprintf("%s\n\nTask: %.[2]*[3]s\n\nResult (%[4]s): %.[2]*[5]s", before, summaryCharacters, task, state.Status, result)
	return strings.TrimSpace(strings.ToValidUTF8(summary[max(0, len(summary)-5*summaryCharacters):], ""))
}

// SaveMemory records that the blob store has the conversation of the run's agent.
func (l *Lease) SaveMemory(ctx context.Context) error {
	return l.write(ctx, func(ctx context.Context, tx *sql.Tx, r *record) error {
		r.Run.Progress.HasMemory = true
		return r.save(ctx, tx)
	})
}
