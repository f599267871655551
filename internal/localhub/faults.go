package localhub

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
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
	// Times is how many requests it takes. Default: one.
	Times int

	// Status, if set, is the answer, with Header and Message; the request is not performed.
	Status  int
	Header  http.Header
	Message string
	// LoseReply drops the connection in place of the answer.
	LoseReply bool
	// Before and After run around the request, ahead of its answer. They may use the hub.
	Before, After func()
}

// Request is one line of the request log.
type Request struct {
	Method string
	Path   string // unescaped, without /api/v3
	Query  string
	Status int // also for a reply that was lost
}

// Inject adds a fault. Of several that match a request, the oldest takes it.
func (h *Hub) Inject(f Fault) (lift func()) {
	defer h.lock()()
	f.Times = cmp.Or(f.Times, 1)
	h.faults = append(h.faults, &f)
	return func() {
		defer h.lock()()
		f.Times = 0
	}
}

// Requests lists the answered requests that match a method and a path as a Fault would, oldest first.
func (h *Hub) Requests(method, path string) []Request {
	defer h.lock()()
	return slices.DeleteFunc(slices.Clone(h.requests), func(r Request) bool { return !r.matches(method, path) })
}

func (r Request) matches(method, glob string) bool {
	return (method == "" || method == r.Method) && (glob == "" || doublestar.MatchUnvalidated(glob, r.Path))
}

// takeFault returns the zero Fault, which does nothing, if none matches.
func (h *Hub) takeFault(r Request) Fault {
	defer h.lock()()
	for _, f := range h.faults {
		if f.Times != 0 && r.matches(f.Method, f.Path) {
			f.Times--
			return *f
		}
	}
	return Fault{}
}

func (h *Hub) withFaults(answer func(*http.Request) reply) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		entry := Request{Method: req.Method, Path: strings.TrimPrefix(req.URL.Path, apiRoot), Query: req.URL.RawQuery}
		fault := h.takeFault(entry)
		if fault.Before != nil {
			fault.Before()
		}
		var r reply
		if fault.Status != 0 {
			r = problem(fault.Status, cmp.Or(fault.Message, http.StatusText(fault.Status)))
		} else {
			r = answer(req)
		}
		if fault.After != nil {
			fault.After()
		}
		entry.Status = r.status
		unlock := h.lock()
		h.requests = append(h.requests, entry)
		unlock()
		if fault.LoseReply {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Date", h.now().Format(http.TimeFormat))
		maps.Copy(w.Header(), r.header)
		maps.Copy(w.Header(), fault.Header)
		w.WriteHeader(r.status)
		if r.stream != nil {
			r.stream(w)
			return
		}
		_, _ = w.Write(r.body)
	}
}
