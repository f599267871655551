package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"wbbot/config"
	"wbbot/internal/bot"
	"wbbot/internal/cli/server"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/store/steps"
	"wbbot/internal/web"
)

func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long:  "Runs the server. Its settings are environment variables; with none, it uses SQLite and the embedded engine.",
		Args:  cobra.NoArgs,
		RunE: withSettings(func(cmd *cobra.Command, _ []string, s config.Settings) error {
			listener, err := net.Listen("tcp", s.Addr)
			if err != nil {
				return fmt.Errorf("WBBOT_ADDR: %w", err)
			}
			defer listener.Close()
			s.PublicURL = cmp.Or(s.PublicURL, config.LocalURL(listener.Addr().String()))
			log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			return serve(cmd.Context(), s, listener, log, func(up running) {
				if up.setupLink != "" {
					fmt.Fprintf(cmd.OutOrStdout(), setupLinkFormat, up.setupLink)
				}
				fmt.Fprintf(cmd.OutOrStdout(), "wbbot %s is listening on %s\n", version(), config.LocalURL(listener.Addr().String()))
			})
		}),
	}
}

// running is a server that is up.
type running struct {
	bot       *bot.Bot
	setupLink string // empty once there is an App
}

func serve(ctx context.Context, s config.Settings, listener net.Listener, log *slog.Logger, started func(running)) error {
	lock, err := server.Claim(s)
	if err != nil {
		return err
	}
	defer lock.Close()
	db, err := server.OpenDatabase(ctx, s)
	if err != nil {
		return err
	}
	defer db.Close()
	// The parts outlive ctx while the worker drains.
	lifetime, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()

	github, err := ghapp.Open(ctx, db, s.GitHub, s.Owners, time.Now)
	if err != nil {
		return err
	}
	process := &server.Server{Routes: http.NewServeMux(), DataDir: s.DataDir, Log: log}
	loop, err := steps.New(ctx, db, log, time.Now)
	if err != nil {
		return err
	}
	platform, err := openPlatform(lifetime, s, services{db, loop, github, process})
	if err != nil {
		return err
	}
	if err := mountMCP(process.Routes, s, platform.url); err != nil {
		return err
	}
	byKeys, err := openKeySpending(ctx, db)
	if err != nil {
		return err
	}
	b, err := bot.New(lifetime, bot.Options{
		Settings: s, DB: db, Steps: loop, GitHub: github, Platform: platform.client, PrunePlatform: platform.prune, KeySpending: byKeys,
		KeyOpener: byKeys.ledger.KeyOpener, Log: log, Now: time.Now,
	})
	if err != nil {
		return err
	}
	process.Ready, process.Parts = b.Ready, append(process.Parts, loop.Run)
	if err := guardAgainstRestores(ctx, b, process); err != nil {
		return err
	}
	process.Routes.Handle("POST /webhooks/github", b.Webhook())
	process.Routes.Handle("GET /metrics", b.Metrics(platform.metrics...))
	site, err := web.New(ctx, b)
	if err != nil {
		return err
	}
	if e := platform.engine; e != nil {
		site.Engine = e.Overview()
		site.ServeOutcomes(process.Routes, e.Handler(), e.ServerKey())
		b.ServeRunIDs(process.Routes, e.Handler())
	}
	process.Routes.Handle("/", site.Handler())
	setupLink, err := site.SetupLink(ctx)
	if err != nil {
		return err
	}
	started(running{b, setupLink})
	return process.Run(ctx, listener)
}
