package workbenches

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
)

// Limits and layout of an outcome.
const (
	MaxOutcomeBytes        = 50 << 20
	MaxPatchBytes          = 10 << 20
	SummaryPath            = ".workbench/outcome.json"
	WarningChangesTooLarge = "changes_too_large"
)

// Why a run has no patch.
var (
	ErrNoChanges       = errors.New("the run changed nothing")
	ErrChangesTooLarge = errors.New("the run's patch is over 10 MB and was not kept")
	ErrNoOutcome       = errors.New("the platform kept no outcome for the run")
)

// FileList is the files that a run returned.
type FileList struct {
	Files      []OutcomeFile `json:"files"`
	ArchiveURL string        `json:"archive_url"`
}

// OutcomeFile is a file that a run returned.
type OutcomeFile struct {
	Path        string `json:"path"`
	Name        string `json:"name"`
	MediaType   string `json:"media_type"`
	Size        int64  `json:"size"`
	Description string `json:"description"`
	URL         string `json:"url"`
}

// Summary describes an outcome, inside its archive.
type Summary struct {
	Summary    string      `json:"summary"`
	Changesets []Changeset `json:"changesets"`
	Artifacts  []Artifact  `json:"artifacts"`
	Links      []Link      `json:"links"`
	Warnings   []Warning   `json:"warnings"`
	Commits    Commits     `json:"commits,omitzero"`

	Verification *Verification `json:"verification,omitempty"`
}

// AddLink adds a link, and gives it an ID.
func (s *Summary) AddLink(label, uri, kind string) {
	s.Links = append(s.Links, Link{ID: fmt.Sprintf("link_%d", len(s.Links)+1), Label: label, URI: uri, Kind: kind})
}

// Changeset lists the files that a run changed in one workspace.
type Changeset struct {
	ID        string `json:"id"`
	Workspace struct {
		Kind string `json:"kind"`
	} `json:"workspace"`
	Stats   ChangeStats `json:"stats"`
	Entries []Change    `json:"entries"`
}

// ChangeStats counts files, not lines.
type ChangeStats struct {
	Additions     int `json:"additions"`
	Modifications int `json:"modifications"`
	Deletions     int `json:"deletions"`
	BinaryFiles   int `json:"binary_files"`
}

// Change is one changed file.
type Change struct {
	Path      string `json:"path"`
	Operation string `json:"operation"`
}

// The operations of a [Change].
const (
	OperationAdd    = "add"
	OperationModify = "modify"
	OperationDelete = "delete"
)

// Artifact is a returned file, as the summary lists it.
type Artifact struct {
	Name        string `json:"name"`
	Path        string `json:"path"`
	Description string `json:"description"`
	MediaType   string `json:"media_type"`
	SizeBytes   int64  `json:"size_bytes"`
}

// Link is an address that the agent reported. Nobody has verified it.
type Link struct {
	ID    string `json:"id"`
	Label string `json:"label"`
	URI   string `json:"uri"`
	Kind  string `json:"kind,omitempty"` // pull_request, preview or external
}

// LinkPullRequest is the kind of a [Link] to a pull request.
const LinkPullRequest = "pull_request"

// Warning says what an outcome lacks.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// OutcomeFiles lists the files that a run returned, or fails with [ErrNoOutcome].
func (c *Client) OutcomeFiles(ctx context.Context, id string) ([]OutcomeFile, error) {
	list, err := get[FileList](ctx, c, runPath(id)+"/outcome/files")
	if IsNotFound(err) {
		return nil, ErrNoOutcome
	}
	return list.Files, err
}

// OutcomeSummary reads the summary out of a run's archive, or fails with [ErrNoOutcome].
func (c *Client) OutcomeSummary(ctx context.Context, id string) (Summary, error) {
	summary, err := call(ctx, c, download(runPath(id)+"/outcome"), FindSummary)
	if IsNotFound(err) {
		return Summary{}, ErrNoOutcome
	}
	return summary, err
}

// FindSummary reads the summary out of an archive.
func FindSummary(body io.Reader) (Summary, error) {
	archive, err := openArchive(body)
	for err == nil {
		var entry *tar.Header
		if entry, err = archive.Next(); err == nil && path.Clean(entry.Name) == SummaryPath {
			return decode[Summary](archive)
		}
	}
	return Summary{}, fmt.Errorf("find %s in the outcome's archive: %w", SummaryPath, err)
}

func openArchive(body io.Reader) (archive *tar.Reader, err error) {
	buffered := bufio.NewReader(body)
	body = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		body, err = gzip.NewReader(buffered)
	}
	// The archive also holds the patch, the changed files and its own headers.
	return tar.NewReader(io.LimitReader(body, 4*MaxOutcomeBytes)), err
}

// Changes returns a run's whole patch. Without one it fails with [ErrNoChanges],
// [ErrChangesTooLarge] or, when there is no telling, [ErrNoOutcome].
func (c *Client) Changes(ctx context.Context, id string) ([]byte, error) {
	patch, err := call(ctx, c, download(runPath(id)+"/changes"), readPatch)
	if len(patch) > 0 || (err != nil && !IsNotFound(err)) {
		return patch, err
	}
	summary, err := c.OutcomeSummary(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case slices.ContainsFunc(summary.Warnings, func(w Warning) bool { return w.Code == WarningChangesTooLarge }):
		return nil, ErrChangesTooLarge
	case slices.ContainsFunc(summary.Warnings, func(w Warning) bool { return w.Code == WarningChangesUnavailable }),
		slices.ContainsFunc(summary.Changesets, func(c Changeset) bool { return len(c.Entries) > 0 }):
		return nil, ErrNoOutcome
	default:
		return nil, ErrNoChanges
	}
}

// WarningChangesUnavailable is the embedded engine's warning that git could not take the patch.
const WarningChangesUnavailable = "changes_unavailable"

func readPatch(body io.Reader) ([]byte, error) {
	patch, err := io.ReadAll(io.LimitReader(body, MaxPatchBytes+1))
	if err != nil {
		return nil, fmt.Errorf("read the run's patch: %w", err)
	}
	if len(patch) > MaxPatchBytes {
		return nil, ErrChangesTooLarge
	}
	return patch, nil
}
