package hostedtest

import (
	"cmp"
	"strings"
	"time"
)

// Question is one question of the agent's.
type Question struct {
	Text, Header     string
	Options          []string
	Multiple, Custom bool
}

// Step is an item of the agent's plan: pending, in_progress, completed or cancelled.
type Step struct{ Text, Status string }

// request is an open permission request or, with questions, a question request.
type request struct {
	options   []string
	questions []Question
}

// Emit appends any event to the log, unless the run has ended.
func (r *Run) Emit(eventType string, data Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.emit(eventType, data)
}

func (r *Run) emit(eventType string, data Object) {
	if r.ended() {
		return
	}
	if data == nil {
		data = Object{}
	}
	r.events = append(r.events, Object{
		"protocol": 0, "run_id": r.ID, "sequence": len(r.events) + 1, "timestamp": time.Now().UTC(),
		"type": eventType, "runner": "opencode", "data": data,
	})
	r.status = "running"
	switch eventType {
	case "turn.started":
		r.inTurn = true
	case "turn.completed":
		r.inTurn = false
		clear(r.open)
	case "run.completed", "run.failed", "run.cancelled":
		r.status, r.inTurn = strings.TrimPrefix(eventType, "run."), false
		clear(r.open)
	}
	close(r.changed)
	r.changed = make(chan struct{})
}

// StartTurn begins a turn unless one is under way. Whatever the agent does calls it first.
func (r *Run) StartTurn() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.startTurn()
}

func (r *Run) startTurn() {
	if r.turn == 0 {
		r.emit("run.started", Object{"workbench": r.version.name, "workbench_version": r.Version, "model": "lab/model-1", "runtime": "daytona"})
		r.emit("run.ready", Object{"runner": "opencode"})
	}
	if !r.inTurn {
		r.turn++
		r.emit("turn.started", Object{"index": r.turn})
	}
}

// EndTurn completes the current turn and leaves the run open.
func (r *Run) EndTurn() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.endTurn("completed")
}

func (r *Run) endTurn(reason string) {
	if r.inTurn {
		r.emit("turn.completed", Object{"index": r.turn, "reason": reason})
	}
}

func (r *Run) act(eventType string, data Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.startTurn()
	r.emit(eventType, data)
}

// Say emits a whole message, which becomes the run's final text.
func (r *Run) Say(text string) {
	r.mu.Lock()
	r.said = text
	r.mu.Unlock()
	r.act("output.text", Object{"id": newID("msg_"), "text": text})
}

// Plan replaces the plan.
func (r *Run) Plan(steps ...Step) {
	items, completed := []Object{}, 0
	for _, step := range steps {
		items = append(items, Object{"text": step.Text, "status": step.Status})
		if step.Status == "completed" {
			completed++
		}
	}
	r.act("plan.updated", Object{"items": items, "completed": completed, "total": len(items)})
}

type spending struct {
	InputTokens  int     `json:"input_tokens"`
	OutputTokens int     `json:"output_tokens"`
	CostUSD      float64 `json:"cost_usd"`
}

// Usage adds to what the run has consumed.
func (r *Run) Usage(inputTokens, outputTokens int, costUSD float64) {
	r.mu.Lock()
	before := *cmp.Or(r.spent, &spending{})
	r.spent = &spending{before.InputTokens + inputTokens, before.OutputTokens + outputTokens, before.CostUSD + costUSD}
	r.mu.Unlock()
	r.act("usage.updated", Object{"kind": "delta", "input_tokens": inputTokens, "output_tokens": outputTokens, "cost_usd": costUSD})
}

// Ask opens a question request and returns its ID.
func (r *Run) Ask(questions ...Question) string {
	var asked []Object
	for _, q := range questions {
		options := []Object{}
		for _, label := range q.Options {
			options = append(options, Object{"label": label})
		}
		asked = append(asked, Object{"question": q.Text, "header": q.Header, "options": options, "multiple": q.Multiple, "custom": q.Custom})
	}
	return r.request("question.requested", Object{"questions": asked}, request{questions: questions})
}

// RequestPermission opens a permission request and returns its ID. The options default to allow_once and reject.
func (r *Run) RequestPermission(action string, resources []string, options ...string) string {
	if len(options) == 0 {
		options = []string{"allow_once", "reject"}
	}
	data := Object{"kind": "permission", "action": action, "resources": resources, "message": "Allow " + action + "?", "options": options}
	return r.request("input.requested", data, request{options: options})
}

func (r *Run) request(eventType string, data Object, open request) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	id := newID("req_")
	data["id"] = id
	r.startTurn()
	r.emit(eventType, data)
	if !r.ended() {
		r.open[id] = open
	}
	return id
}

// Complete ends the run well. A nil outcome is one that the platform did not keep.
func (r *Run) Complete(outcome *Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turn == 0 {
		r.startTurn()
	}
	r.finish("completed", outcome, Object{})
}

// Fail ends the run with an error. The outcome may be nil.
func (r *Run) Fail(message string, outcome *Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finish("failed", outcome, Object{"message": message})
}

// KeepOnCancel sets the partial outcome that a cancel command leaves; by default there is none.
func (r *Run) KeepOnCancel(outcome *Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.partial = outcome
}

func (r *Run) finish(status string, outcome *Outcome, data Object) {
	if r.ended() {
		return
	}
	r.endTurn(status)
	if outcome != nil {
		r.outcome = outcome
		announcement := outcome.announcement(status == "completed")
		if outcome.Verification != nil && r.server.takesExtras.Load() {
			announcement["verified"] = outcome.Verification["verified"] == true
		}
		r.emit("outcome.available", announcement)
	}
	r.emit("run."+status, data)
}
