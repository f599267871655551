package launch

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strings"
	"time"

	"wbbot/internal/cli/console"
	"wbbot/internal/workbenches"
)

const (
	// patience is how long the server may be out of reach, as during a restart.
	patience   = time.Minute
	retryEvery = 500 * time.Millisecond
)

// follower shows a run as it goes, and passes on what is typed.
type follower struct {
	client      *workbenches.Client
	id          string
	text, notes io.Writer
	interactive bool

	state    workbenches.State
	midLine  bool   // the run's text so far does not end a line
	asking   *form  // nil while no request is being answered
	answered string // the ID of the request that was answered last, which the log may still show as open
	stopping bool
}

// follow returns once the run has ended.
func (f *follower) follow(ctx context.Context, stdin io.Reader, interrupted <-chan struct{}) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	events, ended, lines := make(chan workbenches.Event), make(chan error, 1), console.Lines(ctx, stdin)
	go func() { ended <- f.pump(ctx, events) }()
	for {
		var typed <-chan string
		if f.asking != nil {
			typed = lines
		}
		var err error
		select {
		case event := <-events:
			f.show(event)
		case line, open := <-typed:
			if open {
				err = f.take(ctx, line)
			} else {
				err = f.cancel(ctx, "Stdin has ended, so nobody can answer.")
			}
		case <-interrupted:
			interrupted, err = nil, f.cancel(ctx, "Interrupted.")
		case err := <-ended:
			f.endLine()
			return err
		}
		if err != nil {
			return err
		}
		f.askNext()
	}
}

// pump sends the run's events until its log ends.
func (f *follower) pump(ctx context.Context, events chan<- workbenches.Event) error {
	var after int64
	return patiently(ctx, func(reached func()) error {
		for event, err := range f.client.Follow(ctx, f.id, after) {
			if err != nil {
				return err
			}
			select {
			case events <- event:
				after = event.Sequence
				reached()
			case <-ctx.Done():
			}
		}
		return nil
	})
}

// patiently repeats a call until it succeeds, is refused, or has failed for [patience] since it last called reached.
func patiently(ctx context.Context, call func(reached func()) error) error {
	for deadline := (time.Time{}); ; {
		err := call(func() { deadline = time.Time{} })
		if deadline.IsZero() {
			deadline = time.Now().Add(patience)
		}
		if err == nil || workbenches.IsRefusal(err) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-time.After(retryEvery):
		case <-ctx.Done():
			return err
		}
	}
}

func (f *follower) show(event workbenches.Event) {
	message := f.state.TextID
	f.state.Apply(event)
	switch event.Type {
	case workbenches.EventOutputText:
		fragment := workbenches.Payload[workbenches.TextData](event)
		if fragment.ID != "" && fragment.ID != message {
			f.endLine()
		}
		if fmt.Fprint(f.text, fragment.Text); fragment.Text != "" {
			f.midLine = !strings.HasSuffix(fragment.Text, "\n")
		}
	case workbenches.EventToolStarted:
		f.note("· " + workbenches.Payload[workbenches.ToolData](event).Name)
	case workbenches.EventInputRejected: // if its request is still open, it is put again
		f.answered = ""
	case workbenches.EventAuthenticationRequested:
		request := workbenches.Payload[workbenches.Request](event)
		f.note(fmt.Sprintf("Sign in to %s at %s %s", request.Provider, request.URL, request.Instructions))
	default:
	}
}

func (f *follower) endLine() {
	if f.midLine {
		fmt.Fprintln(f.text)
	}
	f.midLine = false
}

func (f *follower) note(text string) {
	f.endLine()
	fmt.Fprintln(f.notes, text)
}

// askNext drops a request that was settled elsewhere, and puts the oldest open one.
func (f *follower) askNext() {
	if f.asking != nil {
		if _, open := f.state.Request(f.asking.ID); open {
			return
		}
		f.asking = nil
		f.note("That needs no answer any more.")
	}
	if _, unconfirmed := f.state.Request(f.answered); unconfirmed || f.stopping {
		return
	}
	for _, request := range f.state.Pending {
		if request.Kind == workbenches.RequestPermission || len(request.Questions) > 0 {
			f.asking = &form{Request: request}
			f.prompt()
			return
		}
	}
}

func (f *follower) prompt() {
	if f.note(f.asking.prompt()); f.interactive {
		fmt.Fprint(f.notes, "> ")
	}
}

func (f *follower) take(ctx context.Context, line string) error {
	if line == "" && !f.interactive {
		return nil
	}
	answer, complete, err := f.asking.take(line)
	if err != nil && !f.interactive { // the next line was written for another question
		return f.cancel(ctx, err.Error())
	} else if err != nil {
		f.note(err.Error())
	}
	if !complete {
		f.prompt()
		return nil
	}
	f.answered, f.asking = f.asking.ID, nil
	return f.send(ctx, answer)
}

func (f *follower) cancel(ctx context.Context, why string) error {
	f.note(why + " Cancelling the run.")
	f.stopping, f.asking = true, nil
	return f.send(ctx, workbenches.Cancel())
}

func (f *follower) send(ctx context.Context, command workbenches.Command) error {
	key := rand.Text()
	err := patiently(ctx, func(func()) error {
		_, err := f.client.Command(ctx, f.id, key, command)
		return err
	})
	if workbenches.IsConflict(err) { // the run has ended, as its log is about to say
		return nil
	}
	return err
}
