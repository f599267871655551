package render

import (
	"fmt"

	"wbbot/internal/bot/thread"
	"wbbot/internal/text/markdown"
)

// ChangesDropped is the warning, in plain text, for a run of /wb ask that changed files.
const ChangesDropped = "The agent also edited files. A question changes nothing, so those edits were dropped."

// Reply is the one comment of a run that answers as a person would. A run that has no answer shows its status.
func (p Page) Reply(run *thread.Run) string {
	if run.Phase != thread.Done || !run.Completed() || run.State.FinalText() == "" {
		return p.Status(run)
	}
	var changed string
	switch outcome := run.Outcome; {
	case outcome == nil:
		changed = p.problem(run)
	case outcome.Patch == thread.PatchNone:
		changed = warnings(outcome)
	default:
		changed = blocks(changes(outcome), p.location(run), p.problem(run), offers(p.changeOffers(run)))
	}
	footer := "<sub>" + joined(" · ", tags([]int{run.Tag}), markdown.Code(run.Version.Name), Cost(run), "[details]("+p.RunURL(run)+")") + "</sub>"
	top, bottom := verification(verdictOn(run)), blocks(findings(run), changed, p.returned(run), leftOut(run), footer)
	diff := foldedDiff(run, (markdown.MaxBody-len(top)-len(bottom))/2)
	return blocks(top, markdown.Document(run.State.FinalText(), markdown.MaxBody-len(top)-len(bottom)-len(diff)-200), diff, bottom)
}

// ThreadReply answers a review thread for a run. text is the agent's, and may be empty. pushed is the commit with the
// run's changes, if it made any.
func ThreadReply(run *thread.Run, text, pushed string) string {
	const limit = 10_000
	switch {
	case text == "":
		return fmt.Sprintf("I changed these lines in %s.", commit(pushed))
	case pushed == "":
		return blocks(markdown.Document(text, limit), fmt.Sprintf("<sub>r%d · no change</sub>", run.Tag))
	default:
		return blocks(markdown.Document(text, limit), fmt.Sprintf("<sub>r%d · %s</sub>", run.Tag, commit(pushed)))
	}
}

// UnreadableReplies is the warning, in plain text, for a file of replies that is not what the task asked for.
func UnreadableReplies(err error) string {
	return fmt.Sprintf("The agent's answers to review threads, in %s, could not be read: %s", thread.RepliesFile, markdown.OneLine(err.Error(), 300))
}

// StoppedFixing says that own_pulls.ci_rounds is used up by the runs in rounds.
func StoppedFixing(rounds thread.Runs) string {
	return joined(" ", mention(rounds.Newest().Audience()), fmt.Sprintf("CI still fails after %s to fix it (%s), so I have stopped. "+
		"`/wb send TEXT` tells me what to try next.", plural(len(rounds), "attempt"), tags(rounds.Tags())))
}

// occasion says why a run began that nobody asked for.
func occasion(run *thread.Run) string {
	switch {
	case run.FixesCheck():
		return "for the failed check " + markdown.Code(markdown.Shorten(run.Occasion.Failure.Name, 100))
	case run.Occasion.Review:
		return "for the review by " + person(run.Origin.Actor)
	default:
		return ""
	}
}
