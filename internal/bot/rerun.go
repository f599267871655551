package bot

import (
	"context"
	"fmt"
	"slices"

	"wbbot/internal/bot/command"
	"wbbot/internal/bot/thread"
	"wbbot/internal/webhooks"
)

// retries reads "Re-run all checks" as a click on Re-run of each finished check that the commit shows. Checks are
// named for their Workbench, and GitHub shows the newest of each name.
func (b *Bot) retries(ctx context.Context, rerun webhooks.Rerun) (clicks []thread.Invocation, err error) {
	identity, err := b.GitHub.Identity(ctx)
	if err != nil || identity.ID != rerun.AppID {
		return nil, err
	}
	runs, err := b.Threads.RunsOnHead(ctx, rerun.Repo.ID, rerun.HeadSHA)
	for i, run := range runs {
		replaced := slices.ContainsFunc(runs[i+1:], func(later *thread.Run) bool {
			return later.Thread == run.Thread && later.Version.Name == run.Version.Name
		})
		if replaced || !run.Ended() {
			continue
		}
		click := rerun.Invocation
		// The source leaves out the run, so that a redelivery does not retry the retry.
		click.Source += fmt.Sprintf("/%d/%s", run.Thread.Number, thread.Digest(run.Version.Name))
		click.Number, click.Text = run.Thread.Number, fmt.Sprintf("/wb %s r%d", command.Retry, run.Tag)
		clicks = append(clicks, click)
	}
	return clicks, err
}
