package registry

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"

	"wbbot/internal/workbenches/manifest"
)

const maxSlugLength = 64

// Push stores a package as the next version of slug. The same content again gives the same version.
func (r *Registry) Push(ctx context.Context, slug string, pkg manifest.Package) (Version, error) {
	if !manifest.IsSlug(slug) || len(slug) > maxSlugLength {
		return Version{}, fmt.Errorf("%w: slug must be lower-case words joined by dashes, up to %d characters", ErrInvalid, maxSlugLength)
	}
	m, err := manifest.Load(pkg)
	if err != nil {
		return Version{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	v := describe(r.org, slug, m, pkg)
	if r.bundled[v.Reference()].Bundled {
		return Version{}, fmt.Errorf("%w: %s is bundled with wbbot; choose another name", ErrConflict, v.Reference())
	}
	earlier, err := r.pushed(ctx, r.org, slug)
	if err != nil {
		return Version{}, err
	}
	if slices.ContainsFunc(earlier, func(e Version) bool { return e.ID == v.ID }) {
		return v, nil
	}
	if _, err := manifest.LoadNew(pkg); err != nil {
		return Version{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if len(earlier) > 0 {
		if latest := earlier[len(earlier)-1].Number; !semver.MustParse(v.Number).GreaterThan(semver.MustParse(latest)) {
			return Version{}, fmt.Errorf("%w: versions never change, so the manifest's version must be higher than %s", ErrConflict, latest)
		}
	}
	inserted, err := r.insert(ctx, v, sql.NullInt64{Int64: int64(len(earlier)), Valid: true}, pkg)
	if err == nil && !inserted {
		return Version{}, fmt.Errorf("%w: another version of %s was stored at the same time; push again", ErrConflict, v.Reference())
	}
	return v, err
}
