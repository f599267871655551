package workbenches_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	wb "wbbot/internal/workbenches"
	"wbbot/internal/workbenches/hostedtest"
)

func TestChangesSaysWhyThereAreNone(t *testing.T) {
	h := newHosted(t)
	for outcome, want := range map[*hostedtest.Outcome]error{
		{Patch: "the patch"}: nil,
		{}:                   wb.ErrNoChanges,
		nil:                  wb.ErrNoOutcome,
		{Warnings: []string{"changes_too_large"}, Gzip: true}: wb.ErrChangesTooLarge,
		{Warnings: []string{"changes_unavailable"}}:           wb.ErrNoOutcome,
		{Patch: strings.Repeat("x", wb.MaxPatchBytes+1)}:      wb.ErrChangesTooLarge,
	} {
		run := h.start("")
		run.Complete(outcome)
		patch, err := h.Changes(t.Context(), run.ID)
		if !errors.Is(err, want) || (want == nil) != (string(patch) == "the patch") {
			t.Errorf("want %v, got %.20q, %v", want, patch, err)
		}
	}
}

func TestOutcomeFiles(t *testing.T) {
	h := newHosted(t)
	run := h.start("")
	equal(t, errors.Is(errorOf(h.OutcomeFiles(t.Context(), run.ID)), wb.ErrNoOutcome), true)
	run.Complete(&hostedtest.Outcome{Files: map[string]string{"a b/100%?#.txt": "content"}})
	path := must(h.OutcomeFiles(t.Context(), run.ID))[0].Path
	var content strings.Builder
	equal(t, h.CopyOutcomeFile(t.Context(), &content, run.ID, path), nil)
	equal(t, content.String(), "content")

	reader, closed := io.Pipe()
	reader.Close()
	before := len(h.server.Requests())
	equal(t, errors.Is(h.CopyOutcomeFile(t.Context(), closed, run.ID, path), io.ErrClosedPipe), true)
	equal(t, len(h.server.Requests()), before+1)
}

func TestBrokenDownloadIsNeverTakenForWhole(t *testing.T) {
	var requests atomic.Int64
	client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "10")
		_, _ = io.WriteString(w, "0123456789"[:[]int{6, 3, 10}[(requests.Add(1)-1)%3]])
	})
	var content strings.Builder
	equal(t, client.CopyOutcomeFile(t.Context(), &content, "run", "file"), nil)
	equal(t, []string{content.String(), string(must(client.Changes(t.Context(), "run")))}, []string{"0123456789", "0123456789"})
}
