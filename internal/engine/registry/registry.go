// Package registry holds the engine's Workbenches: those bundled with the program, and those pushed. It also keeps
// the unlisted ones that runs need: a repository's own, and those sent with a request.
//
// A stored version is valid and never changes. Bundled versions are stored too,
// so that a run still finds its own after an upgrade.
package registry

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"wbbot/internal/store"
	"wbbot/internal/workbenches/manifest"
)

//go:embed migrations
var migrations embed.FS

// Errors that callers act on.
var (
	ErrNotFound = errors.New("no such Workbench")
	ErrInvalid  = errors.New("the Workbench is not valid")
	ErrConflict = errors.New("the Workbench cannot be stored")
)

// Registry is the Workbenches of one organization, beside the bundled ones.
type Registry struct {
	db      *store.DB
	org     string
	bundled map[string]Version   // the latest, by reference
	earlier map[string][]Version // the bundled versions before those
}

// Open loads the bundled Workbenches from the folders ORG/NAME, and their earlier versions from
// earlier/ORG/NAME/VERSION. Pushed ones go to org.
func Open(ctx context.Context, db *store.DB, org string, bundled fs.FS) (*Registry, error) {
	if !manifest.IsSlug(org) {
		return nil, fmt.Errorf("the organization %q must be lower-case words joined by dashes", org)
	}
	if err := db.Migrate(ctx, "engine_registry", migrations); err != nil {
		return nil, err
	}
	r := &Registry{db: db, org: org, bundled: map[string]Version{}, earlier: map[string][]Version{}}
	return r, r.bundleAll(ctx, bundled)
}

func (r *Registry) insert(ctx context.Context, v Version, ordinal sql.NullInt64, pkg manifest.Package) (inserted bool, err error) {
	encoded, err := json.Marshal(pkg)
	if err != nil {
		return false, err
	}
	err = r.db.Tx(ctx, func(tx *sql.Tx) (err error) {
		inserted, err = store.Changed(ctx, tx, `
			INSERT INTO engine_versions (id, reference, ordinal, version, package) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT DO NOTHING`, v.ID, v.Reference(), ordinal, store.JSON(&v), encoded)
		return err
	})
	return inserted, err
}

// pushed returns the pushed versions of a name, oldest first.
func (r *Registry) pushed(ctx context.Context, org, slug string) ([]Version, error) {
	if !manifest.IsSlug(org) || !manifest.IsSlug(slug) {
		return nil, nil
	}
	return store.All(ctx, r.db, store.Document[Version],
		`SELECT version FROM engine_versions WHERE reference = $1 AND ordinal IS NOT NULL ORDER BY ordinal`, org+"/"+slug)
}

// Resolve returns a version of org/slug by its number, or the latest if number is empty.
func (r *Registry) Resolve(ctx context.Context, org, slug, number string) (Version, error) {
	reference := org + "/" + slug
	versions, err := r.pushed(ctx, org, slug)
	if err != nil {
		return Version{}, err
	}
	if v, bundled := r.bundled[reference]; bundled {
		versions = append(slices.Clone(r.earlier[reference]), v)
	}
	for _, v := range slices.Backward(versions) {
		if number == "" || number == v.Number {
			return v, nil
		}
	}
	return Version{}, fmt.Errorf("%w: %s", ErrNotFound, strings.TrimSuffix(reference+"@"+number, "@"))
}

// Load returns the version with an ID, and its files. It may be an unlisted one, which is not for every caller.
func (r *Registry) Load(ctx context.Context, id string) (v Version, pkg manifest.Package, err error) {
	err = sql.ErrNoRows
	if uuid.Validate(id) == nil {
		err = r.db.QueryRowContext(ctx, `
			SELECT version, package FROM engine_versions WHERE id = $1
			UNION ALL SELECT version, package FROM engine_unlisted_versions WHERE id = $1`, id).Scan(store.JSON(&v), store.JSON(&pkg))
	}
	if errors.Is(err, sql.ErrNoRows) {
		err = fmt.Errorf("%w: version %s", ErrNotFound, id)
	}
	return v, pkg, err
}

// Search returns the latest version of each Workbench whose name or description has every word of query, the best first.
func (r *Registry) Search(ctx context.Context, query string) ([]Version, error) {
	pushed, err := store.All(ctx, r.db, store.Document[Version], `
		SELECT version FROM engine_versions v
		WHERE ordinal = (SELECT MAX(ordinal) FROM engine_versions WHERE reference = v.reference)`)
	if err != nil {
		return nil, err
	}
	pushed = slices.DeleteFunc(pushed, func(v Version) bool { return r.bundled[v.Reference()].Bundled })
	words := strings.Fields(strings.ToLower(query))
	found := slices.DeleteFunc(slices.AppendSeq(pushed, maps.Values(r.bundled)), func(v Version) bool { return v.relevance(words) == 0 })
	slices.SortFunc(found, func(a, b Version) int {
		return cmp.Or(cmp.Compare(b.relevance(words), a.relevance(words)), cmp.Compare(a.Reference(), b.Reference()))
	})
	return found, nil
}
