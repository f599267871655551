package dispatch

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"wbbot/internal/engine/ledger"
	"wbbot/internal/engine/outcomes"
	"wbbot/internal/workerapi"
)

func continuationOf(run ledger.Run) *workerapi.Continuation {
	if c := run.Order.Continuation; c != nil {
		return &workerapi.Continuation{
			HasMemory: c.MemoryOf != "", HasPatch: c.PatchOf != "", Merged: c.Merged, Ref: c.Ref, Summary: c.Summary,
		}
	}
	return nil
}

// keepMemory stores the agent's conversation, for a run that continues this one.
func (c *claimedRun) keepMemory(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	if _, _, err := c.lease.Read(ctx); err != nil {
		return err
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(uploadTimeout)) // it fails only on a closed connection
	body := http.MaxBytesReader(w, r.Body, workerapi.MaxMemoryBytes)
	if err := c.Outcomes.KeepMemory(ctx, c.claim.RunID, body); err != nil {
		_, _ = io.Copy(io.Discard, body) // a worker that is still sending would see a broken connection, not the answer
		return c.notStored("memory", err)
	}
	if err := c.lease.SaveMemory(ctx); err != nil {
		return err
	}
	reply(w, http.StatusOK, nothing{})
	return nil
}

// serveEarlier serves something of an earlier run. The order says of which, so a worker has no way to name another.
func (c *claimedRun) serveEarlier(what string, read func(context.Context, ledger.Continuation) ([]byte, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		run, _, err := c.lease.Read(r.Context())
		if err != nil {
			return err
		}
		if run.Order.Continuation == nil {
			return refuse("the run continues no other")
		}
		content, err := read(r.Context(), *run.Order.Continuation)
		if err != nil {
			c.Logger.Error("cannot read an earlier run's "+what, "run", run.ID, "error", err)
			return refuse("the server no longer has the earlier run's %s", what)
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		_, _ = w.Write(content) // the worker may have gone
		return nil
	}
}

func (d *Dispatcher) earlierMemory(ctx context.Context, c ledger.Continuation) ([]byte, error) {
	return d.Outcomes.Memory(ctx, c.MemoryOf)
}

func (d *Dispatcher) earlierPatch(ctx context.Context, c ledger.Continuation) ([]byte, error) {
	return d.readEarlier(ctx, c, func(index outcomes.Index) (outcomes.Extent, error) {
		switch {
		case c.Merged != "": // whose whole patch may have been too large
			return index.MergePatch, nil
		case index.Patch.Length == 0:
			return index.Patch, errors.New("it was too large to keep, or could not be taken")
		default:
			return index.Patch, nil
		}
	})
}

func (d *Dispatcher) earlierTaken(ctx context.Context, c ledger.Continuation) ([]byte, error) {
	return d.readEarlier(ctx, c, func(index outcomes.Index) (outcomes.Extent, error) { return index.MergeTaken, nil })
}

// readEarlier reads a part of the outcome whose changes a run continues.
func (d *Dispatcher) readEarlier(ctx context.Context, c ledger.Continuation, choose func(outcomes.Index) (outcomes.Extent, error)) ([]byte, error) {
	earlier, err := d.Ledger.Run(ctx, c.PatchOf)
	if err != nil {
		return nil, err
	}
	outcomeID := earlier.Outcome().OutcomeID
	index, err := d.Outcomes.Index(ctx, earlier.ID, outcomeID)
	if err != nil {
		return nil, err
	}
	part, err := choose(index)
	if err != nil {
		return nil, err
	}
	return d.Outcomes.Read(ctx, earlier.ID, outcomeID, part)
}
