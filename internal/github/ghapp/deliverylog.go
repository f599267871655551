package ghapp

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/go-github/v62/github"
)

// Attempt is one try of GitHub's to deliver an event.
type Attempt struct {
	ID            int64
	GUID          string
	Event, Action string
	At            time.Time
	Succeeded     bool
}

// Attempts reads the App's delivery log back to a moment, newest first.
func (a *App) Attempts(ctx context.Context, since time.Time) ([]Attempt, error) {
	client, err := a.asApp(ctx)
	if err != nil {
		return nil, err
	}
	var attempts []Attempt
	// Not GitHub's own filter for failures: it misses the attempts that got no answer.
	for options := (&github.ListCursorOptions{PerPage: pageSize}); ; {
		var page []*github.HookDelivery
		var response *github.Response
		// A long log has many pages, and one that fails should not cost all the others.
		err := a.retry(ctx, time.Minute, func() (err error) {
			page, response, err = client.Apps.ListHookDeliveries(ctx, options)
			return err
		})
		if err != nil {
			return nil, err
		}
		for _, d := range page {
			if d.GetDeliveredAt().Before(since) {
				return attempts, nil
			}
			attempts = append(attempts, Attempt{d.GetID(), d.GetGUID(), d.GetEvent(), d.GetAction(), d.GetDeliveredAt().Time, d.GetStatusCode()/100 == 2})
		}
		if options.Cursor = response.Cursor; options.Cursor == "" {
			return attempts, nil
		}
	}
}

// Payload reads what an attempt tried to deliver.
func (a *App) Payload(ctx context.Context, attemptID int64) (json.RawMessage, error) {
	client, err := a.asApp(ctx)
	if err != nil {
		return nil, err
	}
	delivery, err := get[struct {
		Request struct{ Payload json.RawMessage }
	}](ctx, client, fmt.Sprint("app/hook/deliveries/", attemptID))
	return delivery.Request.Payload, err
}
