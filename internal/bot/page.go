package bot

import (
	"context"
	"time"

	"wbbot/internal/bot/command"
	"wbbot/internal/bot/thread"
	"wbbot/internal/bot/threaddb"
	"wbbot/internal/github/ghref"
)

// Allows asks GitHub whether someone is in a repository's `who`.
func (b *Bot) Allows(ctx context.Context, repo ghref.Repo, login string) (bool, error) {
	access, err := b.runs.Access(ctx, b.GitHub.Repo(repo), login)
	return err == nil && access.Allowed(), err
}

// PageCommand is a command that someone gave on a run's page.
type PageCommand struct {
	ID    string // a repeat of it does nothing more
	Login string
	// Text is the comment that would say the same. Its first line has only the verb, the tag and switches.
	Text    string
	Choices [][]string // of an answer, one list for each question
}

func pageSource(id string) string { return "page/" + id }

// SubmitFromPage stores a command as an invocation of the run's thread, whose step treats it as it does a comment.
func (b *Bot) SubmitFromPage(ctx context.Context, t thread.Thread, run *thread.Run, c PageCommand) error {
	_, err := b.submit(ctx, thread.Invocation{
		Origin: thread.Origin{
			Source: pageSource(c.ID), Cause: thread.ByPage, Actor: c.Login, Place: ghref.Place{ReviewThread: run.Origin.Place.ReviewThread},
			At: b.Now().Truncate(time.Second), // it is compared with GitHub's times, which have no fractions
		},
		Repo: t.Repo, Number: t.Number, IsPull: t.IsPull, OnPageOf: run.ID, Found: command.Found{Text: c.Text}, Choices: c.Choices,
		// The page shows no later push to a fork, so a retry from it cannot vouch for one.
		DraftedAt: run.Origin.At,
	})
	return err
}

// Receipt says what has come of a [PageCommand], or fails with [database/sql.ErrNoRows].
func (b *Bot) Receipt(ctx context.Context, id string) (threaddb.Receipt, error) {
	return b.Threads.Receipt(ctx, pageSource(id))
}
