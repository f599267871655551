package signin

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"embed"
	"encoding/hex"
	"errors"
	"time"

	"wbbot/internal/store"
)

//go:embed migrations
var migrations embed.FS

// secrets stores sessions and tokens in the database, where every replica finds them. It is an scs.Store.
type secrets struct{ db *store.DB }

func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func (s secrets) Find(secret string) (data []byte, found bool, err error) {
	err = s.db.QueryRowContext(context.Background(), `SELECT data FROM web_sessions WHERE digest = $1 AND expires_at > $2`,
		digest(secret), time.Now().UnixMilli()).Scan(&data)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, false, nil
	}
	return data, err == nil, err
}

// Commit is for a new secret only. A session that may have ended is changed with update.
func (s secrets) Commit(secret string, data []byte, expiry time.Time) error {
	return s.db.Tx(context.Background(), func(tx *sql.Tx) error {
		if _, err := tx.Exec(`DELETE FROM web_sessions WHERE expires_at < $1`, time.Now().UnixMilli()); err != nil {
			return err
		}
		_, err := tx.Exec(`INSERT INTO web_sessions (digest, data, expires_at) VALUES ($1, $2, $3)`, digest(secret), data, expiry.UnixMilli())
		return err
	})
}

func (s secrets) update(ctx context.Context, secret string, data []byte) (found bool, err error) {
	err = s.db.Tx(ctx, func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, `UPDATE web_sessions SET data = $2 WHERE digest = $1`, digest(secret), data)
		if err != nil {
			return err
		}
		changed, err := result.RowsAffected()
		found = changed > 0
		return err
	})
	return found, err
}

func (s secrets) Delete(secret string) error {
	return s.db.Tx(context.Background(), func(tx *sql.Tx) error {
		_, err := tx.Exec(`DELETE FROM web_sessions WHERE digest = $1`, digest(secret))
		return err
	})
}
