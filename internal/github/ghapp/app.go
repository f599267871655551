// Package ghapp calls GitHub as the App. It holds the App's credentials and its installation tokens.
//
// Each request gets a cached token, which is refreshed once if GitHub rejects it, and is sent only to GitHub's hosts.
// A rate limit is returned as a [*LimitError]. Retrying is mostly left to callers, which store their own progress.
package ghapp

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v62/github"

	"wbbot/config"
	"wbbot/internal/store"
)

//go:embed migrations
var migrations embed.FS

const requestTimeout = 20 * time.Second

// Errors about the App itself.
var (
	ErrNoApp     = errors.New("no GitHub App is set up yet")
	ErrAppExists = errors.New("a GitHub App is already set up")
)

// Identity is the App and its credentials.
type Identity struct {
	ID            int64         `json:"id"`
	Slug          string        `json:"slug"`
	Owner         string        `json:"owner"`
	OwnerID       int64         `json:"owner_id,omitempty"` // 0 until GitHub has said
	PageURL       string        `json:"page_url"`
	PrivateKey    config.Secret `json:"private_key,omitempty"`
	WebhookSecret config.Secret `json:"webhook_secret,omitempty"`
	ClientID      string        `json:"client_id,omitempty"`
	ClientSecret  config.Secret `json:"client_secret,omitempty"`
}

// Login is the account that the App writes as.
func (i Identity) Login() string { return i.Slug + "[bot]" }

// App is wbbot's GitHub App, which may not exist yet.
type App struct {
	settings config.GitHub
	owners   []string
	db       *store.DB
	now      func() time.Time
	web, api *url.URL
	wire     http.RoundTripper

	identity      atomic.Pointer[cachedIdentity]
	adoption      adoption
	installations sync.Map // of ID to *installation
}

// cachedIdentity spares each webhook a query. It expires, since another process may forget the App.
type cachedIdentity struct {
	Identity
	until time.Time
}

func (a *App) cache(identity Identity) {
	a.identity.Store(&cachedIdentity{identity, time.Now().Add(2 * time.Second)})
}

// Open prepares the App of the settings, or else the one that /setup saved or will save.
func Open(ctx context.Context, db *store.DB, settings config.GitHub, owners []string, now func() time.Time) (*App, error) {
	web, err := url.Parse(settings.URL)
	if err != nil {
		return nil, err
	}
	api, err := url.Parse(settings.API() + "/")
	if err != nil {
		return nil, err
	}
	wire := http.DefaultTransport.(*http.Transport).Clone()
	wire.MaxIdleConnsPerHost = 32
	wire.ResponseHeaderTimeout = requestTimeout // git's transfers may be long, but not its silence before them
	app := &App{settings: settings, owners: owners, db: db, now: now, web: web, api: api, wire: wire}
	return app, db.Migrate(ctx, "ghapp", migrations)
}

// WebURL is where people open GitHub.
func (a *App) WebURL() string { return a.settings.URL }

// Identity returns the App, or [ErrNoApp]. It never calls GitHub, so the App
// of the settings lacks its slug and owner until [App.Identify] has once succeeded.
func (a *App) Identity(ctx context.Context) (Identity, error) {
	known := a.identity.Load()
	if known != nil && time.Now().Before(known.until) {
		return known.Identity, nil
	}
	identity, err := a.Reload(ctx)
	if known != nil && err != nil && !errors.Is(err, ErrNoApp) { // work that needs no database goes on without it
		a.cache(known.Identity)
		return known.Identity, nil
	}
	return identity, err
}

// Reload is [App.Identity] as it is in the database right now.
func (a *App) Reload(ctx context.Context) (Identity, error) {
	identity, err := a.stored(ctx)
	switch missing := errors.Is(err, sql.ErrNoRows); {
	case err != nil && !missing:
		return Identity{}, err
	case missing && a.settings.AppID == 0:
		a.identity.Store(nil)
		return Identity{}, ErrNoApp
	}
	if identity = a.withSettings(identity); identity.Slug != "" {
		a.cache(identity)
	}
	return identity, nil
}

// slot names the App's row in the table github_app.
func (a *App) slot() string {
	if a.settings.AppID != 0 {
		return "seen"
	}
	return "saved"
}

func (a *App) stored(ctx context.Context) (Identity, error) {
	return store.Document[Identity](a.db.QueryRowContext(ctx, `SELECT doc FROM github_app WHERE slot = $1`, a.slot()))
}

func (a *App) withSettings(identity Identity) Identity {
	s := a.settings
	if s.AppID != 0 {
		if identity.ID != s.AppID {
			identity = Identity{ID: s.AppID}
		}
		identity.PrivateKey, identity.WebhookSecret = s.PrivateKey, s.WebhookSecret
	}
	identity.ClientID, identity.ClientSecret = cmp.Or(s.ClientID, identity.ClientID), cmp.Or(s.ClientSecret, identity.ClientSecret)
	return identity
}

func (a *App) identified(ctx context.Context) (Identity, error) {
	identity, err := a.Identity(ctx)
	if err == nil && identity.Slug == "" {
		err = errors.New("GitHub has not yet confirmed the App")
	}
	return identity, err
}

// Identify asks GitHub for the App's present name and owner, and remembers them.
func (a *App) Identify(ctx context.Context) error {
	described, err := a.Describe(ctx)
	if err != nil {
		return err
	}
	identity, err := a.Identity(ctx)
	if err != nil {
		return err
	}
	a.cache(identity.as(described))
	stored := Identity{ID: identity.ID} // the settings' credentials stay out of the database
	query := `INSERT INTO github_app (slot, doc) VALUES ($1, $2) ON CONFLICT (slot) DO UPDATE SET doc = $2`
	if a.settings.AppID == 0 {
		if stored, err = a.stored(ctx); err != nil {
			return err
		}
		query = `UPDATE github_app SET doc = $2 WHERE slot = $1` // it may have been forgotten meanwhile
	}
	return a.db.Tx(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, query, a.slot(), store.JSON(new(stored.as(described))))
		return err
	})
}

// as gives the identity the names that GitHub shows.
func (i Identity) as(d Description) Identity {
	i.Slug, i.Owner, i.OwnerID, i.PageURL = d.Slug, d.Owner.Login, d.Owner.ID, d.PageURL
	return i
}

// client returns a new client each time. A go-github client remembers rate limits, and would refuse calls without
// asking GitHub.
func (a *App) client(transport http.RoundTripper) *github.Client {
	client := github.NewClient(&http.Client{Transport: transport, Timeout: requestTimeout})
	client.BaseURL, client.UserAgent = a.api, "wbbot"
	return client
}

// signer makes a transport that signs in as the App. Each user needs its own, as they are not safe to share.
func (a *App) signer(ctx context.Context) (*ghinstallation.AppsTransport, error) {
	identity, err := a.Identity(ctx)
	if err != nil {
		return nil, err
	}
	transport, err := ghinstallation.NewAppsTransport(&limits{next: a.wire, now: a.now}, identity.ID, []byte(identity.PrivateKey))
	if err != nil {
		return nil, fmt.Errorf("the App's private key: %w", err)
	}
	transport.BaseURL = a.api.String()
	return transport, nil
}

func (a *App) asApp(ctx context.Context) (*github.Client, error) {
	signer, err := a.signer(ctx)
	if err != nil {
		return nil, err
	}
	return a.client(signer), nil
}
