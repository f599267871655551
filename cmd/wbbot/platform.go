package main

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"wbbot/config"
	"wbbot/fixtures"
	"wbbot/internal/cli/server"
	"wbbot/internal/engine"
	"wbbot/internal/engine/models"
	"wbbot/internal/engine/repos"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/repoconfig"
	"wbbot/internal/store"
	"wbbot/internal/store/steps"
	"wbbot/internal/workbenches"
	"wbbot/internal/worker"
	"wbbot/internal/workerapi"
)

// platform is where runs execute.
type platform struct {
	url     string
	client  *workbenches.Client
	engine  *engine.Engine // nil on the hosted platform
	metrics []prometheus.Collector
	prune   func(context.Context, time.Time) error
}

// The bot keeps its own record and comes back, so its client need not insist.
var briefly = workbenches.WithRetries(2, 200*time.Millisecond)

// services is what the parts of a server share.
type services struct {
	db      *store.DB
	steps   *steps.Loop
	github  *ghapp.App
	process *server.Server
}

// openPlatform connects to the hosted platform, or adds the engine and a worker to the process until ctx ends.
func openPlatform(ctx context.Context, s config.Settings, shared services) (p platform, err error) {
	if s.IsHosted() {
		p.url = s.Hosted.URL
		p.client, err = workbenches.NewClient(p.url, string(s.Hosted.Key), briefly)
		return p, err
	}
	blobs, err := server.OpenBlobs(ctx, s)
	if err != nil {
		return p, err
	}
	configs, err := repoconfig.Open(ctx, shared.db, shared.github, time.Now)
	if err != nil {
		return p, err
	}
	configs.Steps = shared.steps
	process, options := shared.process, engineOptions(s)
	options.DB, options.Steps, options.Blobs, options.Logger = shared.db, shared.steps, blobs, process.Log
	options.Repositories = repos.Repositories{
		Local: s.Engine.LocalRepos, GitHub: shared.github, Configs: configs, Now: time.Now, AllowsSubmodule: s.Engine.Submodules.Allows,
	}
	e, err := engine.New(ctx, options)
	if err != nil {
		return p, err
	}
	p.engine, p.prune, p.metrics = e, e.Prune, []prometheus.Collector{e.Metrics()}
	for _, pattern := range slices.Concat([]string{"/v1/"}, workerapi.Routes, workerapi.StreamedRoutes) {
		process.Routes.Handle(pattern, e.Handler())
	}
	process.Streamed = workerapi.StreamedRoutes
	if p.url, err = servePrivately(ctx, e.Handler(), process.Log); err != nil {
		return p, err
	}
	if s.Engine.Slots > 0 {
		machine, err := workerConfig(s)
		if err != nil {
			return p, err
		}
		machine.Logger = process.Log
		w, err := worker.Join(ctx, machine, workerapi.NewClient(p.url, e.ServerKey()))
		if err != nil {
			return p, err
		}
		process.Parts = append(process.Parts, w.Run)
	}
	process.Parts = append(process.Parts, e.Run)
	p.client, err = workbenches.NewClient(p.url, e.ServerKey(), briefly)
	return p, err
}

// servePrivately serves the engine to the bot and the worker of this process, until ctx ends.
// They get a listener of their own because the public address need not be on loopback.
func servePrivately(ctx context.Context, engine http.Handler, log *slog.Logger) (url string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	go func() { _ = server.Serve(ctx, listener, engine, log) }()
	return "http://" + listener.Addr().String(), nil
}

// engineOptions are those that follow from the settings alone, which is enough for [engine.Diagnose].
func engineOptions(s config.Settings) engine.Options {
	connection := func(c config.Connection) models.Connection {
		return models.Connection{APIKey: string(c.APIKey), BaseURL: c.BaseURL}
	}
	prices := models.Prices{}
	for model, price := range s.Engine.Prices {
		prices[model] = models.Price(price)
	}
	return engine.Options{
		Org: s.Engine.Org, Bundled: fixtures.Workbenches(), PublicURL: s.PublicURL, Sandboxed: s.Engine.Runtime == "sandbox",
		Secrets: s.Engine.Secrets, GrantsSecret: s.Engine.RepoSecrets.Grants,
		Model: s.Engine.Model, Effort: s.Engine.Effort, Prices: prices, MaxRunUSD: s.MaxRunUSD, MaxDayUSD: s.MaxDayUSD,
		Connections: models.Connections{
			workerapi.Anthropic: connection(s.Engine.Anthropic), workerapi.OpenRouter: connection(s.Engine.OpenRouter), workerapi.OpenAI: connection(s.Engine.OpenAI),
		},
	}
}
