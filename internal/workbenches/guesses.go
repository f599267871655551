package workbenches

import (
	"context"
	"net/http"
	"net/url"
	"slices"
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
	ID          string     `json:"id"`
	Status      Status     `json:"status"`
	WorkbenchID string     `json:"workbench_id"`
	VersionID   string     `json:"version_id"`
	Runner      string     `json:"runner"`
	Model       string     `json:"model"`
	Runtime     string     `json:"runtime"`
	Workspace   *Workspace `json:"workspace"`
	LatestRunID string     `json:"latest_run_id"`
	Project     *Project   `json:"project"`
	UpdatedAt   time.Time  `json:"updated_at"`
}

// Sessions returns the page at cursor, or the first page for an empty cursor.
func (c *Client) Sessions(ctx context.Context, cursor string) (SessionPage, error) {
	return c.ListSessions(ctx, "", Page{Cursor: cursor})
}

// ListSessions returns a page of the sessions in a project, named by its name or slug, or of all if project is empty.
// The page may be short, or empty, and still have a next one.
func (c *Client) ListSessions(ctx context.Context, project string, page Page) (SessionPage, error) {
	listed, err := get[SessionPage](ctx, c, "/v1/sessions"+page.query(url.Values{"project": {project}}))
	listed.Sessions = slices.DeleteFunc(listed.Sessions, func(s Session) bool { return !inProject(s.Project, project) })
	return listed, err
}

// WorkerList is every worker. Its envelope is the third guess.
type WorkerList struct {
	Workers []Worker `json:"workers"`
}

// Worker is a machine that executes runs.
type Worker struct {
	Slug     string   `json:"slug"`
	Name     string   `json:"name"`
	Shared   bool     `json:"shared"`
	Owner    *string  `json:"owner"`
	OS       string   `json:"os"`
	CPUs     float64  `json:"cpus"`
	MemoryGB float64  `json:"memory_gb"`
	GPUs     []GPU    `json:"gpus"`
	Runtimes []string `json:"runtimes"`
	Online   bool     `json:"online"`
	Slots    Slots    `json:"slots"`
}

// GPU is one of a worker's.
type GPU struct {
	Name string `json:"name"`
}

// Slots counts the runs that a worker executes at once.
type Slots struct {
	Busy  int `json:"busy"`
	Total int `json:"total"`
}

// Workers lists the organization's workers.
func (c *Client) Workers(ctx context.Context) ([]Worker, error) {
	list, err := get[WorkerList](ctx, c, "/v1/workers")
	return list.Workers, err
}
