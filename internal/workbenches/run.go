package workbenches

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"time"

	"wbbot/internal/workbenches/manifest"
)

// Limits of a [RunRequest].
const (
	MaxTaskCharacters = 100_000
	MaxMinutes        = 1440
	DefaultMinutes    = 60
)

// Status is where a run is in its life.
type Status string

// The statuses of a run.
const (
	StatusQueued       Status = "queued"
	StatusProvisioning Status = "provisioning"
	StatusStarting     Status = "starting"
	StatusRunning      Status = "running"
	StatusNeedsInput   Status = "needs_input"
	StatusCompleting   Status = "completing"
	StatusCompleted    Status = "completed"
	StatusFailed       Status = "failed"
	StatusCancelled    Status = "cancelled"
)

// Statuses lists every status, in the order of a run's life.
var Statuses = []Status{
	StatusQueued, StatusProvisioning, StatusStarting, StatusRunning, StatusNeedsInput,
	StatusCompleting, StatusCompleted, StatusFailed, StatusCancelled,
}

// Terminal reports whether the run has ended.
func (s Status) Terminal() bool {
	return s == StatusCompleted || s == StatusFailed || s == StatusCancelled
}

// RunRequest asks for a run. A repeated IdempotencyKey gives the first run again.
type RunRequest struct {
	Workbench      Selector   `json:"workbench"`
	Task           string     `json:"task"`
	IdempotencyKey string     `json:"idempotency_key"`
	Workspace      *Workspace `json:"workspace,omitempty"`
	Project        string     `json:"project,omitempty"`
	Worker         string     `json:"worker,omitempty"`
	Connection     string     `json:"connection,omitempty"`
	MaxMinutes     int        `json:"max_minutes,omitempty"`
	SessionID      string     `json:"session_id,omitempty"` // to continue; only the engine can
	Extras
}

// Extras are the parts of a [RunRequest] that only the embedded engine knows.
type Extras struct {
	MaxCostUSD float64 `json:"max_cost_usd,omitempty"`
	Model      string  `json:"model,omitempty"` // lab/model, for a bundled agent
	Effort     Effort  `json:"effort,omitempty"`
	// Continues is the ID of a run to continue. SessionID does the same for a session's latest run.
	Continues string `json:"continues,omitempty"`
	// DiffBase is the commit that findings' diff starts from. By default that is where the run's commit left the default branch.
	DiffBase string `json:"diff_base,omitempty"`
	// BaseBranch is the branch that the run's work is meant for, such as a pull request's base. The checkout has it under origin/.
	BaseBranch string `json:"base_branch,omitempty"`
	// Merge is a commit of BaseBranch. The run begins with its merge in progress, and any conflicts marked in the files.
	Merge string `json:"merge,omitempty"`
	// Context is the ID that [Client.UploadContext] gave the run's read-only files.
	Context string `json:"context,omitempty"`
	// NoSecrets keeps from the run the secrets that its Workbench lists.
	NoSecrets bool `json:"no_secrets,omitempty"`
}

// Selector picks a version by its ID or, failing that, the latest version of Name: org/name, or ./NAME on the engine.
type Selector struct {
	Name      string
	VersionID string
	// Package is run as it is, in place of a stored version. Only the engine takes one.
	Package *manifest.Package
}

type selectorJSON struct {
	Name      string            `json:"name,omitempty"`
	VersionID string            `json:"version_id,omitempty"`
	Package   *manifest.Package `json:"package,omitempty"`
}

// MarshalJSON writes "org/name", {"version_id": …} or {"package": …}.
func (s Selector) MarshalJSON() ([]byte, error) {
	if s.VersionID == "" && s.Package == nil {
		return json.Marshal(s.Name)
	}
	if !manifest.IsOwn(s.Name) { // the hosted platform takes the ID alone
		s.Name = ""
	}
	return json.Marshal(selectorJSON(s))
}

// UnmarshalJSON reads each form.
func (s *Selector) UnmarshalJSON(data []byte) error {
	*s = Selector{}
	if json.Unmarshal(data, &s.Name) != nil && json.Unmarshal(data, (*selectorJSON)(s)) != nil {
		return errors.New(`workbench must be "org/name" or {"version_id": "…"}`)
	}
	return nil
}

// QueuePlace is where a run stands among those that wait for a worker.
type QueuePlace struct {
	Place  int    `json:"place"` // 1 is next
	Reason string `json:"reason"`
}

// Run is the platform's record of a run. Its events are the fresher source: see [State].
type Run struct {
	ID             string       `json:"id"`
	SessionID      string       `json:"session_id"`
	Status         Status       `json:"status"`
	Kind           string       `json:"kind"`
	Task           string       `json:"task"`
	Project        *Project     `json:"project"`
	Workbench      RunWorkbench `json:"workbench"`
	Version        Version      `json:"version"`
	Usage          *Usage       `json:"usage"`
	FinalResponse  *string      `json:"final_response"`
	TerminalReason *string      `json:"terminal_reason"`
	OutcomeSize    *int64       `json:"outcome_size"`
	CreatedAt      time.Time    `json:"created_at"`
	UpdatedAt      time.Time    `json:"updated_at"`
	StartedAt      *time.Time   `json:"started_at"`
	CompletedAt    *time.Time   `json:"completed_at"`

	// Extras, which the hosted service may lack.
	Worker      *string      `json:"worker"`
	Runtime     *string      `json:"runtime"`
	Workspace   *Workspace   `json:"workspace"`
	PullRequest *PullRequest `json:"pull_request"`
	Queue       *QueuePlace  `json:"queue,omitempty"` // while the run has to wait for a worker; not in lists
}

// RunWorkbench is the Workbench that a run executes.
type RunWorkbench struct {
	ID               string `json:"id"`
	Slug             string `json:"slug"`
	OrganizationSlug string `json:"organization_slug"`
}

var errNoIdempotencyKey = errors.New("a write to the platform needs an idempotency key")

// CreateRun starts a run, or returns the one that the idempotency key already started.
func (c *Client) CreateRun(ctx context.Context, wanted RunRequest) (Run, error) {
	if wanted.IdempotencyKey == "" {
		return Run{}, errNoIdempotencyKey
	}
	run, err := post[Run](ctx, c, "/v1/runs", wanted)
	if err == nil && run.ID == "" {
		return Run{}, errors.New("the platform's reply names no run")
	}
	return run, err
}

// Run fetches a run.
func (c *Client) Run(ctx context.Context, id string) (Run, error) {
	return get[Run](ctx, c, runPath(id))
}

func runPath(id string) string { return "/v1/runs/" + url.PathEscape(id) }
