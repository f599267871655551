package mcp

import (
	"io"
	"net/http"
	"sync"
)

// reply is an HTTP response that the SDK and a tool may both write to.
// The SDK sends nothing before a call's first message, so until then a tool can still turn it into a 401.
type reply struct {
	to http.ResponseWriter

	mu      sync.Mutex
	begun   bool
	refused bool
}

func (r *reply) Header() http.Header { return r.to.Header() }

func (r *reply) WriteHeader(status int) { r.send(func() { r.to.WriteHeader(status) }) }

func (r *reply) Write(p []byte) (n int, err error) {
	n = len(p)
	r.send(func() { n, err = r.to.Write(p) })
	return n, err
}

func (r *reply) Flush() { r.send(r.flush) }

// keepAlive sends a comment, which readers of an event stream skip.
func (r *reply) keepAlive() {
	r.send(func() {
		_, _ = io.WriteString(r.to, ": waiting\n\n") // a client that has gone ends the request's context
		r.flush()
	})
}

func (r *reply) flush() { _ = http.NewResponseController(r.to).Flush() }

func (r *reply) send(write func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.begun = true; !r.refused {
		write()
	}
}

// refuseKey answers 401 and drops all that follows, unless it is too late for that.
func (r *reply) refuseKey() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.begun {
		challengeBadKey(r.to)
		r.begun, r.refused = true, true
	}
}
