package workbenches_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"sync"
	"testing"
	"time"

	"wbbot/internal/testenv"
	wb "wbbot/internal/workbenches"
	"wbbot/internal/workbenches/hostedtest"
)

func TestFollowGivesEachEventOnceAcrossLostSockets(t *testing.T) {
	h := newHosted(t)
	run := h.start("")
	run.StartTurn()
	next, stop := iter.Pull2(h.Follow(t.Context(), run.ID, 2))
	defer stop()
	sequence := int64(2)
	expect := func(want wb.EventType) {
		t.Helper()
		event, err, _ := next()
		sequence++
		equal(t, []any{event.Type, event.Sequence, err}, []any{want, sequence, nil})
	}
	expect(wb.EventTurnStarted)
	for _, status := range []int{4001, 1011, 0} {
		var dropping sync.WaitGroup // a close waits for the client to read it
		dropping.Go(func() {
			run.DropSockets(status)
			run.Say("more")
		})
		expect(wb.EventOutputText)
		dropping.Wait()
	}
	run.Complete(nil)
	expect(wb.EventTurnCompleted)
	expect(wb.EventRunCompleted)
	_, _, more := next()
	equal(t, more, false)
}

func TestFollowFallsBackOnPages(t *testing.T) {
	h := newHosted(t)
	run := h.start("")
	for range wb.EventPageSize + 10 {
		run.Say("text")
	}
	run.Complete(nil)
	h.server.Refuse("GET /events", 1, hostedtest.Refusal{Status: http.StatusBadRequest})
	var state wb.State
	for event, err := range h.Follow(t.Context(), run.ID, 0) {
		equal(t, must(event, err).Sequence, state.Cursor+1)
		state.Apply(event)
	}
	equal(t, state.Status, wb.StatusCompleted)
}

func TestFollowEndsWithOneError(t *testing.T) {
	errorsOf := func(ctx context.Context, client *wb.Client, id string) (all []error) {
		for _, err := range client.Follow(ctx, id, 0) {
			all = append(all, err)
		}
		return all
	}
	h := newHosted(t)
	unknown := errorsOf(t.Context(), h.Client, "wb_unknown")
	equal(t, len(unknown) == 1 && wb.IsNotFound(unknown[0]), true)

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	equal(t, errors.Is(errors.Join(errorsOf(ctx, h.Client, h.start("").ID)...), context.DeadlineExceeded), true)

	gappy := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"status": "running", "events": [{"sequence": 2}]}`)
	})
	equal(t, errors.Is(errors.Join(errorsOf(t.Context(), gappy, "run")...), wb.ErrGap), true)
}

func TestConfirm(t *testing.T) {
	h := newHosted(t)
	run := h.start("")
	id := run.Ask(hostedtest.Question{Text: "Which?", Custom: true})
	receipt := must(h.Command(t.Context(), run.ID, "answer", wb.Answer(id, [][]string{{"[free text"}})))
	confirmed := h.Confirm(t.Context(), receipt, id)
	equal(t, []any{confirmed.Command.Status, confirmed.AfterSequence}, []any{wb.CommandDelivered, receipt.AfterSequence + 1})
	equal(t, run.Commands()[0].Answers, [][]string{{"[free text"}})

	run.Complete(nil)
	equal(t, h.Confirm(t.Context(), receipt, "another"), receipt)
}

func TestWatchProject(t *testing.T) {
	h := newHosted(t)
	must(h.CreateProject(t.Context(), "API"))
	h.server.Outage("GET /v1/realtime", 1)
	changed := h.WatchProject(t.Context(), "api")
	signalled := func(what string) {
		t.Helper()
		select {
		case <-changed:
		case <-time.After(testenv.Patience):
			t.Fatal("no signal for", what)
		}
	}
	signalled("the failed connection")
	signalled("the connection")
	h.start("api")
	signalled("the new run")
}
