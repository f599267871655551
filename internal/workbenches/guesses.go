package workbenches

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Nothing public shows the three shapes in this file. If the hosted service differs, correct them here.

// Workspace is the repository that a run works on.
type Workspace struct {
	Repository string `json:"repository"` // owner/name
	Ref        string `json:"ref,omitempty"`
	// Branch names the run's branch, workbenches/<Branch>. The first guess is that it belongs here.
	Branch string `json:"branch,omitempty"`
}

// CreateOwnRun is [Client.CreateRun] for a run whose branch wbbot chose and can do without:
// if the platform refuses the request as invalid, it is tried once more with no branch.
func (c *Client) CreateOwnRun(ctx context.Context, wanted RunRequest) (Run, error) {
	run, err := c.CreateRun(ctx, wanted)
	invalid := statusOf(err) == http.StatusBadRequest || statusOf(err) == http.StatusUnprocessableEntity
	if !invalid || wanted.Workspace == nil || wanted.Workspace.Branch == "" {
		return run, err
	}
	wanted.Workspace = &Workspace{Repository: wanted.Workspace.Repository, Ref: wanted.Workspace.Ref}
	return c.CreateRun(ctx, wanted)
}

// SessionPage is one page of sessions, newest first. Its envelope is the second guess.
type SessionPage struct {
	Sessions []Session `json:"sessions"`
	Next     *string   `json:"next"`
}

// Session is a line of runs that share a workspace.
type Session struct {
	ID          string    `json:"id"`
	Status      Status    `json:"status"`
	LatestRunID string    `json:"latest_run_id"`
	UpdatedAt   time.Time `json:"updated_at"`
}

// Sessions returns the page at cursor, or the first page for an empty cursor.
func (c *Client) Sessions(ctx context.Context, cursor string) (SessionPage, error) {
	path := "/v1/sessions"
	if cursor != "" {
		path += "?cursor=" + url.QueryEscape(cursor)
	}
	return get[SessionPage](ctx, c, path)
}

// WorkerList is every worker. Its envelope is the third guess.
type WorkerList struct {
	Workers []Worker `json:"workers"`
}

// Worker is a machine that executes runs.
type Worker struct {
	Slug   string `json:"slug"`
	Name   string `json:"name"`
	Online bool   `json:"online"`
}

// Workers lists the organization's workers.
func (c *Client) Workers(ctx context.Context) ([]Worker, error) {
	list, err := get[WorkerList](ctx, c, "/v1/workers")
	return list.Workers, err
}
