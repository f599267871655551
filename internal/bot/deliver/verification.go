package deliver

import (
	"context"
	"slices"

	"wbbot/internal/bot/thread"
	"wbbot/internal/text/verdict"
	"wbbot/internal/workbenches"
)

// inspectVerification notes what came of the repository's checks. Only the engine's word counts.
func (j *job) inspectVerification(ctx context.Context, outcome *thread.Outcome) error {
	if !j.Embedded {
		return nil
	}
	if announced := j.run.State.Outcome; announced != nil && announced.Verified != nil {
		summary, err := j.summary(ctx, j.run)
		if err != nil {
			return err
		} else if summary.Verification != nil {
			outcome.Verification = new(summary.Verification.Within(verdict.OutputBytes))
			return nil
		}
	}
	if j.run.Needs.Verify && outcome.Patch == thread.PatchKept { // so that it is held back like one that failed
		outcome.Verification = &workbenches.Verification{Reason: "the repository's checks were not run"}
	}
	return nil
}

// lastChanged is the run whose checks speak for a delivery: its checkout held the changes of all the earlier ones.
func (j *job) lastChanged() *thread.Run { return j.runs.Unapplied(j.run).Newest() }

// holdBack leaves changes that are not verified on the run's branch, for a person to decide on.
func (j *job) holdBack(ctx context.Context) error {
	if err := j.pushToRunBranch(ctx); err != nil || j.report.Delivery.Verdict != thread.Pushed {
		return err
	}
	if err := j.restateVerdict(ctx, j.runs.LastPushed(j.run).Pull); err != nil {
		return err
	}
	j.reportProblem(&thread.Delivery{Verdict: thread.Unverified})
	return nil
}

// compareWithChecked finds out whether the delivered commit has the very files that were checked.
func (j *job) compareWithChecked(ctx context.Context) error {
	d, run := j.report.Delivery, j.lastChanged()
	if d == nil || d.Commit == "" || run.Verification() == nil {
		return nil
	}
	checked, err := j.build(ctx, run.Target.Base, thread.Runs{run}, run.Merged())
	var delivered string
	if err == nil {
		delivered, err = j.repo.Git().Tree(ctx, d.Commit)
	}
	if err == nil {
		d.Differs = delivered != checked.Tree
	} else if _, final := deliveryForError(err); final { // the delivery stands, with nothing claimed for it
		d.Differs, err = true, nil
	}
	return err
}

// pullVerdict is the verdict for the pull request that holds the delivered commit, or nil if that was not checked.
func (j *job) pullVerdict(ctx context.Context) (*verdict.Verdict, error) {
	last := j.lastChanged()
	if err := j.compareWithChecked(ctx); err != nil || last.Verification() == nil {
		return nil, err
	}
	d := j.report.Delivery
	v := &verdict.Verdict{Verification: *last.Verification(), Base: last.Target.Base, Commit: d.Commit, Differs: d.Differs}
	for _, run := range j.runs.Unapplied(j.run) {
		if earlier := run.Verification(); earlier != nil && run != last && run.Pull == 0 { // its changes arrive together with these
			unlisted := v.ChangedTestCount - len(v.ChangedTests) + earlier.ChangedTestCount - len(earlier.ChangedTests)
			v.ChangedTests = slices.Compact(slices.Sorted(slices.Values(slices.Concat(v.ChangedTests, earlier.ChangedTests))))
			v.ChangedTestCount = len(v.ChangedTests) + unlisted
		}
	}
	return v, nil
}

// restateVerdict brings the verdict of a pull request up to date with the commit that was just added to it.
func (j *job) restateVerdict(ctx context.Context, pull int) error {
	wasChecked := func(r *thread.Run) bool { return r.Verification() != nil }
	if pull == 0 || j.lastChanged().Pull == pull || !slices.ContainsFunc(j.runs.Lineage(j.run), wasChecked) {
		return nil
	}
	v, err := j.pullVerdict(ctx)
	if err != nil {
		return err
	}
	return j.repo.RewordOwnPull(ctx, pull, func(body string) string { return verdict.Head(body, v) })
}
