package signin

import (
	"context"
	"crypto/rand"
	"database/sql"
	"time"
)

// Purpose is what a token may be used for.
type Purpose string

// The purposes.
const (
	OpenSetup   Purpose = "setup"
	FinishSetup Purpose = "setup-state"
)

// SetupLink returns a new address that creates the App. It lasts a week, or until there is an App.
func (a *Authenticator) SetupLink() (string, error) {
	token, err := a.IssueToken(OpenSetup, 7*24*time.Hour)
	return a.publicURL + "/setup?token=" + token, err
}

// Reset forgets the saved App. It ends every session, and every set-up link, which would otherwise work again.
func (a *Authenticator) Reset(ctx context.Context) error {
	return a.secrets.db.Tx(ctx, func(tx *sql.Tx) error {
		if err := a.github.Forget(ctx, tx); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM web_sessions`)
		return err
	})
}

// IssueToken returns a token that every replica accepts for a purpose, until it expires.
func (a *Authenticator) IssueToken(purpose Purpose, validFor time.Duration) (string, error) {
	token := rand.Text()
	return token, a.secrets.Commit(tokenKey(purpose, token), []byte(purpose), time.Now().Add(validFor))
}

// IsValidToken reports whether token was issued for the purpose and has not expired.
func (a *Authenticator) IsValidToken(purpose Purpose, token string) (bool, error) {
	_, found, err := a.secrets.Find(tokenKey(purpose, token))
	return found, err
}

// tokenKey contains a newline, which no cookie can, so a token cannot be used as a session ID.
func tokenKey(purpose Purpose, token string) string { return string(purpose) + "\n" + token }
