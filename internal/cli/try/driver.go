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
	lines     <-chan string // closed at the end of stdin
	played    []string      // obvious replies, each played once
}

func (d *driver) drive(ctx context.Context) error {
	d.screen.note(d.caption)
	for _, note := range d.notes {
		d.screen.note(note)
	}
	if d.Web {
		d.screen.note("The run's pages are at " + d.bot.Settings.PublicURL + ". Signing in needs no password.")
	}
	d.startedAt, d.lines = d.repo.Tip(headBranch), console.Lines(ctx, d.Stdin)
	for comment := d.firstComment(); ; {
		d.thread.Comment(you, comment)
		runs, err := d.awaitTurn(ctx)
		if err != nil {
			return err
		}
		if comment, err = d.nextComment(ctx, runs); err != nil {
			return err
		} else if comment == "" {
			return d.conclude(ctx, runs)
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

func (d *driver) waiting(ctx context.Context) (runs thread.Runs, waiting bool, err error) {
	if err := d.hub.Flush(ctx); err != nil {
		return nil, false, err
	}
	// Before and after: the runs must have seen the last comment, and GitHub must show the runs.
	before, err1 := d.bot.CaughtUp(ctx)
	runs, err2 := d.bot.Threads.Runs(ctx, thread.Ref{RepoID: d.repo.ID(), Number: d.thread.Number()})
	after, err3 := d.bot.CaughtUp(ctx)
	working := slices.ContainsFunc(runs, func(r *thread.Run) bool { return r.Phase != thread.Done })
	asking := slices.ContainsFunc(runs, (*thread.Run).NeedsPerson)
	return runs, before && after && (asking || !working), errors.Join(err1, err2, err3)
}

// nextComment returns the next line of stdin or, failing that, the obvious reply. It is empty when nothing is left to
// do.
func (d *driver) nextComment(ctx context.Context, runs thread.Runs) (string, error) {
	reply := obviousReply(runs)
	if slices.Contains(d.played, reply) {
		reply = ""
	}
	if d.Interactive {
		d.screen.prompt(reply)
	}
	for {
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case line, open := <-d.lines:
			switch {
			case line != "":
				return line, nil
			case open && !d.Interactive:
				continue
			case !open && reply != "":
				d.screen.note("Stdin has ended, so I play the obvious reply.")
			}
			d.played = append(d.played, reply)
			return reply, nil
		}
	}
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

func (d *driver) conclude(ctx context.Context, runs thread.Runs) error {
	summary := "Nothing was pushed."
	commit, branch := "", headBranch
	if pushed := runs.Where(func(r *thread.Run) bool { return r.Applied != "" || r.OwnTip != "" }).Newest(); pushed != nil && pushed.Applied == "" {
		commit, branch = pushed.OwnTip, pushed.OnBranch
	} else if tip := d.repo.Tip(headBranch); tip != d.startedAt { // by a run, or by /wb update
		commit = tip
	}
	if commit != "" {
		shown, err := git(ctx, d.repo.Dir(), "show", "--stat", "--no-color", "--format=commit %H%n%s", commit)
		if err != nil {
			return err
		}
		summary = "Pushed to the branch " + branch + ":\n\n" + shown
	}
	d.screen.note(summary)
	if d.Web {
		d.screen.note("The pages stay up until you press Ctrl-C.")
		<-ctx.Done()
	}
	fmt.Fprintln(d.Stdout, "repository:", d.repo.Dir())
	if last := runs.Newest(); last == nil && commit == "" || last != nil && !last.Completed() {
		return ErrIncomplete
	}
	return nil
}
