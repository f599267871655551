package workbenches

import (
	"context"
	"errors"
	"slices"
	"strings"

	"wbbot/internal/workbenches/manifest"
)

// Profile says whom a key belongs to.
type Profile struct {
	Organization Organization `json:"organization"`
	Scopes       []string     `json:"scopes"`
}

// Organization owns keys, Workbenches and runs.
type Organization struct {
	ID       string `json:"id"`
	Slug     string `json:"slug"`
	Name     string `json:"name"`
	Personal bool   `json:"personal"`
}

// Profile returns the organization and scopes of the client's key.
func (c *Client) Profile(ctx context.Context) (Profile, error) {
	return get[Profile](ctx, c, "/v1/profile")
}

// SearchRequest is the body of a search. An empty query browses.
type SearchRequest struct {
	Query string `json:"query,omitempty"`
}

// SearchReply is what a search found.
type SearchReply struct {
	Workbenches []Listing `json:"workbenches"`
}

// Listing is a Workbench as a search shows it.
type Listing struct {
	Slug            string    `json:"slug"` // the bare name
	Name            string    `json:"name"`
	Summary         string    `json:"summary"`
	Visibility      string    `json:"visibility"`
	Runner          string    `json:"runner"`
	Runtime         string    `json:"runtime"`
	Model           string    `json:"model"`
	SourceReference string    `json:"source_reference"`
	Publisher       Publisher `json:"publisher"`
	LatestVersion   Version   `json:"latest_version"`

	// Extras, which the hosted service may lack.
	WorkbenchID string   `json:"workbench_id,omitempty"`
	Sandboxed   *bool    `json:"sandboxed,omitempty"`
	Runtimes    []string `json:"runtimes,omitempty"`
	CannotRun   string   `json:"cannot_run,omitempty"` // why the engine would refuse a run of it now
}

// IsSandboxed reports whether the Workbench runs in a sandbox. Where the platform
// does not say, that is so for every runtime but the local one.
func (l Listing) IsSandboxed() bool {
	if l.Sandboxed != nil {
		return *l.Sandboxed
	}
	return slices.ContainsFunc(append([]string{l.Runtime}, l.Runtimes...), func(runtime string) bool {
		return runtime != "" && runtime != manifest.RuntimeLocal
	})
}

// Reference returns the name to run the Workbench by, org/name.
func (l Listing) Reference() string { return l.Publisher.Slug + "/" + l.Slug }

// Publisher is the organization behind a [Listing].
type Publisher struct {
	Slug     string `json:"slug"`
	Name     string `json:"name"`
	Verified bool   `json:"verified"`
}

// Version is one immutable release of a Workbench. Replies fill in only the fields that they need.
type Version struct {
	ID           string `json:"id,omitempty"`
	Version      string `json:"version"`
	Digest       string `json:"digest,omitempty"`
	SourceCommit string `json:"source_commit,omitempty"`
	ArtifactURL  string `json:"artifact_url,omitempty"`
}

// Search lists the Workbenches that match query, which may be empty.
func (c *Client) Search(ctx context.Context, query string) ([]Listing, error) {
	reply, err := post[SearchReply](ctx, c, "/v1/searches", SearchRequest{Query: query})
	return reply.Workbenches, err
}

// ResolveRequest names a Workbench and, optionally, one of its versions.
type ResolveRequest struct {
	Publisher string `json:"publisher"`
	Workbench string `json:"workbench"`
	Version   string `json:"version,omitempty"`
	// Repository is owner/name, for one of its own Workbenches, whose publisher is ".". Only the engine knows it.
	Repository string `json:"repository,omitempty"`
}

// Resolution is the version that a name stands for.
type Resolution struct {
	WorkbenchID string  `json:"workbench_id"`
	Visibility  string  `json:"visibility"`
	SourcePath  string  `json:"source_path"`
	Version     Version `json:"latest_version"`      // the version asked for, if one was
	Sandboxed   *bool   `json:"sandboxed,omitempty"` // an extra, which the hosted service may lack
	Runner      string  `json:"runner,omitempty"`    // another
	Runtime     string  `json:"runtime,omitempty"`   // another
}

// Resolve looks up publisher/name at version, or at its latest if version is empty.
func (c *Client) Resolve(ctx context.Context, publisher, name, version string) (Resolution, error) {
	return post[Resolution](ctx, c, "/v1/resolutions", ResolveRequest{Publisher: publisher, Workbench: name, Version: version})
}

// ErrOwnNeedsEngine is why the hosted platform cannot run ./NAME.
var ErrOwnNeedsEngine = errors.New("a repository's own Workbenches need wbbot's embedded engine, and the hosted platform runs only pushed ones")

// ResolveOwn looks up a repository's own Workbench, ./NAME, on the engine.
func (c *Client) ResolveOwn(ctx context.Context, repository, reference string) (Resolution, error) {
	publisher, name, _ := strings.Cut(reference, "/")
	return post[Resolution](ctx, c, "/v1/resolutions", ResolveRequest{Publisher: publisher, Workbench: name, Repository: repository})
}

// OwnList names a repository's own Workbenches, each as ./NAME.
type OwnList struct {
	Workbenches []string `json:"workbenches"`
}

// OwnWorkbenches lists the own Workbenches of owner/name, on the engine.
func (c *Client) OwnWorkbenches(ctx context.Context, repository string) ([]string, error) {
	list, err := get[OwnList](ctx, c, "/v1/repositories/"+repository+"/workbenches")
	return list.Workbenches, err
}
