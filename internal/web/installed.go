package web

import (
	"fmt"
	"net/http"
	"time"

	"golang.org/x/time/rate"
)

// newInstallChecks limits a page that anyone may open, and that uses up the App's own requests to GitHub.
func newInstallChecks() *rate.Limiter { return rate.NewLimiter(rate.Every(10*time.Second), 20) }

// appInstalled tells how far the App is installed. It asks GitHub, and takes the query only as a hint of which
// installation the visitor has come from.
func (s *Site) appInstalled(r *request) error {
	ctx, query := r.Context(), r.URL.Query()
	app, err := s.GitHub.Reload(ctx)
	if err != nil {
		return err
	}
	if !s.installChecks.Allow() {
		return tryAgain(r, http.StatusTooManyRequests, "This page has been opened too often. Wait a minute.")
	}
	installations, err := s.GitHub.Installations(ctx)
	if err != nil {
		return err
	}
	var anyServed, theirsUnserved bool
	for _, in := range installations {
		served, err := s.GitHub.Serves(ctx, in.Account)
		if err != nil {
			return err
		}
		anyServed = anyServed || served
		theirsUnserved = theirsUnserved || !served && fmt.Sprint(in.ID) == query.Get("installation_id")
	}
	var awaited bool
	if !anyServed || query.Get("setup_action") == "request" {
		if awaited, err = s.GitHub.AwaitsApproval(ctx); err != nil {
			return err
		}
	}
	state := installState{Slug: app.Slug, Link: app.PageURL + "/installations/new", Again: r.URL.RequestURI()}
	switch {
	case theirsUnserved || !awaited && !anyServed && len(installations) > 0:
		state.Title, state.Unserved = "Installed, but not served", true
	case awaited:
		state.Title, state.Awaited = "Waiting for approval", true
	case anyServed:
		state.Title, state.Done = "You are all set", true
	default:
		state.Title = "The App is ready"
	}
	return show(s, r, http.StatusOK, "installed.html", state.Title, state)
}

type installState struct {
	Title, Slug, Link, Again string
	Unserved, Awaited, Done  bool
}
