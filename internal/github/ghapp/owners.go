package ghapp

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"wbbot/internal/store"
)

// Account is a person or an organization. A rename changes its Login and keeps its ID. An enterprise has no Login.
type Account struct {
	ID    int64
	Login string
}

// Serves reports whether an account's repositories may use this server. With no owners named, only the App's own may.
//
// A name stands for the account that had it when it was first seen. So an account is still served after a rename,
// and a stranger who then takes its old name is not.
func (a *App) Serves(ctx context.Context, account Account) (bool, error) {
	if account.Login == "" { // an enterprise has no repositories, and its ID may equal another account's
		return false, nil
	}
	if len(a.owners) == 0 {
		identity, err := a.identified(ctx)
		if identity.OwnerID == 0 { // stored by an earlier release
			return strings.EqualFold(identity.Owner, account.Login), err
		}
		return identity.Owner != "" && identity.OwnerID == account.ID, err
	}
	name, err := a.ListedAs(ctx, account)
	return name != "", err
}

// owner is a name from WBBOT_OWNERS, and the account that it stands for.
type owner struct {
	name      string
	accountID int64
}

func (a *App) knownOwners(ctx context.Context) ([]owner, error) {
	known, err := store.All(ctx, a.db, func(row store.Row) (o owner, err error) {
		err = row.Scan(&o.name, &o.accountID)
		return o, err
	}, `SELECT name, account_id FROM github_owners ORDER BY name`)
	if err != nil {
		return nil, fmt.Errorf("read the served accounts: %w", err)
	}
	return known, nil
}

func (a *App) isListed(name string) bool {
	return slices.ContainsFunc(a.owners, func(listed string) bool { return strings.EqualFold(listed, name) })
}

// ListedAs returns, in lower case, the name in WBBOT_OWNERS that stands for an account, or "".
func (a *App) ListedAs(ctx context.Context, account Account) (string, error) {
	known, err := a.knownOwners(ctx)
	if err != nil {
		return "", err
	}
	login := strings.ToLower(account.Login)
	if a.isListed(login) && !slices.ContainsFunc(known, func(o owner) bool { return o.name == login }) {
		return login, a.db.Tx(ctx, func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, `INSERT INTO github_owners (name, account_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, login, account.ID)
			return err
		})
	}
	var listedAs string
	for _, o := range known {
		if o.accountID == account.ID && a.isListed(o.name) && listedAs != login {
			listedAs = o.name
		}
	}
	return listedAs, nil
}

// ReleaseNames lets a name in WBBOT_OWNERS stand for another account from now on. It does so once the present
// account has none of the installations, or is listed under its new name.
func (a *App) ReleaseNames(ctx context.Context, installations []Installation) error {
	known, err := a.knownOwners(ctx)
	for _, o := range known {
		needed := slices.ContainsFunc(installations, func(in Installation) bool {
			return in.Account.ID == o.accountID && (strings.EqualFold(in.Account.Login, o.name) || !a.isListed(in.Account.Login))
		})
		if !needed && err == nil {
			err = a.db.Tx(ctx, func(tx *sql.Tx) error {
				_, err := tx.ExecContext(ctx, `DELETE FROM github_owners WHERE name = $1`, o.name)
				return err
			})
		}
	}
	return err
}
