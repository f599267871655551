package timeline_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"wbbot/internal/bot/thread"
	"wbbot/internal/web/timeline"
	"wbbot/internal/workbenches"
	"wbbot/internal/workerapi"
)

func transcript(items ...string) (text string) {
	for _, item := range items {
		text += workerapi.TranscriptItem(time.Time{}, item)
	}
	return text
}

func worded(entries []timeline.Entry) (all []string) {
	for _, e := range entries {
		all = append(all, strings.TrimRight(fmt.Sprintf("%s|%s|%s|%s|%s|%s", e.Kind, e.Title, e.Text, e.Result, e.Output, map[bool]string{true: "failed"}[e.Failed]), "|"))
	}
	return all
}

func TestATranscriptsCommandsHaveTheirEnds(t *testing.T) {
	t.Parallel()
	page := timeline.FromTranscript(transcript(
		"wbbot runs setup\nmake deps", "setup ended with exit status 0, after 2s\ndone",
		"#1 $ cat <<E\nx\nE", "#2 $ false", "#3 read a.go",
		"#2 ended with exit status 1, after 0s\n00:00:00 #1 ended with exit status 0, after 0s", "#1 was stopped, after 9s",
		"it says\n# Done\n\n    code",
		"it requests the permission network (req_1)\nexample.com", "an answer from writer (req_1)\nreject",
		"it asks (req_2)\nWhat now?", "an answer from the key agent (req_2)\nreject",
		"the script ended with exit status 2\nno such file", "something new\nwith detail", "run failed, after 0 tokens for $0.0000\nIt broke.",
	), 0, false)
	if diff := cmp.Diff([]string{
		"command|setup|make deps|exit status 0 · 2s|done",
		"command|$|cat <<E\nx\nE|was stopped · 9s||failed",
		"command|$|false|exit status 1 · 0s|00:00:00 #1 ended with exit status 0, after 0s|failed",
		"command|read|a.go",
		"message||# Done\n\n    code",
		"asked|Asked for permission: network|example.com", "reply|Denied by writer|network example.com",
		"asked|Asked|What now?", "reply|Answered by the key agent|reject",
		"command|script||exit status 2|no such file|failed", "note|Something new|with detail", "bad|Run failed, after 0 tokens for $0.0000|It broke.",
	}, worded(page.Entries)); diff != "" {
		t.Error(diff)
	}
}

// reader is an open page, which replaces the entries that it is given again.
type reader struct {
	entries map[int64]timeline.Entry
	next    int64
}

func (r *reader) take(page timeline.Page) {
	for _, e := range page.Entries {
		r.entries[e.Start] = e
	}
	r.next = page.Next
}

func (r *reader) all() (entries []timeline.Entry) {
	for _, start := range slices.Sorted(maps.Keys(r.entries)) {
		entries = append(entries, r.entries[start])
	}
	return entries
}

// pieces draws what a worker might write, with commands and requests that overlap or never end.
func pieces(t *rapid.T) (all []string) {
	var ends []string
	for i, kind := range rapid.SliceOfN(rapid.IntRange(0, 5), 1, 30).Draw(t, "kinds") {
		switch {
		case kind == 0:
			all, ends = append(all, transcript(fmt.Sprintf("#%d $ make", i))), append(ends, fmt.Sprintf("#%d ended with exit status 0, after 1s\nmade %[1]d", i))
		case kind == 1:
			all, ends = append(all, transcript(fmt.Sprintf("it asks (req_%d)\nWhy?", i))), append(ends, fmt.Sprintf("an answer (req_%d)\nBecause.", i))
		case kind == 2:
			all = append(all, transcript("it says\nOne."), workerapi.TranscriptLines("Two."))
		case len(ends) > 0:
			which := rapid.IntRange(0, len(ends)-1).Draw(t, "which")
			all = append(all, transcript(ends[which]))
			ends = slices.Delete(ends, which, which+1)
		}
	}
	return all
}

func TestAFollowedTranscriptEqualsOneReadAtOnce(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		r, text := reader{entries: map[int64]timeline.Entry{}}, ""
		for _, piece := range pieces(t) {
			text += piece
			r.take(timeline.FromTranscript(text[r.next:], r.next, false))
		}
		if diff := cmp.Diff(worded(timeline.FromTranscript(text, 0, false).Entries), worded(r.all())); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestPagesOfATranscriptLoseNothing(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(pieces(t), "") + transcript("it says\n"+strings.Repeat("Two.\n", 100))
		r, size := reader{entries: map[int64]timeline.Entry{}}, rapid.Int64Range(80, 300).Draw(t, "size")
		for more, before := true, int64(0); more; before = r.next {
			end := min(r.next+size, int64(len(text)))
			more = end < int64(len(text))
			if r.take(timeline.FromTranscript(text[r.next:end], r.next, more)); more && r.next <= before {
				t.Fatalf("no progress at %d", before)
			}
		}
		shown := strings.ReplaceAll(strings.Join(worded(r.all()), "\n"), "“Why?”", "") // an answer may quote its question
		for _, word := range []string{"Two.", "made", "make", "Why?", "Because."} {
			if got, want := strings.Count(shown, word), strings.Count(text, word); got != want {
				t.Fatalf("%q is shown %d times, not %d", word, got, want)
			}
		}
	})
}

func TestFollowedEventsEqualThoseReadAtOnce(t *testing.T) {
	t.Parallel()
	var events []workbenches.Event
	for i, line := range []string{
		`tool.started {"id": "1", "name": "bash", "target": "make"}`, `output.text {"id": "m", "text": "**Half"}`, `usage.updated {}`,
		`output.text {"id": "m", "text": " and half**"}`, `tool.completed {"id": "1", "status": "failed"}`, `output.text {"id": "n", "text": "Next"}`,
		`input.requested {"id": "q", "action": "bash", "resources": ["ls"]}`, `input.accepted {"id": "q"}`, `input.accepted {"id": "message"}`, `run.completed {}`,
	} {
		kind, data, _ := strings.Cut(line, " ")
		events = append(events, workbenches.Event{Sequence: int64(i + 1), Type: workbenches.EventType(kind), Data: json.RawMessage(data)})
	}
	requests := []*thread.Request{{Asked: workbenches.Request{ID: "q", Action: "bash", Resources: []string{"ls"}}, Answer: &thread.Answer{By: "writer", Decision: workbenches.AllowOnce}}}
	r := reader{entries: map[int64]timeline.Entry{}}
	for known := range events {
		r.take(timeline.FromEvents(events[r.next:known+1], r.next, false, requests))
	}
	want := []string{"command|$|make|failed||failed", "message||**Half and half**", "message||Next", "asked|Asked for permission: bash|ls", "reply|Allowed once by writer|bash ls", "good|Completed"}
	if diff := cmp.Diff(want, worded(r.all())) + cmp.Diff(want, worded(timeline.FromEvents(events, 0, false, requests).Entries)); diff != "" {
		t.Error(diff)
	}
}

func TestALongTranscriptIsReadAPageAtATime(t *testing.T) {
	t.Parallel()
	const commands = 40
	text := strings.Repeat(transcript("#1 $ make", "#1 ended with exit status 0, after 1s\n"+strings.Repeat("x", 60_000)), commands)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		offset, _ := strconv.Atoi(r.FormValue("offset"))
		fmt.Fprint(w, text[offset:])
	}))
	defer server.Close()
	client, err := workbenches.NewClient(server.URL, "key")
	r, pages := reader{entries: map[int64]timeline.Entry{}}, 0
	for page := (timeline.Page{More: true}); page.More && err == nil && pages < 9; pages++ {
		page, err = timeline.ReadTranscript(t.Context(), client, "wb_1", r.next)
		r.take(page)
	}
	whole := slices.DeleteFunc(r.all(), func(e timeline.Entry) bool { return len(e.Output) != 60_000 })
	if err != nil || pages != 3 || len(whole) != commands {
		t.Errorf("%d pages have %d whole outputs: %v", pages, len(whole), err)
	}
}
