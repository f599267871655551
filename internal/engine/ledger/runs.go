package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"wbbot/internal/engine/outcomes"
	"wbbot/internal/engine/registry"
	"wbbot/internal/store"
	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/manifest"
	"wbbot/internal/workerapi"
)

// Order is what was asked for. It never changes.
type Order struct {
	Caller         string                `json:"caller"` // a key's name; empty for a server's own key
	IdempotencyKey string                `json:"idempotency_key"`
	Version        registry.Version      `json:"version"`
	Task           string                `json:"task"`
	Workspace      workbenches.Workspace `json:"workspace"`
	Project        *workbenches.Project  `json:"project"`
	Worker         string                `json:"worker"`
	Runtime        string                `json:"runtime,omitempty"` // on that worker
	MaxMinutes     int                   `json:"max_minutes"`
	MaxCostUSD     float64               `json:"max_cost_usd"` // zero leaves only the operator's ceiling
	Connection     string                `json:"connection"`
	Model          string                `json:"model,omitempty"`
	Effort         workbenches.Effort    `json:"effort,omitempty"`
	DiffBase       string                `json:"diff_base,omitempty"`
	BaseBranch     string                `json:"base_branch,omitempty"`
	Merge          string                `json:"merge,omitempty"`
	Context        string                `json:"context,omitempty"`
	NoSecrets      bool                  `json:"no_secrets,omitempty"`
	NeedsSandbox   bool                  `json:"needs_sandbox,omitempty"` // its Workbench was sent by a key that may not push one
	Continuation   *Continuation         `json:"continuation,omitempty"`  // nil for a session's first run
	Environment    workerapi.Environment `json:"environment,omitzero"`    // as the repository's config had it then
}

// Progress is what has come of a run.
type Progress struct {
	Usage           workbenches.Usage        `json:"usage"`
	Outcome         *Outcome                 `json:"outcome"` // the last one that the worker uploaded
	FinalResponse   *string                  `json:"final_response"`
	TerminalReason  *string                  `json:"terminal_reason"`
	PullRequest     *workbenches.PullRequest `json:"pull_request"`
	Publication     *Publication             `json:"publication,omitempty"` // only while the patch is being published
	HasMemory       bool                     `json:"has_memory,omitempty"`  // the blob store has the agent's conversation
	TranscriptBytes int64                    `json:"transcript_bytes,omitempty"`
	Placement       Placement                `json:"placement,omitzero"`
	LogBytes        int64                    `json:"log_bytes,omitempty"` // from the worker, under the present claim
	Restarts        int                      `json:"restarts,omitempty"`  // how often it lost its worker before its first turn
}

// Placement is how the latest worker to claim a run does it.
type Placement struct {
	Model    workerapi.Model `json:"model,omitzero"`
	Image    workerapi.Image `json:"image,omitzero"`
	Personal bool            `json:"personal,omitempty"`
}

// Runtime returns the runtime's name in a manifest.
func (p Placement) Runtime() string {
	if p.Image != (workerapi.Image{}) {
		return manifest.RuntimeDocker
	}
	return manifest.RuntimeLocal
}

// Outcome refers to one in the blob store.
type Outcome struct {
	workbenches.OutcomeData
	Size          int64  `json:"size"`
	Sequence      int64  `json:"sequence"`        // the end of the log when it was taken
	Claim         int64  `json:"claim,omitempty"` // under which it was uploaded
	HasPatch      bool   `json:"has_patch,omitempty"`
	PatchRedacted bool   `json:"patch_redacted,omitempty"`
	Unchanged     bool   `json:"unchanged,omitempty"`    // the run is known to have changed no file
	HasProposal   bool   `json:"has_proposal,omitempty"` // it asks for a pull request
	Merged        string `json:"merged,omitempty"`       // see [workbenches.Commits]
}

// NewOutcome refers to an outcome that has just been stored. Whether it is complete is set when the run ends.
func NewOutcome(id string, kept outcomes.Kept) Outcome {
	s := kept.Summary
	warnsOf := func(codes ...string) bool {
		return slices.ContainsFunc(s.Warnings, func(w workbenches.Warning) bool { return slices.Contains(codes, w.Code) })
	}
	_, hasProposal := kept.Index.File(workbenches.PullRequestFile)
	var verified *bool
	if s.Verification != nil {
		verified = &s.Verification.Verified
	}
	return Outcome{
		OutcomeData: workbenches.OutcomeData{
			OutcomeID: id, ApplicationState: "pending", Summary: s.Summary, Verified: verified,
			Changesets: len(s.Changesets), Artifacts: len(s.Artifacts), Links: len(s.Links), Warnings: len(s.Warnings),
		},
		Size: kept.Size, HasPatch: kept.Index.Patch.Length > 0, PatchRedacted: warnsOf(workerapi.WarningRedacted), HasProposal: hasProposal,
		Merged: s.Commits.Merged, Unchanged: len(s.Changesets) == 0 && !warnsOf(workbenches.WarningChangesUnavailable, workbenches.WarningChangesTooLarge),
	}
}

// Run is one run.
type Run struct {
	ID, SessionID string
	Order         Order
	Status        workbenches.Status
	Progress      Progress
	LastSequence  int64
	Worker        string // that has it, or that ended it

	CreatedAt, UpdatedAt, StartedAt, EndedAt time.Time

	stopAt   time.Time
	received int64 // entries from the worker, under the present claim
}

// Branch returns the name of the branch that the run works on.
func (r Run) Branch() string {
	return workbenches.BranchPrefix + cmp.Or(r.Order.Workspace.Branch, r.SessionID)
}

// Runtime returns the runtime that the run has or, before it starts, is expected to get.
func (r Run) Runtime() string {
	if r.StartedAt.IsZero() && r.Order.Runtime != "" {
		return r.Order.Runtime
	}
	return r.Progress.Placement.Runtime()
}

// Deadline returns when a run that has started reaches its time limit.
func (r Run) Deadline() time.Time {
	return r.StartedAt.Add(time.Duration(r.Order.MaxMinutes) * time.Minute)
}

// Overdue returns how the run ends, if its worker should have stopped it by now.
func (r Run) Overdue() (_ workerapi.Ending, is bool) {
	is = !r.stopAt.IsZero() && !r.stopAt.After(now())
	if r.stopAt.Before(r.Deadline()) {
		return workerapi.Cancelled, is
	}
	return workerapi.TimeLimit, is
}

// Unclaimed reports whether the run waits for a worker.
func (r Run) Unclaimed() bool { return r.Worker == "" && !r.Status.Terminal() }

// Outcome returns the outcome of a run that has ended, if one was kept.
func (r Run) Outcome() *Outcome {
	if !r.Status.Terminal() {
		return nil
	}
	return r.Progress.Outcome
}

const selectRuns = `
	SELECT id, session, request, status, progress, last_sequence, worker, received, created_at, updated_at, started_at, ended_at, stop_at
	FROM engine_runs `

func scanRun(row store.Row) (r Run, err error) {
	err = row.Scan(&r.ID, &r.SessionID, store.JSON(&r.Order), &r.Status, store.JSON(&r.Progress), &r.LastSequence, &r.Worker, &r.received,
		store.Time(&r.CreatedAt), store.Time(&r.UpdatedAt), store.Time(&r.StartedAt), store.Time(&r.EndedAt), store.Time(&r.stopAt))
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrNoRun
	}
	return r, err
}

func readRun(ctx context.Context, q store.Querier, id string) (Run, error) {
	return scanRun(q.QueryRowContext(ctx, selectRuns+`WHERE id = $1`, id))
}

// Run returns a run, or [ErrNoRun].
func (l *Ledger) Run(ctx context.Context, id string) (Run, error) {
	if !IsID(id) {
		return Run{}, ErrNoRun
	}
	return readRun(ctx, l.db, id)
}

// Ordered returns the run that a caller started with an idempotency key, or [ErrNoRun].
func (l *Ledger) Ordered(ctx context.Context, caller, key string) (Run, error) {
	return scanRun(l.db.QueryRowContext(ctx, selectRuns+`WHERE idempotency = $1`, idempotency(caller, key)))
}

// Create queues a run, unless its idempotency key has done so before.
func (l *Ledger) Create(ctx context.Context, order Order) (Run, error) {
	repository := strings.ToLower(order.Workspace.Repository)
	heldBranch := sql.NullString{String: repository + ":" + order.Workspace.Branch, Valid: order.Workspace.Branch != ""}
	session := NewID("wbs_")
	if order.Continuation != nil {
		session = order.Continuation.SessionID
	}
	if order.Continuation != nil && !heldBranch.Valid { // so that a session has one unfinished run at a time
		heldBranch = sql.NullString{String: session, Valid: true}
	}
	project := cmp.Or(order.Project, &workbenches.Project{}).Slug
	keyWorkbench := sql.NullString{String: order.Version.Reference(), Valid: order.Caller != ""}
	unspent := Progress{Usage: workbenches.Usage{CostUSD: new(0.0)}}
	err := l.db.Tx(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO engine_runs (id, session_id, session, idempotency, held_branch, repository, project, wanted_worker,
				request, status, progress, created_at, updated_at, key_workbench, repo_id)
			VALUES ($1, $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $11, $12, $13) ON CONFLICT DO NOTHING`,
			NewID("wb_"), session, idempotency(order.Caller, order.IdempotencyKey), heldBranch, repository, project, order.Worker,
			store.JSON(&order), workbenches.StatusQueued, store.JSON(&unspent), store.Time(new(now())), keyWorkbench, order.Environment.RepoID())
		return err
	})
	if err != nil {
		return Run{}, err
	}
	run, err := l.Ordered(ctx, order.Caller, order.IdempotencyKey)
	switch {
	case errors.Is(err, ErrNoRun) && order.Workspace.Branch == "":
		return Run{}, ErrSessionBusy
	case errors.Is(err, ErrNoRun):
		return Run{}, fmt.Errorf("%w: workbenches/%s", ErrBranchInUse, order.Workspace.Branch)
	case err == nil:
		l.watchers.wake(run.ID, moved)
	}
	return run, err
}

// Events returns up to limit of a run's events after a sequence.
func (l *Ledger) Events(ctx context.Context, runID string, after, limit int64) ([]workbenches.Event, error) {
	return readEvents(ctx, l.db, runID, after, limit)
}

func readEvents(ctx context.Context, q store.Querier, runID string, after, limit int64) ([]workbenches.Event, error) {
	return store.All(ctx, q, store.Document[workbenches.Event],
		`SELECT event FROM engine_events WHERE run_id = $1 AND sequence > $2 ORDER BY sequence LIMIT $3`, runID, after, limit)
}

// Ended names a run that has ended, and its outcome if it has one.
type Ended struct{ RunID, OutcomeID string }

// EndedBefore returns some runs that ended before a time, and none only if there is none.
func (l *Ledger) EndedBefore(ctx context.Context, before time.Time) ([]Ended, error) {
	return store.All(ctx, l.db, func(row store.Row) (e Ended, err error) {
		var progress Progress
		if err = row.Scan(&e.RunID, store.JSON(&progress)); progress.Outcome != nil {
			e.OutcomeID = progress.Outcome.OutcomeID
		}
		return e, err
	}, `SELECT id, progress FROM engine_runs WHERE ended_at < $1 ORDER BY ended_at LIMIT 500`, store.Time(&before))
}

// Has reports whether there is a run with an ID.
func (l *Ledger) Has(ctx context.Context, id string) (bool, error) {
	return store.Column[bool](l.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM engine_runs WHERE id = $1)`, id))
}

// Delete removes a run with its events, commands and transcript.
func (l *Ledger) Delete(ctx context.Context, id string) error {
	return l.db.Tx(ctx, func(tx *sql.Tx) error { return deleteRun(ctx, tx, id) })
}

// OldestCreation returns when the oldest run was created, if there is one.
func (l *Ledger) OldestCreation(ctx context.Context) (at time.Time, found bool, err error) {
	err = l.db.QueryRowContext(ctx, `SELECT created_at FROM engine_runs ORDER BY id LIMIT 1`).Scan(store.Time(&at))
	if errors.Is(err, sql.ErrNoRows) {
		return at, false, nil
	}
	return at, err == nil, err
}
