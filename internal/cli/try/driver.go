package try

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"wbbot/internal/bot"
	"wbbot/internal/bot/command"
	"wbbot/internal/bot/thread"
	"wbbot/internal/cli/console"
	"wbbot/internal/localhub"
	"wbbot/internal/workbenches"
)

// driver takes turns with the bot.
type driver struct {
	Options
	scenario
	hub    *localhub.Hub
	bot    *bot.Bot
	screen *screen
	past   int // deliveries caused by setting up the scenario, which are never sent

	startedAt string        // the pull request's head before the first comment
	lines     <-chan string // closed at the end of stdin, and nil once that has been seen
	played    []string      // obvious replies, each played once
	blanks    int           // empty lines in a row, from a pipe
	told      string        // the latest summary
}

func (d *driver) drive(ctx context.Context) error {
	d.screen.note(d.caption)
	for _, note := range d.notes {
		d.screen.note(note)
	}
	if d.Web {
		d.screen.note("Open " + d.bot.Settings.PublicURL + " and sign in with any name. You can answer there, or here.")
	}
	d.startedAt, d.lines = d.repo.Tip(headBranch), console.Lines(ctx, d.Stdin)
	if err := d.play(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	return d.conclude(context.WithoutCancel(ctx)) // Ctrl-C is a way to finish
}

// play takes turns until nothing is left to do. With the pages, more can be asked for until ctx ends.
func (d *driver) play(ctx context.Context) error {
	for comment := d.firstComment(); ; {
		if comment != "" {
			d.thread.Comment(you, comment)
		}
		runs, err := d.awaitTurn(ctx)
		if err != nil {
			return err
		}
		reply := obviousReply(runs)
		if slices.Contains(d.played, reply) {
			reply = ""
		}
		if d.Web && reply == "" {
			if err := d.summarize(ctx, runs); err != nil {
				return err
			}
			d.screen.note("The pages stay up until you press Ctrl-C.")
		} else if d.Interactive {
			d.screen.prompt(reply)
		}
		if comment, err = d.nextComment(ctx, reply); err != nil || comment == "" && !d.Web {
			return err
		}
	}
}

func (d *driver) firstComment() string {
	switch {
	case d.Comment != "":
		return d.Comment
	case d.Workbench != "":
		return "/wb run " + d.workbench.reference()
	default:
		return DefaultComment
	}
}

// awaitTurn shows the thread as it grows, until the bot waits for a person. Someone at a terminal may speak at any time.
func (d *driver) awaitTurn(ctx context.Context) (thread.Runs, error) {
	var typed <-chan string
	if d.Interactive {
		typed = d.lines
	}
	look := time.NewTicker(50 * time.Millisecond)
	defer look.Stop()
	for {
		d.hub.Release(d.hub.Held()[d.past:]...)
		runs, waiting, err := d.waiting(ctx)
		if d.screen.show(d.thread); waiting || err != nil {
			return runs, err
		}
		select {
		case <-look.C:
		case <-ctx.Done():
			return nil, ctx.Err()
		case line, open := <-typed:
			if !open {
				typed = nil
			} else if line != "" {
				d.thread.Comment(you, line)
			}
		}
	}
}

func (d *driver) runs(ctx context.Context) (thread.Runs, error) {
	return d.bot.Threads.Runs(ctx, thread.Ref{RepoID: d.repo.ID(), Number: d.thread.Number()})
}

func (d *driver) waiting(ctx context.Context) (runs thread.Runs, waiting bool, err error) {
	if err := d.hub.Flush(ctx); err != nil {
		return nil, false, err
	}
	// Before and after: the runs must have seen the last comment, and GitHub must show the runs.
	before, err1 := d.bot.CaughtUp(ctx)
	runs, err2 := d.runs(ctx)
	after, err3 := d.bot.CaughtUp(ctx)
	working := slices.ContainsFunc(runs, func(r *thread.Run) bool { return r.Phase != thread.Done })
	asking := slices.ContainsFunc(runs, (*thread.Run).NeedsPerson)
	return runs, before && after && (asking || !working), errors.Join(err1, err2, err3)
}

// mostBlanks is how many empty lines in a row a pipe may have between comments. More count as its end, or `yes ""` would never let go.
const mostBlanks = 20

// nextComment returns the next line of stdin or, failing that, the obvious reply. It is empty when nothing is left to
// do, or when the thread has moved on because someone has used the pages.
func (d *driver) nextComment(ctx context.Context, reply string) (string, error) {
	look := time.NewTicker(100 * time.Millisecond)
	defer look.Stop()
	for d.lines != nil || d.Web && reply == "" {
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-look.C:
			if d.Web && d.screen.show(d.thread) {
				return "", nil
			}
		case line, open := <-d.lines:
			switch d.blanks++; {
			case line != "":
				d.blanks = 0
				return line, nil
			case open && d.Interactive:
				d.played = append(d.played, reply)
				return reply, nil
			case !open || d.blanks > mostBlanks:
				d.lines = nil
			}
		}
	}
	if d.played = append(d.played, reply); reply != "" {
		d.screen.note("Stdin has ended, so I play the obvious reply.")
	}
	return reply, nil
}

func obviousReply(runs thread.Runs) string {
	for _, run := range runs {
		for _, request := range run.Requests {
			if request.IsOpen() {
				return obviousAnswer(run, request)
			}
		}
	}
	if last := runs.Newest(); last != nil && last.Completed() && last.OffersChanges() && last.Applied == "" && last.Pull == 0 {
		return fmt.Sprintf("/wb apply r%d", last.Tag)
	}
	return ""
}

func obviousAnswer(run *thread.Run, request *thread.Request) string {
	switch request.Asked.Kind {
	case workbenches.RequestPermission:
		return fmt.Sprintf("/wb allow q%d", request.Tag)
	case workbenches.RequestQuestion:
		answers := make([]string, len(request.Asked.Questions))
		for i, question := range request.Asked.Questions {
			if answers[i] = "Use your judgement."; len(question.Options) > 0 {
				answers[i] = command.OptionReply(question.Options, 0)
			}
		}
		return fmt.Sprintf("/wb answer q%d %s", request.Tag, strings.Join(answers, "\n"))
	default:
		return fmt.Sprintf("/wb cancel r%d", run.Tag)
	}
}

// pushed returns the commit that the thread has come to, if any, and its branch.
func (d *driver) pushed(runs thread.Runs) (commit, branch string) {
	if run := runs.Where(func(r *thread.Run) bool { return r.Applied != "" || r.OwnTip != "" }).Newest(); run != nil && run.Applied == "" {
		return run.OwnTip, run.OnBranch
	} else if tip := d.repo.Tip(headBranch); tip != d.startedAt { // by a run, or by /wb update
		return tip, headBranch
	}
	return "", ""
}

// summarize says what has been pushed, unless it has just said the same.
func (d *driver) summarize(ctx context.Context, runs thread.Runs) error {
	summary := "Nothing was pushed."
	if commit, branch := d.pushed(runs); commit != "" {
		shown, err := git(ctx, d.repo.Dir(), "show", "--stat", "--no-color", "--format=commit %H%n%s", commit)
		if err != nil {
			return err
		}
		summary = "Pushed to the branch " + branch + ":\n\n" + shown
	}
	if summary != d.told {
		d.screen.note(summary)
	}
	d.told = summary
	return nil
}

func (d *driver) conclude(ctx context.Context) error {
	runs, err := d.runs(ctx)
	if err == nil {
		err = d.summarize(ctx, runs)
	}
	if err != nil {
		return err
	}
	fmt.Fprintln(d.Stdout, "repository:", d.repo.Dir())
	commit, _ := d.pushed(runs)
	if last := runs.Newest(); last == nil && commit == "" || last != nil && !last.Completed() {
		return ErrIncomplete
	}
	return nil
}
