// Package bot assembles the part of wbbot that works on GitHub threads.
//
// A comment becomes a commit in four stages. Package webhooks stores it as an invocation. Package runs handles it in
// the thread's step, and starts and follows the run. Package deliver pushes the run's changes, in an errand. Package
// ghqueue posts the comments and checks. The bot reaches the platform only through the workbenches client.
package bot

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"wbbot/config"
	"wbbot/internal/bot/budget"
	"wbbot/internal/bot/deliver"
	"wbbot/internal/bot/ghqueue"
	"wbbot/internal/bot/installs"
	"wbbot/internal/bot/policy"
	"wbbot/internal/bot/schedule"
	"wbbot/internal/bot/thread"
	"wbbot/internal/bot/threaddb"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/repoconfig"
	"wbbot/internal/runs"
	"wbbot/internal/store"
	"wbbot/internal/store/steps"
	"wbbot/internal/webhooks"
	"wbbot/internal/workbenches"
)

// Options are what a bot is made from.
type Options struct {
	Settings config.Settings
	DB       *store.DB
	Steps    *steps.Loop // which the caller runs; its clock must be Now
	GitHub   *ghapp.App
	Platform *workbenches.Client
	// PrunePlatform deletes the embedded engine's old runs. It is nil on the hosted platform.
	PrunePlatform func(ctx context.Context, before time.Time) error
	// KeySpending is what runs that were started with keys have spent on the embedded engine. It may be nil.
	KeySpending budget.Keys
	// KeyOpener finds the pull requests that such runs have opened. It may be nil.
	KeyOpener runs.KeyOpener
	Log       *slog.Logger
	Now       func() time.Time
}

// Bot is ready to take deliveries. It acts on them while its loop of steps runs.
type Bot struct {
	Options
	Threads   *threaddb.DB
	Budget    *budget.Budget
	Schedules *schedule.Scheduler

	runs     *runs.Service
	queue    *ghqueue.Queue
	configs  *repoconfig.Store
	installs *installs.Tracker
	intake   *webhooks.Intake
	metrics  *metrics
}

// New brings the bot's tables up to date. It watches runs until ctx ends.
func New(ctx context.Context, o Options) (*Bot, error) {
	b := &Bot{Options: o}
	if err := b.open(ctx); err != nil {
		return nil, err
	}
	b.Budget.Keys, b.metrics = o.KeySpending, newMetrics(b)
	b.configs.Steps = b.Steps
	b.Schedules = &schedule.Scheduler{DB: o.DB, Loop: b.Steps, GitHub: o.GitHub, Configs: b.configs, Threads: b.Threads, Writes: b.queue, Now: o.Now}
	b.installs = &installs.Tracker{Loop: b.Steps, GitHub: o.GitHub, Threads: b.Threads, Configs: b.configs, Schedules: b.Schedules, Now: o.Now}
	b.intake = &webhooks.Intake{App: o.GitHub, Store: b.store, Count: b.metrics.countDelivery, Log: o.Log, Now: o.Now}
	b.runs = &runs.Service{
		Loop: b.Steps, Threads: b.Threads, GitHub: o.GitHub, Queue: b.queue, Configs: b.configs,
		Budget: b.Budget, Schedules: b.Schedules, Platform: o.Platform,
		Options: runs.Options{
			Ceilings:  policy.Ceilings{RunUSD: o.Settings.MaxRunUSD, DayUSD: o.Settings.MaxDayUSD},
			KeyOpener: o.KeyOpener, Embedded: !o.Settings.IsHosted(), PublicURL: o.Settings.PublicURL, Log: o.Log, Now: o.Now,
		},
	}
	errands := &deliver.Service{
		Threads: b.Threads, GitHub: o.GitHub, Platform: o.Platform, Queue: b.queue, PublicURL: o.Settings.PublicURL, Log: o.Log, Now: o.Now,
		Embedded: !o.Settings.IsHosted(),
	}
	b.identify(ctx)
	return b, errors.Join(b.Schedules.Start(ctx), b.installs.Start(ctx), b.intake.Recover(ctx, o.DB, b.Steps),
		errands.Start(b.Steps), b.runs.Start(ctx), b.startRetention(ctx))
}

func (b *Bot) open(ctx context.Context) error {
	var errs [4]error
	b.Threads, errs[0] = threaddb.Open(ctx, b.DB, b.Steps)
	b.Budget, errs[1] = budget.Open(ctx, b.DB)
	b.configs, errs[2] = repoconfig.Open(ctx, b.DB, b.GitHub, b.Now)
	b.queue, errs[3] = ghqueue.Open(ctx, b.DB, b.Steps, b.GitHub, b.Log, b.Now)
	return errors.Join(errs[:]...)
}

// identify fetches the App's owner before the first delivery arrives. If GitHub is down, the sync of installations
// does it later.
func (b *Bot) identify(ctx context.Context) {
	if identity, err := b.GitHub.Identity(ctx); err != nil || identity.OwnerID != 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if err := b.GitHub.Identify(ctx); err != nil {
		b.Log.Warn("GitHub has not confirmed the App; `wbbot doctor` may say why", "error", err)
	}
}

// Webhook takes GitHub's deliveries.
func (b *Bot) Webhook() http.Handler { return b.intake }

// Ready fails unless a delivery could be stored right now. It takes a real write to notice a full disk.
func (b *Bot) Ready(ctx context.Context) error { return b.Steps.Probe(ctx) }

func (b *Bot) store(ctx context.Context, event webhooks.Event) (fresh bool, err error) {
	switch {
	case event.Invocation != nil:
		return b.submit(ctx, *event.Invocation)
	case event.Rerun != nil:
		retries, err := b.retries(ctx, *event.Rerun)
		if err != nil {
			return false, err
		}
		return b.submit(ctx, retries...)
	case event.Failure != nil:
		failures, err := b.failures(ctx, *event.Failure)
		if err != nil {
			return false, err
		}
		return b.submit(ctx, failures...)
	}
	return true, b.DB.UrgentTx(ctx, func(tx *sql.Tx) error {
		if event.Reconfigured != nil {
			return b.installs.Reconfigured(ctx, tx, *event.Reconfigured)
		}
		return errors.Join(b.Schedules.Invalidate(ctx, tx, event.Granted), b.installs.Changed(ctx, tx, event.Reinstalled))
	})
}

// submit stores invocations, and reports whether any of them is new.
func (b *Bot) submit(ctx context.Context, invocations ...thread.Invocation) (fresh bool, err error) {
	err = b.DB.UrgentTx(ctx, func(tx *sql.Tx) error {
		for _, inv := range invocations {
			stored, err := b.Threads.Submit(ctx, tx, inv)
			if err != nil {
				return err
			}
			fresh = fresh || stored
		}
		return nil
	})
	return fresh, err
}

// CaughtUp reports whether every command has been handled, every errand done, and all but progress written to GitHub.
func (b *Bot) CaughtUp(ctx context.Context) (bool, error) {
	// Check the stages in the order that work passes through them, so that work moving between two queries is not
	// missed.
	unhandled, err := b.Threads.OldestUnhandled(ctx)
	if err != nil || !unhandled.IsZero() {
		return false, err
	}
	errands, err := b.Threads.CountErrands(ctx)
	if err != nil || errands > 0 {
		return false, err
	}
	// An errand of /wb update may have left an invocation behind.
	if unhandled, err = b.Threads.OldestUnhandled(ctx); err != nil || !unhandled.IsZero() {
		return false, err
	}
	_, waiting, err := b.queue.Backlog(ctx)
	return err == nil && waiting.IsZero(), err
}
