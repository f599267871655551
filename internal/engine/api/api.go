// Package api serves the platform's HTTP API from the ledger, so any server can answer for any run.
//
// Every route needs a key. A run outside the key's repositories is as good as absent.
package api

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"wbbot/internal/engine/keys"
	"wbbot/internal/engine/ledger"
	"wbbot/internal/engine/outcomes"
	"wbbot/internal/engine/queue"
	"wbbot/internal/engine/registry"
	"wbbot/internal/workbenches"
	"wbbot/internal/workerapi"
)

// Server is the API.
type Server struct {
	Org       string
	PublicURL string // without a slash at its end
	Sandboxed bool
	Keys      *keys.Store
	Registry  *registry.Registry
	Ledger    *ledger.Ledger
	Outcomes  *outcomes.Store
	// Environment reads what a repository's config asks for its runs.
	Environment func(ctx context.Context, fullName string) (workerapi.Environment, error)
	// WorkbenchSources returns where a repository's own Workbenches are.
	WorkbenchSources func(ctx context.Context, fullName string) ([]registry.Source, error)
	Queue            *queue.Queue
	Stopped          <-chan struct{} // ends the WebSockets
	Logger           *slog.Logger
}

// call is a request whose key is known.
type call struct {
	*http.Request
	w   http.ResponseWriter
	key keys.Key
}

// Handler routes everything under /v1/.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern, scope string, handle func(call) error) { mux.Handle(pattern, s.guard(scope, handle)) }
	route("GET /v1/profile", "", s.profile)
	route("POST /v1/searches", keys.CatalogRead, s.search)
	route("POST /v1/resolutions", keys.CatalogRead, s.resolve)
	route("GET /v1/artifacts/{id}", keys.CatalogRead, s.artifact)
	route("GET /v1/repositories/{owner}/{name}/workbenches", keys.CatalogRead, s.ownWorkbenches)
	route("POST /v1/versions", keys.CatalogWrite, s.push)
	route("GET /v1/projects", keys.RunsRead, s.projects)
	route("POST /v1/projects", keys.RunsWrite, s.createProject)
	route("GET /v1/workers", keys.RunsRead, s.workers)
	route("GET /v1/sessions", keys.RunsRead, s.sessions)
	route("GET /v1/realtime", keys.RunsRead, s.realtime)
	route("POST /v1/contexts", keys.RunsWrite, s.createContext)
	route("GET /v1/runs", keys.RunsRead, s.runs)
	route("POST /v1/runs", keys.RunsWrite, s.createRun)
	route("GET /v1/runs/{id}", keys.RunsRead, s.onRun(s.run))
	route("GET /v1/runs/{id}/events", keys.RunsRead, s.onRun(s.events))
	route("GET /v1/runs/{id}/transcript", keys.RunsRead, s.onRun(s.transcript))
	route("POST /v1/runs/{id}/commands", keys.RunsWrite, s.onRun(s.command))
	route("GET /v1/runs/{id}/changes", keys.RunsRead, s.onOutcome(s.changes))
	route("GET /v1/runs/{id}/outcome", keys.RunsRead, s.onOutcome(s.archive))
	route("GET /v1/runs/{id}/outcome/files", keys.RunsRead, s.onOutcome(s.files))
	route("GET /v1/runs/{id}/outcome/files/{path...}", keys.RunsRead, s.onOutcome(s.file))
	route("/", "", func(c call) error { return notFound("the API has no route %s %s", c.Method, c.URL.Path) })
	return mux
}

func (s *Server) guard(scope string, handle func(call) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		key, err := s.authenticate(r)
		c := call{r, w, key}
		switch {
		case err != nil:
		case scope != "" && !key.Has(scope):
			err = refuse(http.StatusForbidden, workbenches.CodeForbidden, "this key lacks the scope %s", scope)
		default:
			err = handle(c)
		}
		if err != nil {
			s.fail(c, err)
		}
	})
}

func (s *Server) authenticate(r *http.Request) (keys.Key, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return keys.Key{}, refuse(http.StatusUnauthorized, workbenches.CodeUnauthorized, "send a key as Authorization: Bearer KEY; wbbot key create makes one")
	}
	key, err := s.Keys.Authenticate(r.Context(), strings.TrimSpace(secret))
	if errors.Is(err, keys.ErrUnknown) {
		err = refuse(http.StatusUnauthorized, workbenches.CodeUnauthorized, "this key is unknown or revoked")
	}
	return key, err
}

func (s *Server) onRun(handle func(call, ledger.Run) error) func(call) error {
	return func(c call) error {
		run, err := s.Ledger.Run(c.Context(), c.PathValue("id"))
		if err != nil {
			return err
		}
		if !c.key.Covers(run.Order.Workspace.Repository) {
			return ledger.ErrNoRun
		}
		return handle(c, run)
	}
}
