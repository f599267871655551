// Package hubtest runs a localhub for a test, and adds what only tests need, as HTTP middleware
// around it: injected faults, a log of requests, GitHub's limit on writes, and git servers that
// support less than GitHub's. None of this is linked into the wbbot binary.
//
// Where their variables are set, what passes through the hub is also checked against GitHub's own
// schemas: REST requests and answers, GraphQL documents and answers, and webhook payloads. So
// neither the code under test nor the stand-in can drift from GitHub unnoticed.
package hubtest

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"wbbot/internal/localhub"
	"wbbot/internal/localhub/state"
)

const (
	apiRoot     = state.APIRoot
	graphQLPath = "/api/graphql"
)

// Options configure a Hub.
type Options struct {
	// Now is the hub's clock. Default: time.Now.
	Now func() time.Time
	// NoFilter refuses partial fetches.
	NoFilter bool
	// NoBlobWants refuses fetches that ask for a blob by its ID.
	NoBlobWants bool
	// WriteBudget limits each installation to 80 writes a minute and 500 an hour.
	WriteBudget bool
	// Observe sees each REST or GraphQL request with its answer, before that is sent. It does not see a request that a Fault answers.
	Observe func(Exchange)
	// Unchecked turns off the checks against GitHub's schemas.
	Unchecked bool
	// EveryField adds to each REST answer every field that GitHub's description allows, with made-up values.
	// It skips the test if there is no description.
	EveryField bool
}

// Hub is a localhub with faults and a log of requests.
type Hub struct {
	*localhub.Hub
	clock func() time.Time

	mu       sync.Mutex
	faults   []*Fault
	requests []Request
	writes   map[int64][]time.Time // the latest of each installation, oldest first
}

func (h *Hub) now() time.Time { return h.clock().UTC().Truncate(time.Second) }

// New starts a hub in a temporary folder, and closes it with the test.
func New(t testing.TB, options Options) *Hub {
	t.Helper()
	dir := t.TempDir()
	h := &Hub{clock: options.Now, writes: map[int64][]time.Time{}}
	if h.clock == nil {
		h.clock = time.Now
	}
	var validate func(Exchange)
	if !options.Unchecked {
		validate = h.validator(t)
	}
	hub, err := localhub.Start(localhub.Options{Dir: dir, Now: h.clock, Middleware: func(hub *localhub.Hub, next http.Handler) http.Handler {
		h.Hub = hub
		if options.NoFilter {
			next = withoutFilter(next)
		}
		if options.NoBlobWants {
			next = withoutBlobWants(dir, next)
		}
		if options.WriteBudget {
			next = h.withWriteBudget(next)
		}
		next = observed(validate, next)
		if options.EveryField {
			next = withEveryField(restDescription.need(t), next)
		}
		return h.withFaults(observed(options.Observe, next))
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := hub.Close(); err != nil {
			t.Error(err)
		}
	})
	return h
}
