package engine_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"wbbot/internal/testenv"
	wb "wbbot/internal/workbenches"
)

// gate keeps a turn open until the test answers.
const gate = "wbbot ask 'Go on?' >/dev/null\n"

func TestScriptLogsItsWholeLife(t *testing.T) {
	onBothDatabases(t, func(w *world) {
		s := w.start()
		request := s.order(`cat; ls -A; printf ' caf\303'; wbbot ask Which? A B >"$HOME/answer"; printf '\251 \377 '; cat "$HOME/answer"`)
		request.Task = "NUL \x00, $(quotes) 'and' all"
		r := s.launch(request)
		equal(w, r.asks().Questions, []wb.Question{{Question: "Which?", Options: []wb.Choice{{Label: "A"}, {Label: "B"}}, Custom: true}})
		r.answer("neither; C")
		want := request.Task + " café \uFFFD neither; C"
		final := r.ends(wb.StatusCompleted)
		equal(w, final.FinalText(), want)

		var types []wb.EventType
		for _, event := range r.events {
			if event.Type != wb.EventOutputText {
				types = append(types, event.Type)
			}
		}
		equal(w, fmt.Sprint(types), "[run.started usage.updated run.ready turn.started question.requested question.answered turn.completed outcome.available run.completed]")
		equal(w, must(s.Events(w.Context(), r.id, 0)), r.events)
		record := r.record()
		equal(w, []string{*record.FinalResponse, *record.TerminalReason, record.Task}, []string{want, "completed", request.Task})
		equal(w, record.Usage.CostUSD, new(0.0))
		if _, err := s.Command(w.Context(), r.id, "late", wb.Queue("more")); !wb.IsConflict(err) {
			w.Errorf("a command after the end gave %v", err)
		}
		s.stop()
		equal(w, w.runFolders(), nil)
	})
}

func TestScriptFailureKeepsItsWork(t *testing.T) {
	s := newServer(t)
	r := s.scriptOn(s.repository("acme/app"), "echo half >done.txt; echo 'the cause' >&2; exit 3")
	final := r.ends(wb.StatusFailed)
	contains(t, final.Error, "exit status 3", "the cause")
	equal(t, final.Outcome.Completeness, "partial")
	contains(t, r.patch(), "+half")
}

func TestScriptSavedOnWindowsRuns(t *testing.T) {
	equal(t, newServer(t).script("\uFEFFset -e\r\nif true; then\r\n  echo fine\r\nfi\r\n").ends(wb.StatusCompleted).Text, "fine\n")
}

func TestEndlessOutputIsClipped(t *testing.T) {
	final := newServer(t).script("yes | head -c 20000000; yes error | head -c 20000000 >&2; exit 1").ends(wb.StatusFailed)
	if !strings.HasSuffix(final.Text, "dropped.]\n") || len(final.Error) > 3000 {
		t.Errorf("text ends in %q; the error has %d bytes", final.Text[len(final.Text)-50:], len(final.Error))
	}
}

func TestMessagesAndBadAnswers(t *testing.T) {
	onBothDatabases(t, func(w *world) {
		r := w.start().script(`m=$(cat); [ "$m" != 'the task' ] || wbbot permit read x; echo "$m" >>"$HOME/seen"; cat "$HOME/seen"`)
		id := r.asks().ID
		for code, command := range map[string]wb.Command{
			wb.RejectTurnActive:      wb.Send("now"),
			wb.RejectCannotSteer:     wb.Steer("left"),
			wb.RejectUnknownRequest:  wb.Decide("req_other", wb.AllowOnce),
			wb.RejectInvalidResponse: wb.Decide(id, wb.AllowAlways),
		} {
			settled := r.Confirm(w.Context(), r.tell(command), id).Command
			equal(w, []string{string(settled.Status), settled.Reason}, []string{"rejected", code})
		}
		first := must(r.Command(w.Context(), r.id, "once", wb.Queue("second")))
		equal(w, must(r.Command(w.Context(), r.id, "once", wb.Queue("second"))).Command.ID, first.Command.ID)
		r.tell(wb.Queue("third"))
		equal(w, r.Confirm(w.Context(), r.tell(wb.Decide(id, wb.AllowOnce)), id).Command.Status, wb.CommandDelivered)
		equal(w, r.ends(wb.StatusCompleted).Text, "the task\nsecond\nthird\n")
		equal(w, must(r.Command(w.Context(), r.id, "once", wb.Queue("second"))).Command.Status, wb.CommandDelivered)
	})
}

func TestAcceptedMessageIsNeverLostAtTheEnd(t *testing.T) {
	onBothDatabases(t, func(w *world) {
		s := w.start()
		var runs []*run
		var senders sync.WaitGroup
		accepted := make([]int, 4)
		for i := range accepted {
			r := s.script(gate)
			runs = append(runs, r)
			r.tell(wb.Answer(r.asks().ID, [][]string{{"yes"}}))
			senders.Go(func() {
				_, err := s.Command(w.Context(), r.id, rand.Text(), wb.Queue("again"))
				if err == nil {
					accepted[i]++
				} else if !wb.IsConflict(err) {
					w.Error(err)
				}
			})
		}
		senders.Wait()
		for i, r := range runs {
			r.until("a second turn or the end", func() bool { return r.state.Turn == 2 || r.state.Status.Terminal() })
			equal(w, r.state.Turn, 1+accepted[i])
		}
	})
}

func TestAbandonedQuestionIsWithdrawn(t *testing.T) {
	r := newServer(t).script(`wbbot ask First? & wbbot permit stop it; kill $!; wbbot ask '' 2>&1; ` + gate)
	r.until("both requests", func() bool { return len(r.state.Pending) == 2 })
	for _, request := range r.state.Pending {
		if request.Kind == wb.RequestPermission {
			r.tell(wb.Decide(request.ID, wb.Reject))
		}
	}
	r.until("only the last question", func() bool {
		return len(r.state.Pending) == 1 && r.count(wb.EventQuestionRejected) == 1
	})
	contains(t, r.state.Text, "may be empty")
}

func TestCancel(t *testing.T) {
	onBothDatabases(t, func(w *world) {
		s := w.start(oneSlot)
		busy := s.scriptOn(s.repository("acme/app"), "echo partial >work.txt; echo working; sleep 600")
		busy.speaks()
		waiting, last := s.script("echo never"), s.script("echo last")
		equal(w, waiting.record().Status, wb.StatusQueued)
		equal(w, must(s.Workers(w.Context()))[0].Slots, wb.Slots{Busy: 1, Total: 1})

		waiting.tell(wb.Queue("never read"))
		waiting.tell(wb.Cancel())
		waiting.ends(wb.StatusCancelled)
		equal(w, waiting.count(wb.EventInputRejected), 1)
		if _, err := s.Changes(w.Context(), waiting.id); !errors.Is(err, wb.ErrNoOutcome) {
			w.Errorf("changes of a run that never started gave %v", err)
		}

		busy.tell(wb.Cancel())
		busy.ends(wb.StatusCancelled)
		contains(w, busy.patch(), "+partial")
		last.ends(wb.StatusCompleted)
	})
}

func TestFollowingPastTheEndStops(t *testing.T) {
	r := newServer(t).script("true")
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	for event, err := range r.Follow(ctx, r.id, r.ends(wb.StatusCompleted).Cursor) {
		t.Errorf("got %v, %v", event, err)
	}
}
