package hubtest

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/uuid"

	"wbbot/internal/localhub"
)

// Always is the Times of a Fault that lasts until the fault is lifted.
const Always = -1

// Fault disturbs the requests that it matches.
type Fault struct {
	// Method is empty for any.
	Method string
	// Path is a glob on the path without /api/v3, such as
	// "/repos/*/*/issues/*/comments" or "/**/git-receive-pack".
	Path string
	// Times is how many requests it applies to. Default: one.
	Times int

	// Status, if set, is the answer, with Header and Message; the request is not performed.
	Status  int
	Header  http.Header
	Message string
	// Body, if set, is the answer's whole body, in place of an error with Message.
	Body string
	// DeclinePush, if set, is the reason for which git declines a push.
	DeclinePush string
	// LoseReply drops the connection in place of the answer.
	LoseReply bool
	// Before and After run before and after the request is performed, both before the answer is sent.
	// They may use the hub.
	Before, After func()
}

// Request is one line of the request log.
type Request struct {
	Method string
	Path   string // unescaped, without /api/v3
	Query  string
	Status int // also for a reply that was lost
}

// Inject adds a fault. Of several that match a request, the oldest applies.
func (h *Hub) Inject(f Fault) (lift func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f.Times = cmp.Or(f.Times, 1)
	h.faults = append(h.faults, &f)
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		f.Times = 0
	}
}

// Requests lists the answered requests that match a method and a path as a Fault would, oldest first.
func (h *Hub) Requests(method, path string) []Request {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.requests), func(r Request) bool { return !r.matches(method, path) })
}

func (r Request) matches(method, glob string) bool {
	return (method == "" || method == r.Method) && (glob == "" || doublestar.MatchUnvalidated(glob, r.Path))
}

// takeFault returns the zero Fault, which does nothing, if none matches.
func (h *Hub) takeFault(r Request) Fault {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, f := range h.faults {
		if f.Times != 0 && r.matches(f.Method, f.Path) {
			f.Times--
			return *f
		}
	}
	return Fault{}
}

// withFaults applies the injected faults, and logs every request.
func (h *Hub) withFaults(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		entry := Request{Method: req.Method, Path: strings.TrimPrefix(req.URL.Path, apiRoot), Query: req.URL.RawQuery}
		fault := h.takeFault(entry)
		if fault.Before != nil {
			fault.Before()
		}
		hooked := headerHook{w, func(status int) {
			if fault.After != nil {
				fault.After()
			}
			entry.Status = status
			h.mu.Lock()
			h.requests = append(h.requests, entry)
			h.mu.Unlock()
			if fault.LoseReply {
				panic(http.ErrAbortHandler)
			}
			maps.Copy(w.Header(), fault.Header)
		}}
		switch {
		case fault.DeclinePush != "":
			declinePush(hooked, req, fault.DeclinePush)
		case fault.Body != "":
			w.Header().Set("Content-Type", "application/json; charset=utf-8")
			hooked.WriteHeader(fault.Status)
			_, _ = io.WriteString(w, fault.Body)
		case fault.Status != 0:
			h.refuse(hooked, fault.Status, cmp.Or(fault.Message, http.StatusText(fault.Status)), "https://docs.github.com/rest")
		default:
			next.ServeHTTP(hooked, req)
		}
	})
}

// headerHook calls a function just before the status is sent. By then the hub has performed the request and released its lock.
type headerHook struct {
	http.ResponseWriter
	before func(status int)
}

func (w headerHook) WriteHeader(status int) {
	w.before(status)
	w.ResponseWriter.WriteHeader(status)
}

// refuse answers with an error in GitHub's format.
func (h *Hub) refuse(w http.ResponseWriter, status int, message, documentation string) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.Header().Set("Date", h.now().Format(http.TimeFormat))
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(struct {
		Message       string `json:"message"`
		Documentation string `json:"documentation_url"`
	}{message, documentation})
}

// RedeliverAsNew sends a delivery again under a new GUID.
func (h *Hub) RedeliverAsNew(d localhub.Delivery) {
	d.GUID = uuid.NewString()
	h.Redeliver(d)
}
