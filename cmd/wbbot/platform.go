package main

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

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
	"wbbot/internal/worker/runtime"
	"wbbot/internal/worker/runtime/bwrap"
	"wbbot/internal/worker/runtime/host"
	"wbbot/internal/workerapi"
)

// platform is where runs execute.
type platform struct {
	url    string
	client *workbenches.Client
	api    http.Handler // the embedded engine's; nil on the hosted platform
	prune  func(context.Context, time.Time) error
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
	machine, err := workerConfig(s)
	if err != nil {
		return p, err
	}
	bucket, err := server.OpenBucket(ctx, s)
	if err != nil {
		return p, err
	}
	context.AfterFunc(ctx, func() { _ = bucket.Close() })
	configs, err := repoconfig.Open(ctx, shared.db)
	if err != nil {
		return p, err
	}
	process, options := shared.process, engineOptions(s)
	options.DB, options.Steps, options.Bucket, options.Logger = shared.db, shared.steps, bucket, process.Log
	options.Repositories = repos.Repositories{
		Local: s.Engine.LocalRepos, GitHub: shared.github, Configs: configs, Now: time.Now, AllowsSubmodule: s.Engine.Submodules.Allows,
	}
	options.Sandboxed = machine.Runtime.Traits().Sandboxed
	e, err := engine.New(ctx, options)
	if err != nil {
		return p, err
	}
	p.api = e.Handler()
	process.Routes.Handle("/v1/", p.api)
	if p.url, err = servePrivately(ctx, e, process.Log); err != nil {
		return p, err
	}
	machine.Logger = process.Log
	w, err := worker.Join(ctx, machine, workerapi.NewClient(p.url, e.WorkerKey()))
	if err != nil {
		return p, err
	}
	process.Parts = append(process.Parts, w.Run, e.Run)
	p.prune = e.Prune
	p.client, err = workbenches.NewClient(p.url, e.ServerKey(), briefly)
	return p, err
}

// servePrivately serves the engine to the bot and the worker of this process, until ctx ends. They get a listener
// of their own because the public address need not be on loopback, and the workers' routes are not public.
func servePrivately(ctx context.Context, e *engine.Engine, log *slog.Logger) (url string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	routes := http.NewServeMux()
	routes.Handle("/", e.Handler())
	routes.Handle(workerapi.Prefix, e.WorkerHandler())
	go func() { _ = server.Serve(ctx, listener, routes, log) }()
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
		Org: s.Engine.Org, Bundled: fixtures.Workbenches(), PublicURL: s.PublicURL, Secrets: s.Engine.Secrets, GrantsSecret: s.Engine.RepoSecrets.Grants,
		Model: s.Engine.Model, Effort: s.Engine.Effort, Prices: prices, MaxRunUSD: s.MaxRunUSD, MaxDayUSD: s.MaxDayUSD,
		Connections: models.Connections{
			workerapi.Anthropic: connection(s.Engine.Anthropic), workerapi.OpenRouter: connection(s.Engine.OpenRouter), workerapi.OpenAI: connection(s.Engine.OpenAI),
		},
	}
}

// workerConfig has the settings about this machine, and no credential.
func workerConfig(s config.Settings) (worker.Config, error) {
	executable, err := os.Executable()
	runtimes := map[string]runtime.Runtime{
		"sandbox": bwrap.Runtime{Paths: s.Engine.SandboxPaths, Executable: executable},
		"host":    host.Runtime{Paths: s.Engine.SandboxPaths, Executable: executable},
	}
	return worker.Config{
		Dir: s.EngineDir(), Slots: s.Engine.Slots, Drain: s.Drain, Runtime: runtimes[s.Engine.Runtime],
		PrivatePaths: s.PrivatePaths(), AgentPath: os.Getenv("PATH"), Hosts: s.Engine.SandboxHosts,
		CacheBytes: s.Engine.CacheBytes(), Containers: worker.ContainerConfig{Engine: s.Engine.ContainerEngine, Executable: executable, Environ: os.Environ()},
	}, err
}
