package render

import (
	"fmt"

	"wbbot/internal/bot/thread"
	"wbbot/internal/text/verdict"
	"wbbot/internal/workbenches"
)

// verdictOn is the verdict on a run's own patch, or nil if that was not checked.
func verdictOn(run *thread.Run) *verdict.Verdict {
	checked := run.Verification()
	if checked == nil {
		return nil
	}
	v := verdict.Verdict{Verification: *checked, Base: run.Target.Base}
	if d := run.Delivery; d != nil && d.Differs {
		v.Commit, v.Differs = d.Commit, true
	}
	return &v
}

func verification(v *verdict.Verdict) string {
	if v == nil {
		return ""
	}
	return v.Markdown()
}

// activity says what wbbot itself is doing for a live run, while the agent is not at work.
func activity(run *thread.Run) string {
	switch state := run.State; {
	case run.Ended() || run.Stop.Reason != "" || run.Needs.LeftOut:
		return ""
	case run.Needs.Environment && state.Status == workbenches.StatusProvisioning:
		return "Preparing the repository's environment."
	case run.Needs.Verify && state.Turn > 0 && !state.TurnActive:
		return "Running the repository's checks on its changes, if it made any."
	default:
		return ""
	}
}

func heldBack(run *thread.Run, apply string) string {
	if run.Verification() == nil {
		return fmt.Sprintf("✋ Not applied, because the earlier changes are not verified. %s takes them all the same.", apply)
	}
	return fmt.Sprintf("✋ Not applied, because the patch is not verified. %s takes it all the same.", apply)
}

func unchecked(d *thread.Delivery) string {
	if !d.Differs {
		return ""
	}
	return "The branch has other changes than the run had, so the repository's checks have not been run on this commit."
}
