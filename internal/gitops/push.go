package gitops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
)

// Push moves ref, a full name, from old to the commit; with old empty it creates the ref. A ref that is
// already at the commit counts as success, so a push whose answer was lost can be repeated.
// The errors to act on are ErrRefMoved, ErrNoVerdict, ErrCheckTimedOut and *RefusedError.
func (r Remote) Push(ctx context.Context, c *Commit, ref, old string) error {
	command, err := newCommand(ref, old, plumbing.NewHash(c.SHA))
	if err != nil {
		return err
	}
	var pack bytes.Buffer
	const noDeltas = 0
	if _, err := packfile.NewEncoder(&pack, c.made, false).Encode(slices.Collect(maps.Keys(c.made.Objects)), noDeltas); err != nil {
		return err
	}
	return r.update(ctx, command, io.NopCloser(&pack))
}

// Delete removes ref if it is at old. A ref that is already gone counts as success. The errors are those of Push.
func (r Remote) Delete(ctx context.Context, ref, old string) error {
	command, err := newCommand(ref, old, plumbing.ZeroHash)
	if err != nil {
		return err
	}
	// Git skips its compare-and-swap when it does not know the old commit, so check the ref first.
	if pending, err := r.pending(ctx, command); !pending {
		return err
	}
	return r.update(ctx, command, nil)
}

func newCommand(ref, old string, target plumbing.Hash) (*packp.Command, error) {
	if !strings.HasPrefix(ref, "refs/") || strings.ContainsFunc(ref, func(r rune) bool { return r <= ' ' }) {
		return nil, fmt.Errorf("%q is not the full name of a ref", ref)
	}
	if old != "" && !plumbing.IsHash(old) {
		return nil, fmt.Errorf("%q is not the full ID of a commit", old)
	}
	return &packp.Command{Name: plumbing.ReferenceName(ref), Old: plumbing.NewHash(old), New: target}, nil
}

func (r Remote) update(ctx context.Context, command *packp.Command, pack io.ReadCloser) error {
	err := r.send(ctx, command, pack)
	// Servers report a lost race in many ways, so read the ref again to find out.
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		if pending, err := r.pending(ctx, command); !pending {
			return err
		}
		if SaysCheckTimedOut(refused.Reason) {
			return ErrCheckTimedOut
		}
	}
	return err
}

// ErrCheckTimedOut means that the ref did not move, and that the same push may succeed later.
var ErrCheckTimedOut = errors.New("GitHub timed out checking whether the push changes a workflow, so the App may need the Workflows permission")

// SaysCheckTimedOut recognizes GitHub's words for [ErrCheckTimedOut].
func SaysCheckTimedOut(reason string) bool {
	return strings.Contains(reason, "Unable to determine if workflow can be created or updated due to timeout")
}

// pending reports whether the ref is still at the command's start. If it is at the end, there is no error.
func (r Remote) pending(ctx context.Context, command *packp.Command) (bool, error) {
	session, err := r.uploadPack()
	if err != nil {
		return false, err
	}
	refs, err := session.AdvertisedReferencesContext(ctx)
	if err != nil {
		return false, fmt.Errorf("reading %s: %w", command.Name, cause(err))
	}
	switch refs.References[command.Name.String()] {
	case command.New:
		return false, nil
	case command.Old:
		return true, nil
	}
	return false, fmt.Errorf("%w: %s", ErrRefMoved, command.Name)
}

func (r Remote) send(ctx context.Context, command *packp.Command, pack io.ReadCloser) error {
	// go-git leaves the answer's body open; cancelling frees its connection.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	endpoint, err := transport.NewEndpoint(r.URL)
	if err != nil {
		return err
	}
	session, err := githttp.NewClient(r.Client).NewReceivePackSession(endpoint, nil)
	if err != nil {
		return err
	}
	var messages bytes.Buffer
	request := packp.NewReferenceUpdateRequest()
	request.Commands, request.Packfile, request.Progress = []*packp.Command{command}, pack, &messages
	require(request.Capabilities, capability.ReportStatus, capability.Sideband64k, capability.Quiet)
	report, err := session.ReceivePack(ctx, request)
	switch {
	case report != nil && err != nil:
		return refusal(messages.String(), report)
	case errors.Is(err, transport.ErrAuthorizationFailed):
		return &RefusedError{strings.TrimSpace(strings.TrimPrefix(err.Error(), transport.ErrAuthorizationFailed.Error()+":"))}
	case isOfHTTP(cause(err)):
		return fmt.Errorf("pushing %s: %w", command.Name, cause(err))
	case err != nil:
		return fmt.Errorf("pushing %s: %w: %w", command.Name, ErrNoVerdict, cause(err))
	case report == nil || len(report.CommandStatuses) == 0:
		return fmt.Errorf("pushing %s: %w", command.Name, ErrNoVerdict)
	}
	return nil
}

// isOfHTTP tells a failed request from a reply that cannot be read.
func isOfHTTP(err error) bool {
	_, answered := errors.AsType[*githttp.Err](err)
	_, unanswered := errors.AsType[*url.Error](err)
	return answered || unanswered || errors.Is(err, transport.ErrAuthenticationRequired) || errors.Is(err, transport.ErrRepositoryNotFound)
}

// refusal joins what the server's hooks printed and its verdict on the ref.
func refusal(messages string, report *packp.ReportStatus) *RefusedError {
	var lines []string
	for line := range strings.Lines(messages) {
		// A progress meter rewrites its line after each carriage return.
		if line = strings.TrimSpace(line); line != "" && !strings.Contains(line, "\r") {
			lines = append(lines, strings.TrimPrefix(line, "error: "))
		}
	}
	for _, status := range report.CommandStatuses {
		lines = append(lines, status.Status)
	}
	return &RefusedError{strings.Join(lines, "\n")}
}
