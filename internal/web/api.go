package web

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	"wbbot/internal/github/ghapp"
	"wbbot/internal/workbenches"
)

// ServeOutcomes opens the engine's routes for outcomes to people who have signed in and are in the `who` of the run's
// repository. A request with a key, or from nobody, is left to api. serverKey is one that covers every run.
func (s *Site) ServeOutcomes(routes *http.ServeMux, api http.Handler, serverKey string) {
	forPeople := s.auth.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch err := s.mayHaveOutcome(&request{Request: r, w: w}); {
		case err == nil:
			r = r.Clone(r.Context())
			r.Header.Set("Authorization", "Bearer "+serverKey)
			api.ServeHTTP(w, r)
		case errors.Is(err, ghapp.ErrSignedOut):
			api.ServeHTTP(w, r)
		case errors.Is(err, errNotFound):
			refuseAsAPI(w, workbenches.APIError{Status: http.StatusNotFound, Code: workbenches.CodeNotFound, Message: "no such run"})
		default:
			s.Log.Error("cannot check a person's access to an outcome", "error", ghapp.Message(err))
			refuseAsAPI(w, workbenches.APIError{Status: http.StatusServiceUnavailable, Code: "unavailable", Message: "your access could not be checked; try again"})
		}
	}))
	for _, route := range []string{"changes", "outcome", "outcome/files", "outcome/files/{path...}"} {
		routes.HandleFunc("GET /v1/runs/{id}/"+route, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "" {
				api.ServeHTTP(w, r)
			} else {
				forPeople.ServeHTTP(w, r)
			}
		})
	}
}

func (s *Site) mayHaveOutcome(r *request) (err error) {
	if r.viewer, err = s.auth.Viewer(r.Context()); err != nil {
		return err
	}
	repoID, err := s.Engine.RepoID(r.Context(), url.PathEscape(r.PathValue("id")))
	if err == nil {
		_, err = s.commandedRepo(r, repoID)
	}
	return err
}

func refuseAsAPI(w http.ResponseWriter, refusal workbenches.APIError) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(refusal.Status)
	_ = json.NewEncoder(w).Encode(workbenches.ErrorReply{Error: refusal}) // the client may have gone
}
