// Package signin signs people in with GitHub's OAuth flow, and checks which repositories they can read.
//
// GitHub's answer about access is cached in the session for five minutes.
package signin

import (
	"context"
	"encoding/gob"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/alexedwards/scs/v2"

	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/ghref"
	"wbbot/internal/store"
)

// CallbackPath is where GitHub sends people back to.
const CallbackPath = "/auth/callback"

const (
	sessionLength = 8 * time.Hour // as long as GitHub's token
	accessLength  = 5 * time.Minute
	sessionKey    = "viewer"
)

// Authenticator signs people in and out.
type Authenticator struct {
	github    *ghapp.App
	publicURL string
	now       func() time.Time
	secrets   secrets
	sessions  *scs.SessionManager
}

// Viewer is someone who has signed in.
type Viewer struct {
	Login     string
	Token     string
	RepoIDs   []int64
	CheckedAt time.Time
}

func init() { gob.Register(Viewer{}) }

// Open brings the table of sessions up to date.
func Open(ctx context.Context, db *store.DB, github *ghapp.App, publicURL string, now func() time.Time) (*Authenticator, error) {
	a := &Authenticator{github: github, publicURL: publicURL, now: now, secrets: secrets{db}, sessions: scs.New()}
	a.sessions.Store, a.sessions.Lifetime = a.secrets, sessionLength
	a.sessions.Cookie.Name, a.sessions.Cookie.Secure = a.cookieName("session"), a.secure()
	return a, db.Migrate(ctx, "signin", migrations)
}

func (a *Authenticator) secure() bool { return strings.HasPrefix(a.publicURL, "https://") }

func (a *Authenticator) cookieName(name string) string {
	if a.secure() {
		return "__Host-wbbot-" + name // which no subdomain can set
	}
	return "wbbot-" + name
}

// Wrap loads and saves the session. Every handler that uses the Authenticator needs it.
func (a *Authenticator) Wrap(next http.Handler) http.Handler { return a.sessions.LoadAndSave(next) }

// SignOut ends the request's session.
func (a *Authenticator) SignOut(ctx context.Context) error { return a.sessions.Destroy(ctx) }

// Viewer returns who is looking, or [ghapp.ErrSignedOut].
func (a *Authenticator) Viewer(ctx context.Context) (viewer Viewer, err error) {
	viewer, signedIn := a.sessions.Get(ctx, sessionKey).(Viewer)
	if !signedIn {
		return viewer, ghapp.ErrSignedOut
	}
	// Someone with no repository has often just come from installing the App.
	if a.now().Sub(viewer.CheckedAt) > accessLength || len(viewer.RepoIDs) == 0 {
		if viewer.RepoIDs, err = a.github.Person(viewer.Token).RepoIDs(ctx); err != nil {
			return Viewer{}, err
		}
		viewer.CheckedAt = a.now()
		if err := a.remember(ctx, viewer); err != nil {
			return Viewer{}, err
		}
	}
	return viewer, nil
}

// CanRead reports whether the viewer can read a repository.
func (a *Authenticator) CanRead(ctx context.Context, viewer Viewer, repo ghref.Repo) (bool, error) {
	if slices.Contains(viewer.RepoIDs, repo.ID) {
		return true, nil
	}
	can, err := a.github.Person(viewer.Token).CanRead(ctx, repo)
	if !can {
		return false, err
	}
	viewer.RepoIDs = append(viewer.RepoIDs, repo.ID)
	err = a.remember(ctx, viewer)
	return err == nil, err
}

// remember stores what GitHub said of the viewer, or returns [ghapp.ErrSignedOut] if another tab
// ended the session meanwhile. The session manager's Put would store it anew, and send its cookie again.
func (a *Authenticator) remember(ctx context.Context, viewer Viewer) error {
	data, err := a.sessions.Codec.Encode(a.sessions.Deadline(ctx), map[string]any{sessionKey: viewer})
	if err != nil {
		return err
	}
	found, err := a.secrets.update(ctx, a.sessions.Token(ctx), data)
	if err == nil && !found {
		return ghapp.ErrSignedOut
	}
	return err
}
