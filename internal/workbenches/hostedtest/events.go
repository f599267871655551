package hostedtest

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// Sockets returns how many WebSockets follow the run.
func (r *Run) Sockets() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.sockets)
}

// DropSockets closes the run's WebSockets with a status such as 4001, or cuts them if status is 0.
func (r *Run) DropSockets(status int) {
	r.mu.Lock()
	sockets := slices.Collect(maps.Keys(r.sockets))
	clear(r.sockets)
	r.mu.Unlock()
	for _, socket := range sockets {
		if status != 0 {
			_ = socket.Close(websocket.StatusCode(status), "")
		}
		_ = socket.CloseNow()
	}
}

func (r *Run) eventsAfter(after int) (events []Object, ended bool, changed <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]Object{}, r.events[min(max(after, 0), len(r.events)):]...), r.ended(), r.changed
}

func (r *Run) serveEvents(w http.ResponseWriter, request *http.Request) {
	after, _ := strconv.Atoi(request.FormValue("after")) // none means 0
	if request.Header.Get("Upgrade") != "" {
		if socket, err := websocket.Accept(w, request, nil); err == nil {
			r.stream(socket.CloseRead(request.Context()), socket, after)
		}
		return
	}
	limit, err := strconv.Atoi(request.FormValue("limit"))
	if err != nil {
		limit = 100
	}
	events, _, _ := r.eventsAfter(after)
	events = events[:min(len(events), limit)]
	reply(w, http.StatusOK, Object{"events": events, "next": after + len(events)})
}

func (r *Run) stream(ctx context.Context, socket *websocket.Conn, after int) {
	r.mu.Lock()
	r.sockets[socket] = true
	r.mu.Unlock()
	defer func() {
		_ = socket.CloseNow()
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.sockets, socket)
	}()
	for {
		events, ended, changed := r.eventsAfter(after)
		for _, event := range events {
			if wsjson.Write(ctx, socket, event) != nil {
				return
			}
			after++
		}
		if ended {
			_ = socket.Close(websocket.StatusNormalClosure, "")
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		case <-r.server.closing:
			return
		}
	}
}
