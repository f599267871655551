// Package launch is wbbot run: it starts a run through the API, and sees it through at the terminal.
package launch

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"

	"wbbot/internal/cli/console"
	"wbbot/internal/mcp/watch"
	"wbbot/internal/workbenches"
)

// defaultTask is for a Workbench that needs to be told nothing. The API takes no empty task.
const defaultTask = "Do what your instructions say."

// Options say what to run.
type Options struct {
	Workbench   string // a name, or a folder
	Task        string
	Repo, Ref   string
	Worker      string
	JSON        bool
	Stdin       io.Reader
	Stderr      io.Writer // gets questions and progress, so that stdout has only the result
	Interactive bool      // Stdin is a terminal
}

// ErrIncomplete means that the run failed or was cancelled. The result has said why.
var ErrIncomplete = errors.New("the run did not complete")

// Run starts a run, follows it to its end, and prints its result. The end of ctx cancels the run.
func Run(ctx context.Context, c console.Console, o Options) error {
	if o.Ref != "" && o.Repo == "" {
		return errors.New("--ref needs --repo")
	}
	notes := console.Terminal(o.Stderr)
	selector, err := chooser{c, notes}.choose(ctx, o)
	if err != nil {
		return err
	}
	wanted := workbenches.RunRequest{Workbench: selector, Task: cmp.Or(strings.TrimSpace(o.Task), defaultTask), Worker: o.Worker, IdempotencyKey: rand.Text()}
	if o.Repo != "" {
		wanted.Workspace = &workbenches.Workspace{Repository: o.Repo, Ref: o.Ref}
	}
	// From here on Ctrl-C must not abandon a request, or a run could be left that nobody knows of.
	interrupted, ctx := ctx.Done(), context.WithoutCancel(ctx)
	started, err := c.Client.CreateRun(ctx, wanted)
	if err != nil {
		return err
	}
	fmt.Fprintf(notes, "Started %s of %s/%s %s.\n", started.ID, started.Workbench.OrganizationSlug, started.Workbench.Slug, started.Version.Version)
	if started.Queue != nil {
		fmt.Fprintf(notes, "It is number %d in the queue: %s\n", started.Queue.Place, started.Queue.Reason)
	}
	f := follower{client: c.Client, id: started.ID, text: console.Terminal(c.Out), notes: notes, interactive: o.Interactive}
	if o.JSON {
		f.text = io.Discard
	}
	if err := f.follow(ctx, o.Stdin, interrupted); err != nil {
		return fmt.Errorf("%w\n%s may still be going: `wbbot runs` shows it, and `wbbot cancel %[2]s` stops it", err, started.ID)
	}
	log, err := watch.Read(ctx, c.Client, started.ID)
	if err != nil {
		return fmt.Errorf("read the result of %s: %w", started.ID, err)
	}
	if r := resultOf(ctx, log); o.JSON {
		err = r.writeJSON(c.Out)
	} else {
		err = r.writeText(console.Terminal(c.Out))
	}
	if err == nil && log.Status() != workbenches.StatusCompleted {
		err = ErrIncomplete
	}
	return err
}
