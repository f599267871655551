package ghapp

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net/url"
	"sync"

	"wbbot/config"
	"wbbot/internal/store"
)

// adoption is the exchange of a manifest's code. GitHub gives the App's key only once, so nothing may drop it.
type adoption struct {
	sync.Mutex // a reload of the page waits for the first request, whose code it repeats
	code       string
	unsaved    Identity // what code was traded for, until the database has it
}

// Adopt trades the code of the manifest flow for the new App's credentials, and saves them. It goes on if ctx ends.
func (a *App) Adopt(ctx context.Context, code string) (Identity, error) {
	ctx = context.WithoutCancel(ctx)
	a.adoption.Lock()
	defer a.adoption.Unlock()
	if _, err := a.Reload(ctx); !errors.Is(err, ErrNoApp) {
		return Identity{}, cmp.Or(err, ErrAppExists)
	}
	if a.adoption.unsaved.ID == 0 || a.adoption.code != code {
		made, _, err := a.client(a.wire).Apps.CompleteAppManifest(ctx, url.PathEscape(code))
		if err != nil {
			return Identity{}, errors.New(Message(err)) // the error holds the code, which is as good as the key
		}
		a.adoption.code, a.adoption.unsaved = code, Identity{
			ID: made.GetID(), Slug: made.GetSlug(), Owner: made.GetOwner().GetLogin(), OwnerID: made.GetOwner().GetID(), PageURL: made.GetHTMLURL(),
			PrivateKey: config.Secret(made.GetPEM()), WebhookSecret: config.Secret(made.GetWebhookSecret()),
			ClientID: made.GetClientID(), ClientSecret: config.Secret(made.GetClientSecret()),
		}
	}
	identity := a.adoption.unsaved
	err := a.db.Tx(ctx, func(tx *sql.Tx) error {
		first, err := store.Changed(ctx, tx, `INSERT INTO github_app (slot, doc) VALUES ('saved', $1) ON CONFLICT DO NOTHING`, store.JSON(&identity))
		if err == nil && !first {
			return ErrAppExists
		}
		return err
	})
	if err == nil {
		a.adoption.unsaved = Identity{}
	}
	return identity, err
}

// Forget deletes the credentials that [App.Adopt] saved. The App stays on GitHub.
func (a *App) Forget(ctx context.Context, tx *sql.Tx) error {
	if a.settings.AppID != 0 {
		return errors.New("the App comes from WBBOT_GITHUB_APP_ID, not from /setup: change or remove the App's settings instead")
	}
	_, err := tx.ExecContext(ctx, `DELETE FROM github_app WHERE slot = 'saved'`)
	return err
}
