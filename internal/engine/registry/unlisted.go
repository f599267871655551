package registry

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"wbbot/internal/store"
	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/manifest"
)

// sentOrg stands for the organization in the name of a package that was sent with a run. No real one can have it.
const sentOrg = "(folder)"

// Keep stores a package that was sent with a request for a run.
func (r *Registry) Keep(ctx context.Context, pkg manifest.Package) (Version, error) {
	m, err := manifest.LoadNew(pkg)
	if err != nil {
		return Version{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	v := describe(sentOrg, cmp.Or(fmt.Sprintf("%.*s", maxSlugLength, workbenches.Slug(m.Name)), "workbench"), m, pkg)
	v.Sent = true
	return v, r.insertUnlisted(ctx, v, pkg)
}

func (r *Registry) insertUnlisted(ctx context.Context, v Version, pkg manifest.Package) error {
	encoded, err := json.Marshal(pkg)
	if err != nil {
		return err
	}
	return r.db.Tx(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO engine_unlisted_versions (id, used_at, version, package) VALUES ($1, $2, $3, $4)
			ON CONFLICT (id) DO UPDATE SET used_at = $2`, v.ID, store.Time(new(time.Now())), store.JSON(&v), encoded)
		return err
	})
}

// Use returns an unlisted version, if it is still stored, and keeps it from being pruned for as long as a new run.
func (r *Registry) Use(ctx context.Context, id string) (v Version, stored bool, err error) {
	err = r.db.Tx(ctx, func(tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, `UPDATE engine_unlisted_versions SET used_at = $2 WHERE id = $1 RETURNING version`,
			id, store.Time(new(time.Now()))).Scan(store.JSON(&v))
	})
	if errors.Is(err, sql.ErrNoRows) {
		return v, false, nil
	}
	return v, err == nil, err
}

// Prune deletes the unlisted versions that were last used before a time.
func (r *Registry) Prune(ctx context.Context, before time.Time) error {
	return r.db.Tx(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM engine_unlisted_versions WHERE used_at < $1`, store.Time(&before))
		return err
	})
}
