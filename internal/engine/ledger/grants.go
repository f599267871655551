package ledger

import (
	"context"
	"database/sql"
	"strings"

	"wbbot/internal/store"
)

// Grant lets later runs of a repository reach a host unasked.
func (l *Ledger) Grant(ctx context.Context, repository, host string) error {
	return l.db.Tx(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO engine_grants (repository, host) VALUES ($1, $2) ON CONFLICT DO NOTHING`, strings.ToLower(repository), host)
		return err
	})
}

// Granted reports whether [Ledger.Grant] was called for a repository and host.
func (l *Ledger) Granted(ctx context.Context, repository, host string) (bool, error) {
	return store.Column[bool](l.db.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM engine_grants WHERE repository = $1 AND host = $2)`, strings.ToLower(repository), host))
}
