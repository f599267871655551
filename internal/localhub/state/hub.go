package state

import (
	"slices"
	"sync"
	"time"

	"github.com/google/go-github/v62/github"

	"wbbot/internal/localhub/apps"
	"wbbot/internal/localhub/webhook"
)

// Hub is the root of the state: the App, the accounts, the repositories and the tokens.
type Hub struct {
	URL   string // the server's address; it never changes
	dir   string // holds the bare repositories
	clock func() time.Time

	mu      sync.Mutex
	changed chan struct{}
	lastID  int64

	App           apps.App
	Settings      apps.Settings
	Accounts      map[string]*Account // by login in lower case
	Repos         []*Repo
	Installations []*Installation
	Requests      []*InstallationRequest
	Tokens        map[string]*Token // by secret
	Uploads       map[string]Upload // by ID
	Outbox        *webhook.Outbox
}

// New makes a hub with one App and no repositories. It is served at url, and keeps repositories in the absolute path dir.
func New(url, dir string, clock func() time.Time) (*Hub, error) {
	app, err := apps.New()
	if err != nil {
		return nil, err
	}
	h := &Hub{
		URL: url, dir: dir, clock: clock, Uploads: map[string]Upload{},
		changed:  make(chan struct{}),
		lastID:   1000,
		App:      app,
		Settings: apps.DefaultSettings(),
		Accounts: map[string]*Account{},
		Tokens:   map[string]*Token{},
	}
	h.Outbox = webhook.NewOutbox(h, app.ID, app.WebhookSecret)
	h.Account(app.Owner).Kind = "Organization"
	h.Account(apps.BotLogin)
	return h, nil
}

// APIRoot is the path under which Enterprise Server has its REST API.
const APIRoot = "/api/v3"

// APIURL is the root of the REST API, without a final slash.
func (h *Hub) APIURL() string { return h.URL + APIRoot }

// Lock takes the one lock that guards all state.
func (h *Hub) Lock() (unlock func()) {
	h.mu.Lock()
	return h.mu.Unlock
}

// Changed returns a channel that the next Notify closes.
func (h *Hub) Changed() <-chan struct{} { return h.changed }

// Notify wakes everyone who waits on Changed.
func (h *Hub) Notify() {
	close(h.changed)
	h.changed = make(chan struct{})
}

// Now is the hub's time, in whole seconds as GitHub gives it.
func (h *Hub) Now() time.Time { return h.clock().UTC().Truncate(time.Second) }

// NextID gives out the next ID. Every kind of object shares the one counter.
func (h *Hub) NextID() int64 {
	h.lastID++
	return h.lastID
}

// Find returns the first item that matches, or nil.
func Find[T any](items []*T, matches func(*T) bool) *T {
	if at := slices.IndexFunc(items, matches); at >= 0 {
		return items[at]
	}
	return nil
}

// Where returns a new slice of the items that match.
func Where[T any](items []T, matches func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !matches(item) })
}

// Invalid makes the error for input that GitHub's validation refuses.
func Invalid(resource, field, message string) *github.Error {
	return &github.Error{Resource: resource, Field: field, Code: "custom", Message: message}
}

// Timestamp converts a time for go-github. It is nil for the zero time.
func Timestamp(t time.Time) *github.Timestamp {
	if t.IsZero() {
		return nil
	}
	return &github.Timestamp{Time: t}
}
