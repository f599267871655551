package workbenches_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	wb "wbbot/internal/workbenches"
)

// log makes events of lines that hold a type and its data.
func log(lines ...string) (events []wb.Event) {
	for i, line := range lines {
		eventType, data, _ := strings.Cut(line, " ")
		events = append(events, wb.Event{Sequence: int64(i + 1), Timestamp: time.Unix(int64(i), 0), Type: wb.EventType(eventType), Data: []byte(data)})
	}
	return events
}

func fold(events []wb.Event) (state wb.State) {
	for _, event := range events {
		state.Apply(event)
	}
	return state
}

func TestFoldOfRequests(t *testing.T) {
	open := []string{`turn.started {}`, `input.requested {"id": "p"}`, `question.requested {"id": "q"}`, `authentication.requested {"provider": "lab"}`}
	for then, want := range map[string]string{
		`question.answered {"id": "q"}`:                    "needs_input p authentication:lab",
		`question.rejected {"id": "q"}`:                    "needs_input p authentication:lab",
		`input.accepted {"id": "p", "kind": "permission"}`: "needs_input q authentication:lab",
		`input.rejected {"id": "p", "kind": "send"}`:       "needs_input p q authentication:lab",
		`authentication.completed {"provider": "lab"}`:     "needs_input p q",
		`turn.completed {}`:                                "running",
		`run.cancelled {}`:                                 "cancelled",
	} {
		state := fold(log(append(open[:4:4], then)...))
		var got strings.Builder
		got.WriteString(string(state.Status))
		for _, request := range state.Pending {
			got.WriteString(" " + request.ID)
		}
		equal(t, got.String(), want)
	}
}

func TestFoldOfText(t *testing.T) {
	say := func(id, text string) string { return fmt.Sprintf(`output.text {"id": %q, "text": %q}`, id, text) }
	for want, lines := range map[string][]string{
		"ab": {say("1", "a"), say("1", "b \n")},
		"b":  {say("1", "a"), say("2", "b")},
		"c":  {say("", "a"), `turn.started {}`, say("", "c"), `run.completed {}`, say("", "late")},
	} {
		state := fold(log(lines...))
		equal(t, state.FinalText(), want)
	}
	long := fold(log(say("", strings.Repeat("€", wb.MaxTextBytes)), say("", "x")))
	equal(t, []bool{long.TextClipped, utf8.ValidString(long.Text), len(long.Text) <= wb.MaxTextBytes}, []bool{true, true, true})
}

func TestFoldOfUsage(t *testing.T) {
	state := fold(log(
		`usage.updated {"kind": "delta", "input_tokens": 5, "cost_usd": 0.25}`, `turn.started {}`,
		`usage.updated {"kind": "total", "input_tokens": 10, "cost_usd": 0.5}`, `usage.updated {"kind": "total", "input_tokens": 30}`,
		`usage.updated {"kind": "delta", "input_tokens": "many", "output_tokens": 2, "cost_usd": -1}`,
	))
	equal(t, state.Usage, wb.Usage{InputTokens: 35, OutputTokens: 2, CostUSD: new(0.75)})
	equal(t, fold(log(`usage.updated {"kind": "delta", "cost_usd": "0.1"}`)).Usage.CostUSD, nil)
	// What was spent is never taken back.
	refunded := fold(log(`usage.updated {"kind": "delta", "input_tokens": 5}`, `usage.updated {"kind": "delta", "input_tokens": -3}`))
	equal(t, refunded.Usage.InputTokens, 5)
}

func TestSettle(t *testing.T) {
	record := wb.Run{Status: wb.StatusFailed, TerminalReason: new("sandbox lost"), Usage: &wb.Usage{CostUSD: new(2.0)}}
	silent := fold(log(`question.requested {"id": "q"}`))
	silent.Settle(record)
	equal(t, []any{silent.Status, silent.Error, len(silent.Pending), *silent.Usage.CostUSD}, []any{wb.StatusFailed, "sandbox lost", 0, 2.0})
	told := fold(log(`run.completed {}`))
	told.Settle(record)
	equal(t, []any{told.Status, told.Error}, []any{wb.StatusCompleted, ""})
}

func TestFoldCanBeStoredAndResumedAnywhere(t *testing.T) {
	types := strings.Fields(`repository.preparing repository.ready run.started run.ready turn.started turn.completed output.text output.text
		plan.updated input.requested input.accepted input.rejected question.requested question.answered authentication.requested
		authentication.completed usage.updated usage.updated outcome.available outcome.failed delivery.completed unknown.type`)
	data := []string{
		`{}`, `null`, `[]`, `{"id": 5, "text": {}, "items": 1, "cost_usd": true}`, `{"id": "a", "kind": "permission", "text": "é\u0000", "options": []}`,
		`{"id": "b", "text": "more ", "questions": [{"question": "?"}], "provider": "lab"}`, `{"items": [{"text": "step"}], "revision": "abc"}`,
		`{"kind": "delta", "input_tokens": 7, "cost_usd": 0.1}`, `{"input_tokens": 9007199254740993, "cost_usd": 1e308}`,
		`{"kind": "delta", "input_tokens": -4, "cost_usd": 1e308}`, `{"state": "published", "pull_request": {"number": 3}}`,
	}
	encode := func(state wb.State) string { return string(must(json.Marshal(state))) }
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var lines []string
		for range random.IntN(40) {
			lines = append(lines, types[random.IntN(len(types))]+" "+data[random.IntN(len(data))])
		}
		lines = slices.Insert(lines, len(lines)-random.IntN(len(lines)/4+1), `run.failed {"message": "no"}`)
		events := log(lines...)

		var state wb.State
		for i, event := range events {
			before, stored := state, encode(state)
			state.Apply(event)
			state.Apply(events[random.IntN(i+1)]) // again
			waiting, spent := state.Status == wb.StatusNeedsInput, state.Usage.InputTokens
			if encode(before) != stored || waiting != (len(state.Pending) > 0) || spent < before.Usage.InputTokens {
				t.Fatalf("seed %d: %s led from %s to %s", seed, lines[i], stored, encode(state))
			}
			if stored := encode(state); random.IntN(3) == 0 {
				state = wb.State{}
				must(0, json.Unmarshal([]byte(stored), &state))
			}
		}
		if whole := fold(events); encode(state) != encode(whole) || whole.Status != wb.StatusFailed {
			t.Fatalf("seed %d: resumed %s, whole %s", seed, encode(state), encode(whole))
		}
	}
}

func TestCheckOfResponses(t *testing.T) {
	options := []wb.Choice{{Label: "A"}, {Label: "B"}}
	permission := wb.Request{Kind: wb.RequestPermission, Options: []wb.Decision{wb.AllowOnce, wb.Reject}}
	one := wb.Request{Kind: wb.RequestQuestion, Questions: []wb.Question{{Options: options}}}
	two := wb.Request{Kind: wb.RequestQuestion, Questions: []wb.Question{{Options: options, Multiple: true}, {Custom: true}}}
	for _, c := range []struct {
		request        wb.Request
		response, want string
	}{
		{permission, `"allow"`, `"allow_once"`}, {permission, `"deny"`, `"reject"`}, {permission, `"allow_always"`, "one of"},
		{one, `"A"`, `[["A"]]`}, {one, `"[[\"B\"]]"`, `[["B"]]`}, {one, `"C"`, "only its options"}, {one, `[["A", "B"]]`, "only one"},
		{two, `[["A","B"],["free"]]`, `[["A","B"],["free"]]`}, {two, `"A"`, "each of its 2"}, {two, `[["A"], []]`, "question 2 needs"},
		{wb.Request{Kind: wb.RequestAuthentication}, `"allow"`, "cannot be answered"},
	} {
		var response wb.Response
		must(0, json.Unmarshal([]byte(c.response), &response))
		if full, err := c.request.Check(response); err != nil {
			failsWith(t, err, c.want)
		} else {
			equal(t, string(must(json.Marshal(full))), c.want)
		}
	}
}
