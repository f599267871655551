package workbenches

import (
	"context"
	"encoding/json"
	"time"
)

// The types of a [Notice].
const (
	NoticeTask    = "task"
	NoticeProject = "project"
)

// Notice says that something changed in a project.
type Notice struct {
	Type    string   `json:"type"`
	Topic   string   `json:"topic"` // project:<slug>
	Task    *Task    `json:"task,omitempty"`
	Project *Project `json:"project,omitempty"`
}

// Task is a session, as a [Notice] shows it.
type Task struct {
	ID          string    `json:"id"`
	Project     *Project  `json:"project"`
	Title       string    `json:"title"`
	Status      Status    `json:"status"`
	LatestRunID string    `json:"latest_run_id"`
	NeedsInput  bool      `json:"needs_input"`
	UpdatedAt   time.Time `json:"updated_at"`
}

// WatchProject returns a channel that receives whenever a project's runs may have changed, until ctx ends.
// That includes each time it connects, or fails to, since notices have no cursor: whoever lists the
// runs at each signal misses nothing, and polls slowly where WebSockets do not get through.
func (c *Client) WatchProject(ctx context.Context, slug string) <-chan struct{} {
	changed := make(chan struct{}, 1)
	signal := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	go func() {
		for delay := reconnectDelay; ; delay = min(2*delay, maxReconnectDelay) {
			if c.readNotices(ctx, "project:"+slug, signal) {
				delay = reconnectDelay
			} else {
				signal()
			}
			if !pause(ctx, delay) {
				return
			}
		}
	}()
	return changed
}

// readNotices reads one WebSocket until it fails, and reports whether it connected.
func (c *Client) readNotices(ctx context.Context, topic string, signal func()) bool {
	socket, err := c.dial(ctx, "/v1/realtime")
	if err != nil {
		return false
	}
	defer func() { _ = socket.CloseNow() }()
	signal()
	for {
		frame, err := c.readFrame(ctx, socket)
		if err != nil {
			return true
		}
		var notice struct{ Topic string }
		if json.Unmarshal(frame, &notice) == nil && notice.Topic == topic {
			signal()
		}
	}
}
