package api

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"wbbot/internal/engine/ledger"
	"wbbot/internal/workbenches"
)

const (
	defaultEventPage = 100
	// socketLife is how long a key's check holds. It is below the silence after which clients give a socket up.
	socketLife   = 50 * time.Second
	writeTimeout = 30 * time.Second
)

func (s *Server) events(c call, run ledger.Run) error {
	after, err := c.number("after", 0, 0, math.MaxInt64)
	if err != nil {
		return err
	}
	if c.Header.Get("Upgrade") != "" {
		s.streamEvents(c, run.ID, after)
		return nil
	}
	limit, err := c.number("limit", defaultEventPage, 1, workbenches.EventPageSize)
	if err != nil {
		return err
	}
	events, err := s.Ledger.Events(c.Context(), run.ID, after, limit)
	if err != nil {
		return err
	}
	return reply(c, http.StatusOK, workbenches.EventPage{Events: listOf(events), Next: after + int64(len(events))})
}

func (s *Server) streamEvents(c call, runID string, after int64) {
	watch := s.Ledger.WatchRun(runID)
	defer watch.Close()
	s.stream(c, watch, func(ctx context.Context, socket *websocket.Conn) (done bool, err error) {
		// The run is read first: if it has ended by now, its log is complete.
		run, err := s.Ledger.Run(ctx, runID)
		for err == nil && after < run.LastSequence {
			var events []workbenches.Event
			if events, err = s.Ledger.Events(ctx, runID, after, workbenches.EventPageSize); err == nil && len(events) == 0 {
				return false, ledger.ErrNoRun // pruned meanwhile
			}
			err, after = errors.Join(err, send(ctx, socket, events...)), after+int64(len(events))
		}
		return run.Status.Terminal(), err
	})
}

func (s *Server) realtime(c call) error {
	if c.Header.Get("Upgrade") == "" {
		return invalid("this route is a WebSocket")
	}
	watch := s.Ledger.WatchAll()
	defer watch.Close()
	s.stream(c, watch, func(ctx context.Context, socket *websocket.Conn) (done bool, err error) {
		for _, id := range watch.Take() {
			notices, err := s.notices(c, id)
			if err := errors.Join(err, send(ctx, socket, notices...)); err != nil {
				return false, err
			}
		}
		return false, nil
	})
	return nil
}

// notices tells of a run that has changed, if it is in a project and the key covers it.
func (s *Server) notices(c call, runID string) ([]workbenches.Notice, error) {
	run, err := s.Ledger.Run(c.Context(), runID)
	if err != nil || run.Order.Project == nil || !c.key.Covers(run.Order.Workspace.Repository) {
		return nil, err
	}
	slug := run.Order.Project.Slug
	title, _, _ := strings.Cut(strings.TrimSpace(run.Order.Task), "\n")
	notices := []workbenches.Notice{{Type: workbenches.NoticeTask, Topic: "project:" + slug, Task: &workbenches.Task{
		ID: run.SessionID, Project: run.Order.Project, Title: fmt.Sprintf("%.120s", title), Status: run.Status,
		LatestRunID: run.ID, NeedsInput: run.Status == workbenches.StatusNeedsInput, UpdatedAt: run.UpdatedAt,
	}}}
	projects, err := s.Ledger.Projects(c.Context(), ledger.Filter{Repositories: c.key.Repositories, Project: slug})
	for _, project := range projects {
		notices = append(notices, workbenches.Notice{Type: workbenches.NoticeProject, Topic: "project:" + slug, Project: &project})
	}
	return notices, err
}

// stream upgrades to a WebSocket, and calls catchUp at once and after every change until it is done.
func (s *Server) stream(c call, watch *ledger.Watch, catchUp func(context.Context, *websocket.Conn) (done bool, err error)) {
	socket, err := websocket.Accept(c.w, c.Request, nil)
	if err != nil {
		return // Accept has answered
	}
	defer func() { _ = socket.CloseNow() }()
	ctx, expired := socket.CloseRead(c.Context()), time.After(socketLife)
	status := websocket.StatusCode(0)
	for status == 0 {
		if done, err := catchUp(ctx, socket); err != nil {
			status = websocket.StatusInternalError
		} else if done {
			status = websocket.StatusNormalClosure
		} else {
			status = s.await(ctx, watch, expired)
		}
	}
	_ = socket.Close(status, "") // the client may have gone
}

// await waits for a change, or returns the status to close with.
func (s *Server) await(ctx context.Context, watch *ledger.Watch, expired <-chan time.Time) websocket.StatusCode {
	select {
	case <-watch.Changed:
		return 0
	case <-expired:
		return workbenches.CloseReauthenticate
	case <-s.Stopped:
	case <-ctx.Done():
	}
	return websocket.StatusGoingAway
}

func send[Frame any](ctx context.Context, socket *websocket.Conn, frames ...Frame) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	for _, frame := range frames {
		if err := wsjson.Write(ctx, socket, frame); err != nil {
			return err
		}
	}
	return nil
}
