package workbenches

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/coder/websocket"
)

// EventPageSize is the length of a full page of events.
const EventPageSize = 500

// CloseReauthenticate is the WebSocket status that asks a client to reconnect at once.
const CloseReauthenticate websocket.StatusCode = 4001

const (
	reconnectDelay    = 250 * time.Millisecond
	maxReconnectDelay = 5 * time.Second
	maxEventBytes     = 16 << 20
)

// ErrGap means that the platform skipped part of a run's log.
var ErrGap = errors.New("the run's events have a gap")

// EventPage is a stretch of a run's log.
type EventPage struct {
	Events []Event `json:"events"`
	Next   int64   `json:"next"`
}

func eventsPath(id string, after int64) string {
	return fmt.Sprintf("%s/events?after=%d", runPath(id), after)
}

// Events returns one page of the events after a sequence. More may follow a page of [EventPageSize].
func (c *Client) Events(ctx context.Context, id string, after int64) ([]Event, error) {
	page, err := get[EventPage](ctx, c, fmt.Sprintf("%s&limit=%d", eventsPath(id, after), EventPageSize))
	if err != nil {
		return nil, err
	}
	var fresh []Event
	for _, event := range page.Events {
		if event.Sequence <= after {
			continue
		}
		if event.Sequence != after+1 {
			return nil, fmt.Errorf("%w: %d follows %d", ErrGap, event.Sequence, after)
		}
		fresh, after = append(fresh, event), event.Sequence
	}
	return fresh, nil
}

// Follow yields a run's events after a sequence as they happen, each once and in
// order, across lost connections. It stops at the run's end, or after yielding one
// error: ctx's, a refusal, a gap, or an outage that outlasted the retries.
func (c *Client) Follow(ctx context.Context, id string, after int64) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		f := follower{client: c, id: id, after: after, yield: yield}
		if err := f.follow(ctx); err != nil {
			yield(Event{}, err)
		}
	}
}

type follower struct {
	client *Client
	id     string
	after  int64
	yield  func(Event, error) bool
	done   bool // the log has ended, or the caller has stopped
}

func (f *follower) follow(ctx context.Context) error {
	delay := reconnectDelay
	for {
		before, opened := f.after, time.Now()
		streamErr := f.stream(ctx)
		if f.done {
			return nil
		}
		run, err := f.client.Run(ctx, f.id)
		if err != nil {
			return err
		}
		if run.Status.Terminal() {
			return f.drain(ctx)
		}
		closed := websocket.CloseStatus(streamErr)
		if closed == -1 {
			// Pages keep events coming where WebSockets do not get through, and can fill a gap.
			if err := f.drain(ctx); err != nil || f.done {
				return err
			}
		}
		useful := f.after > before || time.Since(opened) > maxReconnectDelay
		if useful {
			delay = reconnectDelay
		}
		if closed != CloseReauthenticate || !useful {
			if !pause(ctx, delay) {
				return ctx.Err()
			}
			delay = min(2*delay, maxReconnectDelay)
		}
	}
}

// stream reads one WebSocket until it fails or following is done.
func (f *follower) stream(ctx context.Context) error {
	socket, err := f.client.dial(ctx, eventsPath(f.id, f.after))
	if err != nil {
		return err
	}
	defer func() { _ = socket.CloseNow() }()
	for !f.done {
		frame, err := f.client.readFrame(ctx, socket)
		if err != nil {
			return err
		}
		var event Event
		if err := json.Unmarshal(frame, &event); err != nil {
			return err
		}
		if event.Sequence > f.after+1 {
			return ErrGap
		}
		f.deliver(event)
	}
	return nil
}

func (f *follower) drain(ctx context.Context) error {
	for !f.done {
		events, err := f.client.Events(ctx, f.id, f.after)
		if err != nil || len(events) == 0 {
			return err
		}
		for _, event := range events {
			f.deliver(event)
		}
	}
	return nil
}

func (f *follower) deliver(event Event) {
	if !f.done && event.Sequence > f.after {
		f.after = event.Sequence
		f.done = !f.yield(event, nil) || event.Type.Terminal()
	}
}

func (c *Client) dial(ctx context.Context, path string) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	options := &websocket.DialOptions{HTTPClient: c.http, HTTPHeader: c.authorization()}
	socket, _, err := websocket.Dial(ctx, c.base.String()+path, options) //nolint:bodyclose // Dial closes it
	if err == nil {
		socket.SetReadLimit(maxEventBytes)
	}
	return socket, err
}

func (c *Client) readFrame(ctx context.Context, socket *websocket.Conn) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.silence)
	defer cancel()
	_, frame, err := socket.Read(ctx)
	return frame, err
}
