// Package engine is the embedded platform: the hosted service's HTTP API, for runs that wbbot's own workers execute.
//
// The engine stores, decides and holds every credential. It executes nothing. It has two kinds of caller:
//
//	api       the public API under /v1/, for the bot, MCP and people with keys
//	dispatch  the workers' API under /worker/; see package workerapi
//
// Behind them are ledger (runs, sessions, events, transcripts, spending), queue (which run goes to which worker),
// plan (how a machine does a run), registry (Workbenches), keys, outcomes (the blob store),
// models (the model proxy and prices), gitproxy (code for workers), publish (pushing the patch of a key's run)
// and repos (the way to GitHub for those two).
//
// All state is in the database and the blob store. Servers that share both are replicas, and each answers for every run.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"wbbot/internal/engine/api"
	"wbbot/internal/engine/dispatch"
	"wbbot/internal/engine/gitproxy"
	"wbbot/internal/engine/keys"
	"wbbot/internal/engine/ledger"
	"wbbot/internal/engine/models"
	"wbbot/internal/engine/outcomes"
	"wbbot/internal/engine/plan"
	"wbbot/internal/engine/publish"
	"wbbot/internal/engine/queue"
	"wbbot/internal/engine/registry"
	"wbbot/internal/store"
	"wbbot/internal/store/blobs"
	"wbbot/internal/store/steps"
	"wbbot/internal/workbenches"
	"wbbot/internal/workerapi"
)

// Repositories is the engine's only way to a repository's host. Package repos has the one for GitHub.
type Repositories interface {
	// Source says where to fetch owner/name from. Its error is shown as the run's failure.
	Source(ctx context.Context, fullName string) (gitproxy.Source, error)
	// Environment reads what the config of owner/name asks for its runs. A [*workbenches.APIError] refuses the run.
	// After any other error, the caller is told to try again.
	Environment(ctx context.Context, fullName string) (workerapi.Environment, error)
	// WorkbenchSources returns where the own Workbenches of owner/name are, the first choice first. Its errors are as Environment's.
	WorkbenchSources(ctx context.Context, fullName string) ([]registry.Source, error)
	publish.Pusher
}

// Options configures an [Engine].
type Options struct {
	DB           *store.DB
	Steps        *steps.Loop // which the caller runs
	Blobs        blobs.Store
	Repositories Repositories
	Logger       *slog.Logger

	Org       string // where pushed Workbenches go
	Bundled   fs.FS  // laid out as ORG/NAME/workbench.yml
	PublicURL string
	Sandboxed bool              // whether the catalogue says that runs are
	Secrets   map[string]string // by the name in a manifest's env or an environment's secrets
	// GrantsSecret reports whether a repository's environment may ask for a secret. If it is nil, none may.
	GrantsSecret func(repository, secret string) bool

	Connections          models.Connections
	Model                string // of the bundled agents
	Effort               workbenches.Effort
	Prices               models.Prices
	ModelPatience        time.Duration // how long a provider may fail; by default [models.DefaultPatience]
	MaxRunUSD, MaxDayUSD float64
	BlobPatience         time.Duration // how long the blob store may fail; by default [dispatch.DefaultBlobPatience]
	ReapAfter            time.Duration // see [dispatch.Dispatcher.Reap]; by default [ledger.DeadAfter]
}

// modelGrace is how long a server that is stopping waits for the model calls of other machines' runs.
const modelGrace = 30 * time.Second

// Engine serves the public API and the workers' API.
type Engine struct {
	api        *api.Server
	dispatcher *dispatch.Dispatcher
	routes     *http.ServeMux
	serverKey  string
	stopped    chan struct{}
}

// New brings the engine's tables up to date.
func New(ctx context.Context, o Options) (*Engine, error) {
	keyStore, err := keys.Open(ctx, o.DB)
	if err != nil {
		return nil, err
	}
	catalog, err := registry.Open(ctx, o.DB, o.Org, o.Bundled)
	if err != nil {
		return nil, err
	}
	runs, err := ledger.Open(ctx, o.DB)
	if err != nil {
		return nil, err
	}
	kept := outcomes.NewStore(o.Blobs)
	publisher := &publish.Publisher{Steps: o.Steps, Ledger: runs, Outcomes: kept, Pusher: o.Repositories, Logger: o.Logger}
	planner := plan.Planner{Connections: o.Connections, Model: o.Model, Effort: o.Effort, Secrets: o.Secrets, GrantsSecret: o.GrantsSecret}
	waiting := queue.New(runs, catalog, planner, o.Logger)
	e := &Engine{stopped: make(chan struct{}), routes: http.NewServeMux(), dispatcher: &dispatch.Dispatcher{
		Planner: planner, Prices: o.Prices, ModelPatience: o.ModelPatience, ReapAfter: cmp.Or(o.ReapAfter, ledger.DeadAfter),
		BlobPatience: cmp.Or(o.BlobPatience, dispatch.DefaultBlobPatience),
		Ceilings:     dispatch.Ceilings{RunUSD: o.MaxRunUSD, DayUSD: o.MaxDayUSD}, Source: o.Repositories.Source, Logger: o.Logger,
		Keys: keyStore, Queue: waiting, Ledger: runs, Registry: catalog, Outcomes: kept, Publisher: publisher,
	}}
	e.api = &api.Server{
		Org: o.Org, PublicURL: strings.TrimRight(o.PublicURL, "/"), Sandboxed: o.Sandboxed,
		Keys: keyStore, Queue: waiting, Registry: catalog, Ledger: runs, Outcomes: kept,
		Environment: o.Repositories.Environment, WorkbenchSources: o.Repositories.WorkbenchSources, Stopped: e.stopped, Logger: o.Logger,
	}
	e.routes.Handle("/", e.api.Handler())
	forWorkers := e.dispatcher.Handler()
	for _, pattern := range slices.Concat(workerapi.Routes, workerapi.StreamedRoutes) {
		e.routes.Handle(pattern, forWorkers)
	}
	if e.serverKey, err = keyStore.CreateForServer(ctx); err != nil {
		return nil, fmt.Errorf("create the server's key: %w", err)
	}
	return e, publisher.Start()
}

// Handler serves the public API under /v1/, and the workers' routes.
func (e *Engine) Handler() http.Handler { return e.routes }

// Overview is for the web pages of this process.
func (e *Engine) Overview() api.Overview { return e.api.Overview() }

// Metrics reports on the queue and the workers.
func (e *Engine) Metrics() prometheus.Collector { return e.api.Queue }

// ServerKey returns the key of the bot and of this server's worker, which every replica
// accepts. It has all scopes and repositories, and the engine publishes none of its runs.
func (e *Engine) ServerKey() string { return e.serverKey }

// Run does the engine's background work until ctx ends. Call it once, and end it after the workers have drained.
func (e *Engine) Run(ctx context.Context) error {
	defer close(e.stopped)
	var background sync.WaitGroup
	background.Go(func() { e.api.Ledger.Poll(ctx, e.api.Logger) })
	background.Go(func() { e.dispatcher.Reap(ctx) })
	background.Go(func() { e.api.Queue.Run(ctx) })
	background.Go(func() { e.keepServerKey(ctx) })
	background.Wait()
	e.dispatcher.FinishModelCalls(modelGrace)
	return nil
}

// keepServerKey is not a step, since each server must renew its own key.
func (e *Engine) keepServerKey(ctx context.Context) {
	for ctx.Err() == nil {
		if err := e.api.Keys.RenewForServer(ctx, e.serverKey); err != nil && ctx.Err() == nil {
			e.api.Logger.Error("cannot renew the server's key", "error", err)
		}
		select {
		case <-time.After(time.Hour):
		case <-ctx.Done():
		}
	}
}

// Prune deletes the runs that ended before a time, with their events, transcripts, outcomes and agents' memory.
// It also deletes the unlisted Workbenches that only those runs used.
func (e *Engine) Prune(ctx context.Context, before time.Time) error {
	for {
		runs, err := e.api.Ledger.EndedBefore(ctx, before)
		if err != nil {
			return err
		}
		if len(runs) == 0 {
			return errors.Join(e.pruneVersions(ctx, before),
				e.api.Outcomes.Sweep(ctx, before, func(runID string) (bool, error) { return e.api.Ledger.Has(ctx, runID) }))
		}
		for _, run := range runs {
			if err := e.api.Outcomes.Delete(ctx, run.RunID, run.OutcomeID); err != nil {
				return fmt.Errorf("delete the outcome of %s: %w", run.RunID, err)
			}
			if err := e.api.Ledger.Delete(ctx, run.RunID); err != nil {
				return fmt.Errorf("delete run %s: %w", run.RunID, err)
			}
		}
	}
}

// pruneVersions spares what the oldest run that is left may have used, since that run can still be continued.
func (e *Engine) pruneVersions(ctx context.Context, before time.Time) error {
	const admission = time.Hour // more than passes between a version's use and its run's creation
	oldest, found, err := e.api.Ledger.OldestCreation(ctx)
	if err != nil {
		return err
	}
	if oldest = oldest.Add(-admission); found && oldest.Before(before) {
		before = oldest
	}
	return e.api.Registry.Prune(ctx, before)
}

// Spending is what one key spent on one Workbench in one repository.
type Spending = ledger.Spending

// KeySpending reads what runs started with keys have spent from the day (UTC) of since. A server may be running.
func KeySpending(ctx context.Context, db *store.DB, since time.Time) ([]Spending, error) {
	runs, err := ledger.Open(ctx, db)
	if err != nil {
		return nil, err
	}
	return runs.KeySpending(ctx, since)
}
