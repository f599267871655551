package deliver

import (
	"context"
	"slices"
	"strings"

	"wbbot/internal/bot/ghqueue"
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/review"
	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/workbenches/rdjson"
)

// diff is the pull request's diff at the run's commit.
func (j *job) diff(ctx context.Context) (review.Diff, error) {
	diff := review.Diff{}
	subject, err := j.subject(ctx)
	if err != nil {
		return nil, err
	}
	comparison, err := j.repo.Compare(ctx, subject.Pull.BaseSHA, j.run.Target.Head)
	if err != nil && !ghapp.IsRefusal(err) {
		return nil, err
	}
	for _, file := range comparison.Files {
		diff.Add(file.Path, file.Patch)
	}
	return diff, nil
}

// postFindings posts the new findings of review.json as one review, and minimizes the comments that are now outdated.
func (j *job) postFindings(ctx context.Context) error {
	content, err := j.returnedFile(ctx, j.run, rdjson.File, rdjson.MaxBytes+1)
	if err != nil {
		return err
	}
	diff, err := j.diff(ctx)
	if err != nil {
		return err
	}
	if j.run.Target.Base != j.run.Target.Head { // its line numbers are not the pull request's
		diff = nil
	}
	notes, unreadable := review.Findings(content, diff)
	if unreadable != nil {
		j.report.Review = &thread.Review{Problem: unreadable.Error()}
		return nil //nolint:nilerr // the thread is told, and the patch still goes out
	}
	previous := j.runs.Where(func(r *thread.Run) bool {
		return r != j.run && r.Version.Name == j.run.Version.Name && r.Review != nil && r.Review.Problem == ""
	}).Newest()
	var posted []thread.Finding
	if previous != nil {
		posted = previous.Review.Open
	}
	compared := review.Compare(j.run, notes, posted)
	j.report.Review = &thread.Review{Found: len(notes), Fresh: len(compared.Fresh), Open: compared.Open}
	if len(compared.Fresh) > 0 {
		j.writes = append(j.writes, ghqueue.Write{Key: j.run.ReviewKey(), Review: new(j.page().Findings(j.run, compared.Fresh))})
	}
	if previous == nil || previous.Tag > j.run.Tag || j.run.BuildsOnEarlier() {
		return nil
	}
	return j.minimizeOutdated(ctx, previous, compared)
}

func (j *job) minimize(what ghqueue.Minimize) {
	j.writes = append(j.writes, ghqueue.Write{Key: "fold/" + what.Key + what.NodeID, Priority: ghqueue.Normal, Minimize: &what})
}

func (j *job) minimizeOutdated(ctx context.Context, previous *thread.Run, compared review.Comparison) error {
	if !previous.Quiet {
		j.minimize(ghqueue.Minimize{Key: previous.StatusKey()})
	}
	if len(compared.Gone) == 0 {
		return nil
	}
	for _, run := range j.runs {
		from := func(f thread.Finding) bool { return f.Run == run.Tag }
		if slices.ContainsFunc(compared.Gone, from) && !slices.ContainsFunc(compared.Open, from) {
			j.minimize(ghqueue.Minimize{Key: run.ReviewKey()})
		}
	}
	bot, err := j.repo.BotLogin(ctx)
	if err != nil {
		return err
	}
	threads, err := j.repo.ReviewThreads(ctx, j.thread.Number)
	if err != nil && !ghapp.IsRefusal(err) {
		return err
	}
	for _, t := range threads {
		first := t.Comments[0]
		gone := slices.ContainsFunc(compared.Gone, func(f thread.Finding) bool { return strings.HasSuffix(first.Body, ghqueue.Marker(f.ID)) })
		// GitHub collapses resolved and outdated threads itself. One with replies is a discussion, and stays visible.
		if gone && first.Author == bot && len(t.Comments) == 1 && !t.Resolved && !t.Outdated {
			j.minimize(ghqueue.Minimize{NodeID: first.NodeID})
		}
	}
	return nil
}

// offerAsDiff shows a patch that may not be pushed: as a diff and, where it fits the pull request, as suggestions.
func (j *job) offerAsDiff(ctx context.Context) error {
	if err := j.show(ctx); err != nil {
		return err
	}
	var notes []review.Note
	if j.thread.IsPull && j.run.HasPatch() {
		diff, err := j.diff(ctx)
		if err != nil {
			return err
		}
		own, err := j.patch(ctx, j.run)
		if err != nil {
			return err
		}
		notes = review.Suggestions(own.text, diff)
		notes = notes[:min(len(notes), render.MaxRemarks)]
	}
	if len(notes) > 0 {
		for i := range notes {
			notes[i].ID = "suggestion/" + j.run.ID
		}
		j.writes = append(j.writes, ghqueue.Write{Key: "suggestions/" + j.run.ID, Review: new(j.page().Suggestions(j.run, notes))})
	}
	j.reportDelivery(thread.Delivery{Verdict: thread.FromFork, Suggestions: len(notes)})
	return nil
}
