package deliver

import (
	"context"
	"slices"

	"wbbot/internal/bot/ghqueue"
	"wbbot/internal/bot/pastreviews"
	"wbbot/internal/bot/review"
	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/gitops"
	"wbbot/internal/workbenches/rdjson"
)

// diff is the pull request's diff at the run's commit, or nil if GitHub will not give it.
func (j *job) diff(ctx context.Context) (review.Diff, error) {
	diff := review.Diff{}
	subject, err := j.subject(ctx)
	if err != nil {
		return nil, err
	}
	comparison, err := j.repo.PullDiff(ctx, subject, j.run.Target.Head)
	if ghapp.IsRefusal(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for _, file := range comparison.Files {
		diff.Add(file.Path, file.Patch)
	}
	return diff, nil
}

// postFindings posts a run's new findings as one review, and minimizes the comments that are now outdated. file names
// the returned file that has them. Without one, a review still reports the earlier findings that stand.
func (j *job) postFindings(ctx context.Context, file string) error {
	if file == "" && j.runs.LastReview(j.run) == nil {
		return nil
	}
	var report rdjson.Report
	if file != "" {
		content, err := j.returnedFile(ctx, j.run, file, rdjson.MaxBytes+1)
		if err != nil {
			return err
		}
		if report, err = rdjson.Parse(file, content); err != nil {
			j.report.Review = &thread.Review{File: file, Problem: err.Error()}
			return nil //nolint:nilerr // the thread is told, and the patch still goes out
		}
	}
	past, err := pastreviews.Load(ctx, j.repo, j.Queue, j.thread, j.runs, j.run)
	if err != nil {
		return err
	}
	result, ruledOut, err := j.result(ctx, report, past)
	if err != nil {
		return err
	}
	if file == "" { // it has said nothing of any finding
		result.Complete, result.Moved = false, false
	}
	compared := review.Compare(result, past.Past)
	j.report.Review = &thread.Review{Open: compared.Open, Dismissed: ruledOut + compared.Dismissed}
	if len(compared.Fresh) > 0 {
		j.writes = append(j.writes, ghqueue.Write{Key: j.run.ReviewKey(), Review: new(j.page().Findings(j.run, compared.Fresh))})
	}
	j.report.Fixed, j.report.Dismissed = nil, nil
	for _, gone := range compared.Gone {
		j.report.Fixed = append(j.report.Fixed, gone.ID)
	}
	for _, dismissed := range past.Dismissed {
		j.report.Dismissed = append(j.report.Dismissed, dismissed.ID)
	}
	isNoReview := file == "" && (j.run.Continues() || j.run.HasPatch())
	if isNoReview || past.Last == nil || past.Last.Tag > j.run.Tag || j.run.BuildsOnEarlier() {
		return nil
	}
	return j.minimizeOutdated(ctx, past, compared)
}

// result places a report's findings in the diff. It drops those in skipped paths, and drops and counts those that a note rules out.
func (j *job) result(ctx context.Context, report rdjson.Report, past pastreviews.Reviews) (r review.Result, ruledOut int, err error) {
	r = review.Result{Run: j.run, Fixed: report.Fixed, Complete: j.run.Version.Free}
	if j.run.Target.Base == j.run.Target.Head { // or its line numbers are not the pull request's
		if r.Diff, err = j.diff(ctx); err != nil {
			return r, 0, err
		}
	}
	notes, err := j.Threads.Notes(ctx, j.repo.ID)
	if err != nil {
		return r, 0, err
	}
	for _, finding := range review.Findings(report.Diagnostics, r.Diff) {
		switch {
		case gitops.MatchesPath(j.run.Rules.SkipPaths, finding.Path):
		case slices.ContainsFunc(notes, finding.IsRuledOutBy):
			ruledOut++
		default:
			r.Notes = append(r.Notes, finding)
		}
	}
	if r.Moved = past.Last != nil && past.Last.Target.Base != j.run.Target.Base; r.Moved && !r.Complete && len(past.Open) > 0 {
		since, err := j.repo.Compare(ctx, past.Last.Target.Base, j.run.Target.Base)
		if err != nil && !ghapp.IsRefusal(err) {
			return r, 0, err
		}
		for _, file := range since.Files {
			r.Changed = append(r.Changed, file.Path, file.OldPath)
		}
	}
	return r, ruledOut, nil
}

func (j *job) minimize(what ghqueue.Minimize) {
	j.writes = append(j.writes, ghqueue.Write{Key: "fold/" + what.Key + what.NodeID, Priority: ghqueue.Normal, Minimize: &what})
}

func (j *job) minimizeOutdated(ctx context.Context, past pastreviews.Reviews, compared review.Comparison) error {
	if tight, err := j.Queue.IsTight(ctx, j.repo.InstallationID); tight || err != nil {
		return err
	}
	if !past.Last.Quiet && !past.Last.Reply {
		j.minimize(ghqueue.Minimize{Key: past.Last.StatusKey()})
	}
	for _, run := range j.runs {
		from := func(f thread.Finding) bool { return f.Run == run.Tag }
		if slices.ContainsFunc(compared.Gone, from) && !slices.ContainsFunc(compared.Open, from) {
			j.minimize(ghqueue.Minimize{Key: run.ReviewKey()})
		}
	}
	for _, gone := range compared.Gone {
		// GitHub collapses resolved and outdated threads itself. One with replies is a discussion, and stays visible.
		if t := past.Threads[gone.ID]; len(t.Comments) == 1 && !t.Resolved && !t.Outdated {
			j.minimize(ghqueue.Minimize{NodeID: t.Comments[0].NodeID})
		}
	}
	return nil
}
