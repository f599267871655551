package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"wbbot/internal/workbenches"
)

const (
	followEvery = 500 * time.Millisecond
	// followPatience is how long the server may be out of reach, as during a restart, before following ends.
	followPatience = time.Minute
)

// Logs prints the transcript of a run, named by either of its IDs or by its details link.
// With follow it goes on until the run has ended.
func (c Console) Logs(ctx context.Context, name string, follow bool) error {
	if c.Hosted {
		return errors.New("the hosted platform keeps no transcripts, only the embedded engine does: the run's details page shows its events")
	}
	id := runID(name)
	if id == "" {
		return fmt.Errorf("%q is neither a run's ID nor its details link", name)
	}
	run, err := c.Client.Run(ctx, id)
	if workbenches.IsNotFound(err) {
		return fmt.Errorf("there is no run %q for this key: give an ID that `wbbot runs` lists, or the details link of a run that has started on the embedded engine; the key must have been made with a --repo that covers the run", id)
	} else if err != nil {
		return err
	}
	terminal := Terminal(c.Out)
	out := &countingWriter{to: terminal}
	if follow {
		err = c.followTranscript(ctx, out, run.ID)
	} else {
		err = c.Client.CopyTranscript(ctx, out, run.ID, 0)
	}
	return cmp.Or(err, terminal.Close())
}

// runID takes the ID out of a link to a run's page, or to one of its files. The link's host is never called, so the
// key goes only where the settings say.
func runID(name string) string {
	link, err := url.Parse(strings.Trim(name, " \t\r\n<>()"))
	if err != nil {
		return ""
	}
	if _, below, isLink := strings.Cut(link.Path, "/runs/"); isLink {
		link.Path, _, _ = strings.Cut(below, "/")
	}
	if strings.ContainsAny(link.Path, "/.") {
		return ""
	}
	return link.Path
}

func (c Console) followTranscript(ctx context.Context, out *countingWriter, id string) error {
	poll := time.NewTicker(followEvery)
	defer poll.Stop()
	for reached := time.Now(); ; {
		// The status is read first: if the run had ended by then, the copy that follows is the whole rest.
		run, err := c.Client.Run(ctx, id)
		if err == nil {
			err = c.Client.CopyTranscript(ctx, out, id, out.count)
		}
		switch {
		case err == nil && run.Status.Terminal():
			return nil
		case err == nil:
			reached = time.Now()
		case out.failed || workbenches.IsRefusal(err) || time.Since(reached) > followPatience:
			return err
		}
		select {
		case <-poll.C:
		case <-ctx.Done():
			return nil // Ctrl-C is how one stops following
		}
	}
}

// countingWriter knows how much of the transcript has been printed.
type countingWriter struct {
	to     io.Writer
	count  int64
	failed bool
}

func (w *countingWriter) Write(p []byte) (int, error) {
	n, err := w.to.Write(p)
	w.count, w.failed = w.count+int64(n), err != nil
	return n, err
}
