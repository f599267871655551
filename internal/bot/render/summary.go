package render

import (
	"wbbot/internal/bot/thread"
	"wbbot/internal/text/verdict"
)

// Summary is all that the bot says of a run's state. The status comment and the run's web page only lay it out, so
// they cannot disagree. Its texts are trusted Markdown, and empty where there is nothing to say.
type Summary struct {
	Status  thread.DisplayStatus
	Verdict *verdict.Verdict // nil if the patch was not checked
	// Situation says what the run is doing, what holds it up, or what ended it early.
	Situation string

	// These are empty until the run is done.
	Findings string
	// Changes says what the run changed, or why there is no patch. ChangesInBrief is the same without the list of files.
	Changes, ChangesInBrief string
	// Delivery says where the changes went, or why they did not.
	Delivery string

	Offers []Offer
}

// Summary sums up a run.
func (p Page) Summary(run *thread.Run) Summary {
	s := Summary{
		Status: run.DisplayStatus(), Verdict: verdictOn(run), Offers: p.offersFor(run),
		Situation: blocks(resolving(run), why(run), leftOut(run), activity(run)),
	}
	if run.Phase == thread.Done {
		s.Findings, s.Delivery = findings(run), blocks(p.location(run), p.problem(run))
		s.Changes, s.ChangesInBrief = changes(run.Outcome), changesWith(run.Outcome, changedCount)
	}
	return s
}
