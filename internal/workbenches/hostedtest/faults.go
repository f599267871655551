package hostedtest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
)

// Refusal is an error reply. With neither code nor message it has no body.
type Refusal struct {
	Status        int
	Code, Message string
	RetryAfter    string
}

type fault struct {
	route   string
	times   int
	refusal *Refusal // nil loses the reply
}

// Refuse answers the next requests on a route with refusal, without acting on them. A route
// is a method and the end of a path, such as "POST /v1/runs" or "POST /commands"; "" is every route.
func (s *Server) Refuse(route string, times int, refusal Refusal) {
	s.addFault(&fault{route, times, &refusal})
}

// Outage answers the next requests on a route with a bare 503.
func (s *Server) Outage(route string, times int) {
	s.Refuse(route, times, Refusal{Status: http.StatusServiceUnavailable})
}

// LoseReply acts on the next request on a route, then cuts the connection instead of answering.
func (s *Server) LoseReply(route string) { s.addFault(&fault{route: route, times: 1}) }

// RefuseBranch makes the server one that does not know workspace.branch.
func (s *Server) RefuseBranch() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refuseBranch = true
}

// Requests returns the method and path of every request so far.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) addFault(f *fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, f)
}

func (s *Server) takeFault(r *http.Request) *fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r.Method+" "+r.URL.Path)
	for _, f := range s.faults {
		method, ending, _ := strings.Cut(f.route, " ")
		if f.times > 0 && (f.route == "" || method == r.Method && strings.HasSuffix(r.URL.Path, ending)) {
			f.times--
			return f
		}
	}
	return nil
}

func (s *Server) withFaults(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch f := s.takeFault(r); {
		case f == nil:
			next.ServeHTTP(w, r)
		case f.refusal == nil:
			next.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		default:
			if f.refusal.RetryAfter != "" {
				w.Header().Set("Retry-After", f.refusal.RetryAfter)
			}
			refuse(w, f.refusal.Status, f.refusal.Code, f.refusal.Message)
		}
	})
}
