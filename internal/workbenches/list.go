package workbenches

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"strconv"
)

// Lengths of a page of runs or sessions.
const (
	DefaultPageSize = 25
	MaxPageSize     = 100
)

// Page picks a stretch of a list. The zero value is the first [DefaultPageSize] entries.
type Page struct {
	Limit  int
	Cursor string // the Next of the page before
}

func (p Page) query(filters url.Values) string {
	filters.Set("cursor", p.Cursor)
	if p.Limit != 0 {
		filters.Set("limit", strconv.Itoa(p.Limit))
	}
	maps.DeleteFunc(filters, func(_ string, values []string) bool { return values[0] == "" })
	return "?" + filters.Encode()
}

// View is a group of statuses.
type View string

// The views, apart from all runs.
const (
	ViewActive     View = "active" // neither ended nor waiting on a person
	ViewNeedsInput View = "needs_input"
	ViewFinished   View = "finished"
)

// View returns the view that shows runs of this status.
func (s Status) View() View {
	switch {
	case s.Terminal():
		return ViewFinished
	case s == StatusNeedsInput:
		return ViewNeedsInput
	default:
		return ViewActive
	}
}

// RunFilter picks runs. An empty field picks all.
type RunFilter struct {
	Project   string // a name or slug
	SessionID string
	Status    Status
	View      View
}

func (f RunFilter) picks(run Run) bool {
	return inProject(run.Project, f.Project) && (f.SessionID == "" || f.SessionID == run.SessionID) &&
		(f.Status == "" || f.Status == run.Status) && (f.View == "" || f.View == run.Status.View())
}

// RunPage is one page of runs, newest first.
type RunPage struct {
	Runs []Run   `json:"runs"`
	Next *string `json:"next"`
}

// Runs returns a page of the runs that filter picks. The hosted service may ignore filters,
// so they are applied here too: a page may be short, or empty, and still have a next one.
func (c *Client) Runs(ctx context.Context, filter RunFilter, page Page) (RunPage, error) {
	view := filter.View
	if view == "" && filter.Status != "" {
		view = filter.Status.View()
	}
	listed, err := get[RunPage](ctx, c, "/v1/runs"+page.query(url.Values{
		"project": {filter.Project}, "session": {filter.SessionID}, "status": {string(filter.Status)}, "view": {cmp.Or(string(view), "all")},
	}))
	listed.Runs = slices.DeleteFunc(listed.Runs, func(run Run) bool { return !filter.picks(run) })
	return listed, err
}
