package workbenches

import (
	"encoding/json"
	"time"
)

// Event is one entry of a run's log. Sequences start at 1 and have no gaps.
type Event struct {
	Protocol  int             `json:"protocol"`
	RunID     string          `json:"run_id"`
	Sequence  int64           `json:"sequence"`
	Timestamp time.Time       `json:"timestamp"`
	Type      EventType       `json:"type"`
	Runner    string          `json:"runner"`
	Data      json.RawMessage `json:"data"`
}

// EventType says what an event's data means.
type EventType string

// The event types that wbbot reads or emits. Others are ignored.
const (
	EventImageBuilding           EventType = "image.building"
	EventSandboxPreparing        EventType = "sandbox.preparing"
	EventRepositoryPreparing     EventType = "repository.preparing"
	EventRepositoryReady         EventType = "repository.ready"
	EventRunStarted              EventType = "run.started"
	EventRunReady                EventType = "run.ready"
	EventTurnStarted             EventType = "turn.started"
	EventTurnCompleted           EventType = "turn.completed"
	EventOutputText              EventType = "output.text"
	EventPlanUpdated             EventType = "plan.updated"
	EventToolStarted             EventType = "tool.started"
	EventToolCompleted           EventType = "tool.completed"
	EventInputRequested          EventType = "input.requested"
	EventInputAccepted           EventType = "input.accepted"
	EventInputQueued             EventType = "input.queued"
	EventInputDelivered          EventType = "input.delivered"
	EventInputRejected           EventType = "input.rejected"
	EventQuestionRequested       EventType = "question.requested"
	EventQuestionAnswered        EventType = "question.answered"
	EventQuestionRejected        EventType = "question.rejected"
	EventAuthenticationRequested EventType = "authentication.requested"
	EventAuthenticationCompleted EventType = "authentication.completed"
	EventUsageUpdated            EventType = "usage.updated"
	EventOutcomeAvailable        EventType = "outcome.available"
	EventOutcomeFailed           EventType = "outcome.failed"
	EventDeliveryCompleted       EventType = "delivery.completed"
	EventRunCompleted            EventType = "run.completed"
	EventRunCancelled            EventType = "run.cancelled"
	EventRunFailed               EventType = "run.failed"
)

// Terminal reports whether an event of this type ends the log.
func (t EventType) Terminal() bool {
	return t == EventRunCompleted || t == EventRunCancelled || t == EventRunFailed
}

// Payload reads an event's data as one of the types in payloads.go. Fields of the wrong type stay empty.
func Payload[Data any](event Event) (data Data) {
	_ = json.Unmarshal(event.Data, &data) // fills in every field that it can
	return data
}
