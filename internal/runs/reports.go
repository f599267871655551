package runs

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"wbbot/internal/bot/ghqueue"
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/bot/threaddb"
)

// handleReport notes what an errand did, and tells whoever asked for it.
func (t *step) handleReport(errand *thread.Errand) {
	report, run := errand.Report, t.runs.Tagged(errand.Run)
	t.onCommit(func(ctx context.Context, tx *sql.Tx) error {
		return t.Threads.EndErrand(ctx, tx, t.thread.Ref(), errand.Key)
	})
	for pull, commit := range report.Merged {
		t.runs.Merge(pull, commit)
	}
	for _, run := range t.runs {
		if slices.Contains(report.Removed, run.OnBranch) {
			run.OnBranch, run.OwnTip = "", ""
		}
	}
	switch errand.Kind {
	case thread.Finish:
		t.noteDelivery(run, report)
		run.Phase, run.Review = thread.Done, report.Review
		t.recordResult(run)
		t.count(threaddb.FindingFixed, run.Version.Name, report.Fixed...)
		t.count(threaddb.FindingDismissed, run.Version.Name, report.Dismissed...)
	case thread.Apply:
		t.noteDelivery(run, report)
		t.answerErrand(errand, run, func() string { return t.page().Applied(run, report.Delivery, report.Diff) })
	case thread.Update:
		t.noteUpdate(errand)
	case thread.Show:
		t.answerErrand(errand, run, func() string { return t.page().Diff(run, report.Diff, report.Delivery) })
	case thread.PrepareBase:
		t.noteStart(run, report)
	case thread.CleanUp:
	}
}

func (t *step) answerErrand(errand *thread.Errand, run *thread.Run, answer func() string) {
	switch d := errand.Report.Delivery; {
	case d == nil && errand.Report.Diff == "":
		t.reply(errand.From, render.NothingToOffer(run))
	case d != nil && d.Verdict == thread.Applied: // exempt from the limit on replies
		t.comment("reply/"+errand.From.Source, ghqueue.Urgent, errand.From.Place, answer())
	default:
		t.reply(errand.From, answer())
		if errand.Kind == thread.Apply && d != nil && d.Verdict != thread.AlreadyApplied && d.Verdict != thread.Pushed {
			t.refuseOnPage(errand.From, t.page().Applied(run, d, ""))
		}
	}
}

func (t *step) noteDelivery(run *thread.Run, report *thread.Report) {
	run.Outcome = cmp.Or(report.Outcome, run.Outcome)
	d := report.Delivery
	if d == nil {
		return
	}
	for _, tag := range d.Runs {
		delivered := t.runs.Tagged(tag)
		if delivered.Delivery = nil; d.Pull != 0 {
			delivered.Pull, delivered.AgentsPull = d.Pull, d.AgentsPull
		}
		switch {
		case d.Verdict == thread.Applied || d.Verdict == thread.AlreadyApplied:
			if delivered.Applied = d.Commit; d.Verdict == thread.Applied && delivered.HasPatch() {
				t.count(threaddb.PatchApplied, delivered.Version.Name, "patch/"+delivered.ID)
			}
		case d.Branch != "" && d.Shared:
			delivered.OnBranch, delivered.OwnTip = d.Branch, ""
		case d.Branch != "":
			delivered.OnBranch, delivered.OwnTip = d.Branch, d.Commit
		}
	}
	run.Delivery = d
	if d.Verdict == thread.FromFork && run.Outcome != nil {
		run.Outcome.Diff = report.Diff
	}
}

func (t *step) noteStart(run *thread.Run, report *thread.Report) {
	start := report.Start
	if start == nil {
		t.fail(run, thread.Refused, t.page().BaseNotPrepared(t.runs.Earlier(run), report.Delivery))
		return
	}
	run.Target.Base, run.BaseRef, run.FollowUp.BuildsOnEarlier = start.Base, start.Ref, start.BuildsOnEarlier
	run.FollowUp.EarlierDiff = report.Diff
	if start.IsTargetTip && t.thread.IsPull {
		run.Target.Head = start.Base
	}
	if run.IsLive() && run.IsOutdated(run.Target.Head) && start.IsTargetTip { // the run that it waited for has pushed
		t.stop(run, thread.Stop{Reason: thread.Outdated})
	}
	if !run.Ended() {
		run.Phase = thread.Admitting
	}
}
