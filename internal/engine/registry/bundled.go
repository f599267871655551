package registry

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"wbbot/internal/workbenches/manifest"
)

const earlierFolder = "earlier/"

func (r *Registry) bundleAll(ctx context.Context, bundled fs.FS) error {
	// Glob fails only on a malformed pattern.
	latest, _ := fs.Glob(bundled, "*/*/"+manifest.File)
	earlier, _ := fs.Glob(bundled, earlierFolder+"*/*/*/"+manifest.File)
	for _, file := range append(latest, earlier...) {
		folder := path.Dir(file)
		name, isEarlier := strings.CutPrefix(folder, earlierFolder)
		parts := strings.Split(name, "/")
		v, err := r.bundle(ctx, bundled, folder, parts[0], parts[1])
		switch {
		case err != nil:
			return fmt.Errorf("the bundled Workbench %s: %w", folder, err)
		case isEarlier:
			r.earlier[v.Reference()] = append(r.earlier[v.Reference()], v)
		default:
			r.bundled[v.Reference()] = v
		}
	}
	return nil
}

func (r *Registry) bundle(ctx context.Context, bundled fs.FS, folder, org, slug string) (Version, error) {
	files, err := fs.Sub(bundled, folder)
	if err != nil {
		return Version{}, err
	}
	pkg, err := manifest.ReadPackage(files)
	if err != nil {
		return Version{}, err
	}
	m, err := manifest.Load(pkg)
	if err != nil {
		return Version{}, err
	}
	v := describe(org, slug, m, pkg)
	v.Bundled = true
	_, err = r.insert(ctx, v, sql.NullInt64{}, pkg)
	return v, err
}
