package workbenches

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
)

// Commits is what a run did with git, besides changing files. Only the embedded engine reports it.
type Commits struct {
	// Messages are those of the commits that the run made, oldest first. They are untrusted text.
	Messages []string `json:"messages,omitempty"`
	// Rewritten is set if the run's branch no longer holds the commit that it began at, as after a rebase or an amend.
	Rewritten bool `json:"rewritten,omitempty"`
	// Merged is the commit of another branch that the run merged, or rebased onto.
	Merged string `json:"merged,omitempty"`
}

// Limits on [Commits.Messages].
const (
	MaxCommitMessages     = 50
	MaxCommitMessageBytes = 8 << 10
)

// A run's patch holds all that a merge brought in, and so may be too large to keep. With [Commits.Merged], the archive
// also describes the same tree in two smaller parts. A part that would be empty is absent.
const (
	// MergeTakenPath lists the paths that the run left exactly as the merged commit has them, deletions included.
	// A NUL ends each.
	MergeTakenPath = ".workbench/merge/taken"
	// MergePatchPath is the patch from the run's commit, with those paths taken, to the run's result.
	MergePatchPath = ".workbench/merge/rest.diff"
)

// MergeParts holds the files at [MergeTakenPath] and [MergePatchPath].
type MergeParts struct{ Taken, Patch []byte }

// MergeParts reads them out of a run's archive, or fails with [ErrNoOutcome].
func (c *Client) MergeParts(ctx context.Context, id string) (MergeParts, error) {
	parts, err := call(ctx, c, download(runPath(id)+"/outcome"), FindMergeParts)
	if IsNotFound(err) {
		return parts, ErrNoOutcome
	}
	return parts, err
}

// FindMergeParts reads them out of an archive.
func FindMergeParts(body io.Reader) (parts MergeParts, err error) {
	archive, err := openArchive(body)
	for err == nil && (parts.Taken == nil || parts.Patch == nil) {
		var entry *tar.Header
		switch entry, err = archive.Next(); {
		case errors.Is(err, io.EOF):
			return parts, nil
		case err != nil:
		case entry.Name == MergeTakenPath:
			parts.Taken, err = io.ReadAll(archive)
		case entry.Name == MergePatchPath:
			parts.Patch, err = readPatch(archive)
		}
	}
	if err != nil {
		return parts, fmt.Errorf("read the merge in the outcome's archive: %w", err)
	}
	return parts, nil
}

// WarningLeftOut is the embedded engine's warning that names a change which is not in the patch, and says why.
const WarningLeftOut = "change_left_out"
