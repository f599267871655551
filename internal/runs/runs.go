// Package runs holds the bot's logic for one issue or pull request: it handles the thread's commands in order, starts
// runs, follows their events, and relays messages between people and agents.
//
// All of this happens in one short, repeatable step per thread (step.go). A step loads the thread, reads the events of
// its live runs (follow.go), handles new invocations (inbox.go), and moves each run through its phases (advance.go).
// It commits the result in one transaction, together with the GitHub writes and the errands that follow from it
// (commit.go), so a crash at any point neither loses nor repeats an action. Slow git work is left to errands, which
// package deliver executes.
package runs

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"wbbot/internal/bot/budget"
	"wbbot/internal/bot/ghqueue"
	"wbbot/internal/bot/policy"
	"wbbot/internal/bot/schedule"
	"wbbot/internal/bot/threaddb"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/repoconfig"
	"wbbot/internal/store/steps"
	"wbbot/internal/workbenches"
)

// Service executes the steps of all threads.
type Service struct {
	Loop      *steps.Loop
	Threads   *threaddb.DB
	GitHub    *ghapp.App
	Queue     *ghqueue.Queue
	Configs   *repoconfig.Store
	Budget    *budget.Budget
	Schedules *schedule.Scheduler
	Platform  *workbenches.Client
	Options

	org      atomic.Pointer[string]
	watchers watchers
}

// Options are the service's settings.
type Options struct {
	Ceilings  policy.Ceilings
	KeyOpener KeyOpener // may be nil
	// Embedded is set when the platform is wbbot's engine, which has the bundled Workbenches.
	Embedded  bool
	PublicURL string
	Log       *slog.Logger
	Now       func() time.Time
}

// Start registers the thread step, and wakes the threads whose runs may have progressed while the server was down.
// Runs are watched until ctx ends.
func (s *Service) Start(ctx context.Context) error {
	s.watchers = watchers{service: s, lifetime: ctx}
	if err := s.Loop.Handle(threaddb.ThreadStep, 32, s.step); err != nil {
		return err
	}
	return s.Threads.WakeActive(ctx)
}

// organization is the one that the platform's key belongs to.
func (s *Service) organization(ctx context.Context) (string, error) {
	if known := s.org.Load(); known != nil {
		return *known, nil
	}
	profile, err := s.Platform.Profile(ctx)
	if err == nil {
		s.org.Store(&profile.Organization.Slug)
	}
	return profile.Organization.Slug, err
}
