package hostedtest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"wbbot/internal/testenv"
)

// Command is a command that a run received.
type Command struct {
	Kind           string
	IdempotencyKey string
	By             string // an extra; see [Server.TakeExtras]
	Text           string
	RequestID      string
	Decision       string     // for a permission: allow_once, allow_always or reject
	Answers        [][]string // for a question
	Rejected       string     // the reason, or empty if it took effect
}

// Commands returns the commands received so far, each idempotency key once.
func (r *Run) Commands() []Command {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.commands)
}

// AwaitCommands waits until the run has received at least n commands, and returns all of them.
func (r *Run) AwaitCommands(n int) []Command {
	r.server.t.Helper()
	testenv.Eventually(r.server.t, "a command to the run", func() bool { return len(r.Commands()) >= n })
	return r.Commands()
}

type commandBody struct {
	Kind           string `json:"kind"`
	IdempotencyKey string `json:"idempotency_key"`
	By             string `json:"by"`
	Payload        *struct {
		Text      string          `json:"text"`
		RequestID string          `json:"request_id"`
		Response  json.RawMessage `json:"response"`
	} `json:"payload"`
}

func (b commandBody) valid() bool {
	if b.Payload == nil || b.IdempotencyKey == "" || len(b.IdempotencyKey) > 200 {
		return false
	}
	switch b.Kind {
	case "send", "steer", "queue":
		return b.Payload.Text != ""
	case "answer":
		return b.Payload.RequestID != "" && b.Payload.Response != nil
	default:
		return b.Kind == "cancel"
	}
}

func (r *Run) serveCommand(w http.ResponseWriter, request *http.Request) {
	body, ok := read[commandBody](w, request)
	if !ok {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case !body.valid() || body.By != "" && !r.server.takesExtras.Load():
		refuse(w, http.StatusBadRequest, "", "Invalid command")
	case r.receipts[body.IdempotencyKey] != nil:
		reply(w, http.StatusAccepted, r.receipts[body.IdempotencyKey])
	case r.ended():
		refuse(w, http.StatusConflict, "", "The run has ended")
	default:
		id := newID("wbc_")
		receipt := Object{"command": Object{"id": id, "run_id": r.ID, "status": "pending"}, "after_sequence": len(r.events)}
		r.receipts[body.IdempotencyKey] = receipt
		r.commands = append(r.commands, r.obey(id, body))
		reply(w, http.StatusAccepted, receipt)
	}
}

func (r *Run) obey(id string, body commandBody) Command {
	command := Command{Kind: body.Kind, IdempotencyKey: body.IdempotencyKey, By: body.By, Text: body.Payload.Text, RequestID: body.Payload.RequestID}
	input := Object{"id": newID("in_"), "kind": body.Kind} // the service's input IDs are not its command IDs
	if r.server.takesExtras.Load() {
		input["id"] = id
	}
	switch {
	case body.Kind == "cancel":
		r.finish("cancelled", r.partial, Object{})
	case body.Kind == "answer":
		r.answer(&command, body.Payload.Response)
	case body.Kind == "queue":
		input["kind"] = "follow_up"
		r.emit("input.queued", input)
	case body.Kind == "send" && r.inTurn:
		command.Rejected = "turn_active"
	case body.Kind == "steer" && !r.inTurn:
		command.Rejected = "turn_idle"
	default:
		r.emit("input.accepted", input)
		r.startTurn()
	}
	if command.Rejected != "" {
		input["code"] = command.Rejected
		r.emit("input.rejected", input)
	}
	return command
}

func (r *Run) answer(command *Command, response json.RawMessage) {
	var word string
	if json.Unmarshal(response, &word) == nil && strings.HasPrefix(word, "[") {
		response = []byte(word)
	}
	if json.Unmarshal(response, &command.Answers) != nil {
		command.Answers = [][]string{{word}}
	}
	open, pending := r.open[command.RequestID]
	if open.options != nil {
		command.Answers, command.Decision = nil, word
		if meaning, short := map[string]string{"allow": "allow_once", "deny": "reject"}[word]; short {
			command.Decision = meaning
		}
	}
	switch {
	case !pending:
		command.Rejected = "unknown_request"
	case slices.Contains(open.options, command.Decision):
		delete(r.open, command.RequestID)
		r.emit("input.accepted", Object{"id": command.RequestID, "kind": "permission"})
	case open.questions != nil && slices.EqualFunc(open.questions, command.Answers, Question.accepts):
		delete(r.open, command.RequestID)
		r.emit("question.answered", Object{"id": command.RequestID, "answer_count": len(command.Answers)})
	default:
		command.Rejected = "invalid_response"
	}
}

func (q Question) accepts(answer []string) bool {
	unlisted := slices.ContainsFunc(answer, func(entry string) bool { return !slices.Contains(q.Options, entry) })
	return len(answer) > 0 && (q.Multiple || len(answer) == 1) && (q.Custom || !unlisted)
}
