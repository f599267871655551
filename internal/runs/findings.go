package runs

import (
	"context"
	"slices"

	"wbbot/internal/bot/command"
	"wbbot/internal/bot/pastreviews"
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/bot/threaddb"
	"wbbot/internal/github/ghref"
	"wbbot/internal/text/markdown"
)

const maxReasonBytes = 2000

// findingAt returns the finding that a comment is under, or nil.
func (t *step) findingAt(ctx context.Context, place ghref.Place) (*thread.Finding, error) {
	findings := t.runs.Findings()
	for _, dismissed := range t.thread.Dismissed {
		findings = append(findings, dismissed.Finding)
	}
	if place.ReviewThread == 0 || place.ReviewThread == place.ID || len(findings) == 0 {
		return nil, nil
	}
	first, err := t.repo.ReviewComment(ctx, place.ReviewThread)
	if err != nil {
		return nil, err
	}
	bot, err := t.repo.BotLogin(ctx)
	return pastreviews.PostedAs(findings, first, bot), err
}

// ignore dismisses the finding that /wb ignore is under.
func (t *step) ignore(ctx context.Context, c call, cmd command.Command) error {
	finding, err := t.findingAt(ctx, c.Place)
	switch {
	case err != nil:
		return err
	case finding == nil:
		return refusal(render.NotUnderAFinding)
	case cmd.Always && cmd.Text == "" && finding.Rule == "":
		return refusal(render.NeedsReason)
	}
	var note thread.Note
	if cmd.Always { // the finding's own words are an agent's, and notes are trusted
		if note, err = t.addNote(ctx, c, thread.Note{Text: cmd.Text, Path: finding.Path, Rule: finding.Rule}); err != nil {
			return err
		}
	}
	t.dismiss(thread.Dismissal{Finding: *finding, By: c.Actor, Reason: markdown.OneLine(cmd.Text, maxReasonBytes)})
	t.reply(c.Origin, render.Dismissed(note))
	return nil
}

// dismiss records a dismissal, and takes the finding off the latest check that counts it.
func (t *step) dismiss(d thread.Dismissal) {
	t.thread.Dismissed = append(slices.DeleteFunc(t.thread.Dismissed, func(old thread.Dismissal) bool { return old.ID == d.ID }), d)
	if found := t.runs.Tagged(d.Run); found != nil {
		t.count(threaddb.FindingDismissed, found.Version.Name, d.ID)
	}
	isIt := func(f thread.Finding) bool { return f.ID == d.ID }
	if last := t.runs.Where(func(r *thread.Run) bool { return r.Review != nil && slices.ContainsFunc(r.Review.Open, isIt) }).Newest(); last != nil {
		last.Review.Open, last.Review.Dismissed = slices.DeleteFunc(last.Review.Open, isIt), last.Review.Dismissed+1
	}
}
