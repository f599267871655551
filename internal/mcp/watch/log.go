// Package watch waits for runs to need someone, and sums up what they did.
//
// It keeps nothing between calls. All that a caller has seen is in its cursor,
// so a call that is repeated, on any server, loses nothing. It blocks on the
// platform's WebSockets, and lets go of them when its context ends.
package watch

import (
	"context"
	"slices"

	"wbbot/internal/workbenches"
)

// Log is a run's events, folded from the first.
type Log struct {
	Run    workbenches.Run
	State  workbenches.State
	Branch string // that the platform pushed

	client *workbenches.Client
	digest digest
}

// Read returns a run's log as it is now.
func Read(ctx context.Context, client *workbenches.Client, id string) (*Log, error) {
	return read(ctx, client, id, 0)
}

func read(ctx context.Context, client *workbenches.Client, id string, after int64) (*Log, error) {
	run, err := client.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	log := &Log{Run: run, client: client, digest: digest{after: after}}
	return log, log.catchUp(ctx)
}

// catchUp reads by pages, since a socket does not tell where its backlog ends, and a request in it may have been answered.
func (l *Log) catchUp(ctx context.Context) error {
	for {
		events, err := l.client.Events(ctx, l.Run.ID, l.State.Cursor)
		if err != nil {
			return err
		}
		for _, event := range events {
			l.apply(event)
		}
		if len(events) == 0 || l.Ended() {
			l.State.Settle(l.Run)
			return nil
		}
	}
}

func (l *Log) apply(event workbenches.Event) {
	l.State.Apply(event)
	l.digest.apply(event, l.State.Usage)
	if event.Type == workbenches.EventDeliveryCompleted {
		if delivery := workbenches.Payload[workbenches.DeliveryData](event); delivery.State == "published" {
			l.Branch = delivery.Branch
		}
	}
}

// follow reads on until the run ends or enough reports true. The end of ctx is no error.
func (l *Log) follow(ctx context.Context, enough func() bool) error {
	if enough() {
		return nil
	}
	for event, err := range l.client.Follow(ctx, l.Run.ID, l.State.Cursor) {
		if err != nil {
			return unlessOver(ctx, err)
		}
		if l.apply(event); enough() && !l.Ended() {
			return nil
		}
	}
	run, err := l.client.Run(ctx, l.Run.ID)
	if err == nil {
		l.Run = run
		l.State.Settle(run)
	}
	return unlessOver(ctx, err)
}

func unlessOver(ctx context.Context, err error) error {
	select {
	case <-ctx.Done():
		return nil
	default:
		return err
	}
}

// Status is the run's status by its events or, before they tell, by its record.
func (l *Log) Status() workbenches.Status {
	if l.State.Status == "" {
		return l.Run.Status
	}
	return l.State.Status
}

// Ended reports whether the run has completed, failed or been cancelled.
func (l *Log) Ended() bool { return l.State.Status.Terminal() }

func (l *Log) needsAttention() bool {
	return l.Ended() || slices.ContainsFunc(l.State.Pending, func(r workbenches.Request) bool { return r.Kind != workbenches.RequestAuthentication })
}
