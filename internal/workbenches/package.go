package workbenches

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"wbbot/internal/workbenches/manifest"
)

// PushRequest stores a package as the next version of a Workbench.
type PushRequest struct {
	OrganizationID string           `json:"organization_id"`
	Slug           string           `json:"slug"`
	Package        manifest.Package `json:"package"`
}

// Pushed is a version that was stored.
type Pushed struct {
	Workbench PushedWorkbench `json:"workbench"`
	Version   Version         `json:"version"`
}

// PushedWorkbench is the Workbench that a version was stored under.
type PushedWorkbench struct {
	RunWorkbench
	Visibility string `json:"visibility"`
}

// Push stores a package under slug in the key's organization. The digest comes back as bare hex.
// A version that is not higher than the latest fails with [IsConflict].
func (c *Client) Push(ctx context.Context, slug string, pkg manifest.Package) (Pushed, error) {
	profile, err := c.Profile(ctx)
	if err != nil {
		return Pushed{}, err
	}
	pushed, err := create[Pushed](ctx, c, "/v1/versions", PushRequest{profile.Organization.ID, slug, pkg})
	pushed.Version.Digest = strings.TrimPrefix(pushed.Version.Digest, "sha256:")
	return pushed, err
}

// ErrNoPackage means that the platform holds no files for a version, only where its source is.
var ErrNoPackage = errors.New("the platform has no package for this version")

// Package downloads the files of a version that [Client.Resolve] returned.
func (c *Client) Package(ctx context.Context, version Version) (manifest.Package, error) {
	if version.ArtifactURL == "" {
		return manifest.Package{}, ErrNoPackage
	}
	// Only the path is used: the origin is the API's, which a server behind a proxy may know by another name.
	_, route, found := strings.Cut(version.ArtifactURL, "/v1/")
	if !found {
		return manifest.Package{}, fmt.Errorf("the package's address %q is not on the platform's API", version.ArtifactURL)
	}
	return call(ctx, c, download("/v1/"+route), decode[manifest.Package])
}
