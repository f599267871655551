package workbenches

// RepositoryData is the data of repository.preparing and repository.ready.
type RepositoryData struct {
	Repository string `json:"repository"`
	Revision   string `json:"revision,omitempty"`
}

// StartData is the data of run.started.
type StartData struct {
	Workbench        string `json:"workbench"`
	WorkbenchVersion string `json:"workbench_version"`
	Model            string `json:"model"`
	Runtime          string `json:"runtime"`
	Workspace        string `json:"workspace"`
}

// ReadyData is the data of run.ready.
type ReadyData struct {
	Runner       string   `json:"runner"`
	Tools        []string `json:"tools"`
	EnabledMCPs  []string `json:"enabled_mcps"`
	DisabledMCPs []string `json:"disabled_mcps"`
}

// TurnData is the data of turn.started and turn.completed.
type TurnData struct {
	Index   int    `json:"index"`
	InputID string `json:"input_id,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// TextData is the data of output.text: a fragment of the message ID.
type TextData struct {
	ID   string `json:"id,omitempty"`
	Text string `json:"text"`
}

// ToolData is the data of tool.started and tool.completed. It never holds the tool's output.
type ToolData struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Target     string `json:"target,omitempty"` // a command or a file
	Status     string `json:"status,omitempty"` // completed or failed
	DurationMS int64  `json:"duration_ms,omitempty"`
}

// PlanData is the data of plan.updated: the whole plan.
type PlanData struct {
	Items     []PlanItem `json:"items"`
	Completed int        `json:"completed"`
	Total     int        `json:"total"`
}

// MaxPlanItems is the length of the longest plan.
const MaxPlanItems = 50

// PlanItem is one step of a plan.
type PlanItem struct {
	Text   string     `json:"text"`
	Status PlanStatus `json:"status"`
}

// PlanStatus is how far a step has come.
type PlanStatus string

// The statuses of a step.
const (
	PlanPending    PlanStatus = "pending"
	PlanInProgress PlanStatus = "in_progress"
	PlanCompleted  PlanStatus = "completed"
	PlanCancelled  PlanStatus = "cancelled"
)

// NewPlan returns the data that announces items.
func NewPlan(items []PlanItem) PlanData {
	plan := PlanData{Items: items, Total: len(items)}
	for _, item := range items {
		if item.Status == PlanCompleted {
			plan.Completed++
		}
	}
	return plan
}

// Request is something that a run waits on a person for. It is also the data of
// input.requested, question.requested and the authentication events.
type Request struct {
	ID   string      `json:"id"`
	Kind RequestKind `json:"kind,omitempty"`

	// A permission.
	Action    string     `json:"action,omitempty"`
	Resources []string   `json:"resources,omitempty"`
	Message   string     `json:"message,omitempty"`
	Options   []Decision `json:"options,omitempty"`

	// A question.
	Questions []Question `json:"questions,omitempty"`

	// An authentication, which no command can answer.
	Provider     string `json:"provider,omitempty"`
	URL          string `json:"url,omitempty"`
	Instructions string `json:"instructions,omitempty"`
}

// RequestKind is what a [Request] asks for.
type RequestKind string

// The kinds of request.
const (
	RequestPermission     RequestKind = "permission"
	RequestQuestion       RequestKind = "question"
	RequestAuthentication RequestKind = "authentication"
)

// ActionNetwork is the action of a permission to reach a host.
const ActionNetwork = "network"

// Question is one of the questions of a request.
type Question struct {
	Question string   `json:"question"`
	Header   string   `json:"header,omitempty"`
	Options  []Choice `json:"options"`
	Multiple bool     `json:"multiple"` // several options may be chosen
	Custom   bool     `json:"custom"`   // free text is welcome
}

// Choice is an option of a [Question].
type Choice struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

// InputData is the data of input.accepted, .queued, .delivered and .rejected.
type InputData struct {
	ID   string `json:"id"`
	Kind string `json:"kind"` // send, steer, follow_up, permission, question…
	Text string `json:"text,omitempty"`
	Code string `json:"code,omitempty"`
}

// Codes of input.rejected.
const (
	RejectTurnActive = "turn_active"
	RejectTurnIdle   = "turn_idle"

	// The hosted service is not known to send these.
	RejectCannotSteer     = "steer_unsupported"
	RejectUnknownRequest  = "unknown_request"
	RejectInvalidResponse = "invalid_response"
)

// AnsweredData is the data of question.answered and question.rejected.
type AnsweredData struct {
	ID          string `json:"id"`
	AnswerCount int    `json:"answer_count,omitempty"`
}

// UsageData is the data of usage.updated.
type UsageData struct {
	Kind string `json:"kind"` // UsageDelta; anything else is a running total within the turn
	Usage
}

// UsageDelta is the kind of usage that adds to what came before.
const UsageDelta = "delta"

// OutcomeData is the data of outcome.available. Its numbers are counts.
type OutcomeData struct {
	OutcomeID        string `json:"outcome_id"`
	Completeness     string `json:"completeness"` // complete or partial
	ApplicationState string `json:"application_state"`
	Changesets       int    `json:"changesets"`
	Artifacts        int    `json:"artifacts"`
	Links            int    `json:"links"`
	Warnings         int    `json:"warnings"`
	Summary          string `json:"summary,omitempty"`
	// Verified is set if the summary has a [Verification]. No run can write this event, so believe that one only with it.
	Verified *bool `json:"verified,omitempty"`
}

// OutcomeFailureData is the data of outcome.failed.
type OutcomeFailureData struct {
	Message   string `json:"message"`
	TurnIndex int    `json:"turn_index"`
}

// DeliveryData is the data of delivery.completed.
type DeliveryData struct {
	State       string      `json:"state"`
	Branch      string      `json:"branch"`
	PullRequest PullRequest `json:"pull_request,omitzero"`
}

// PullRequest is one that a run says it opened. Check it with GitHub before believing it.
type PullRequest struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	Branch string `json:"branch,omitempty"`
}

// EndData is the data of run.completed, run.cancelled and run.failed.
type EndData struct {
	DurationMS int64  `json:"duration_ms,omitempty"`
	OutcomeID  string `json:"outcome_id,omitempty"`
	Reason     string `json:"reason,omitempty"`  // when cancelled
	Message    string `json:"message,omitempty"` // when failed
	Code       string `json:"code,omitempty"`
}
