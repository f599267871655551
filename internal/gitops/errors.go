package gitops

import (
	"errors"
	"fmt"
	"strings"
)

var (
	// ErrAlreadyApplied means that a commit would be empty, or repeat changes that its parent holds.
	ErrAlreadyApplied = errors.New("the changes are already applied")
	// ErrUnknownCommit means that no ref of the repository leads to the commit.
	ErrUnknownCommit = errors.New("the repository has no such commit")
	// ErrRefMoved means that a ref is not where the caller expected it.
	ErrRefMoved = errors.New("the ref has moved")
	// ErrNoVerdict means that the reply to a push cannot be read, so its ref may or may not have moved.
	ErrNoVerdict = errors.New("the server did not say how it went")
)

// InvalidPatchError means that the patch itself is malformed or unsafe, whatever it is applied to.
type InvalidPatchError struct {
	Path   string // empty if no one file is to blame
	Reason string
}

func (e *InvalidPatchError) Error() string {
	if e.Path == "" {
		return "invalid patch: " + e.Reason
	}
	return fmt.Sprintf("invalid patch: %q: %s", e.Path, e.Reason)
}

// Conflict is one file that does not fit the parent.
type Conflict struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	// Redacted is set when the hunk looks for a line in which a secret was blanked out.
	Redacted bool `json:"redacted,omitempty"`
}

// ConflictError names every file of a patch that does not fit the parent.
type ConflictError struct{ Files []Conflict }

func (e *ConflictError) Error() string {
	files := make([]string, len(e.Files))
	for i, f := range e.Files {
		files[i] = fmt.Sprintf("%q: %s", f.Path, f.Reason)
	}
	return "the patch does not apply: " + strings.Join(files, "; ")
}

// collect adds the files of a *ConflictError, and passes on any other error.
func (e *ConflictError) collect(err error) error {
	if one, is := errors.AsType[*ConflictError](err); is {
		e.Files = append(e.Files, one.Files...)
		return nil
	}
	return err
}

func (e *ConflictError) orNil() error {
	if len(e.Files) == 0 {
		return nil
	}
	return e
}

func isConflict(err error) bool {
	_, is := errors.AsType[*ConflictError](err)
	return is
}

func conflict(path, reason string) *ConflictError {
	return &ConflictError{[]Conflict{{Path: path, Reason: reason}}}
}

// LFSError names files that belong in Git LFS, to which this package uploads nothing.
type LFSError struct{ Paths []string }

func (e *LFSError) Error() string {
	return fmt.Sprintf("the repository keeps these files in Git LFS: %q", e.Paths)
}

// RefusedError is a push that the server declined although the ref had not moved.
type RefusedError struct {
	Reason string // in the server's words, on one line or several
}

func (e *RefusedError) Error() string { return "the push was refused: " + e.Reason }
