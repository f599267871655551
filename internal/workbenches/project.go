package workbenches

import (
	"context"
	"regexp"
	"strings"
	"time"
)

// Project groups runs. On a run or a session it has only its name and slug.
type Project struct {
	Name      string         `json:"name"`
	Slug      string         `json:"slug"`
	Counts    *ProjectCounts `json:"counts,omitempty"`
	UpdatedAt time.Time      `json:"updated_at,omitzero"`
}

// ProjectCounts counts a project's sessions. A cancelled one counts as failed.
type ProjectCounts struct {
	NeedsYou int `json:"needs_you"`
	Running  int `json:"running"`
	Done     int `json:"done"`
	Failed   int `json:"failed"`
}

// ProjectList is every project.
type ProjectList struct {
	Projects []Project `json:"projects"`
}

var outsideSlug = regexp.MustCompile(`[^a-z0-9]+`)

// Slug returns the slug that the platform makes of a name.
func Slug(name string) string {
	return strings.Trim(outsideSlug.ReplaceAllString(strings.ToLower(name), "-"), "-")
}

func inProject(project *Project, nameOrSlug string) bool {
	return nameOrSlug == "" || project != nil && (project.Name == nameOrSlug || project.Slug == Slug(nameOrSlug))
}

// Projects lists the organization's projects.
func (c *Client) Projects(ctx context.Context) ([]Project, error) {
	list, err := get[ProjectList](ctx, c, "/v1/projects")
	return list.Projects, err
}

// ProjectRequest asks for a project.
type ProjectRequest struct {
	Name string `json:"name"`
}

// CreateProject creates a project. If one has the same slug, it fails with [IsConflict].
func (c *Client) CreateProject(ctx context.Context, name string) (Project, error) {
	return create[Project](ctx, c, "/v1/projects", ProjectRequest{name})
}
