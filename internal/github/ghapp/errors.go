package ghapp

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/bradleyfalzon/ghinstallation/v2"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/google/go-github/v62/github"

	"wbbot/internal/gitops"
)

var (
	// ErrNotInstalled means that the App was removed or suspended there.
	ErrNotInstalled = errors.New("the App is not installed there")
	// ErrAddressRefused lasts until someone changes the list, or the server's address. Work waits for that.
	ErrAddressRefused = errors.New("the account's IP allow list on GitHub does not include this server's address")
)

// tokenError explains why an installation got no token. Only GitHub's word that the installation is gone or suspended
// counts as [ErrNotInstalled], since that ends its runs and schedules.
func tokenError(err error) error {
	refusal, ok := errors.AsType[*ghinstallation.HTTPError](err)
	if !ok || refusal.Response == nil {
		return err
	}
	defer refusal.Response.Body.Close()
	status, said := refusal.Response.StatusCode, Message(cmp.Or(github.CheckResponse(refusal.Response), err))
	if status == http.StatusNotFound || status == http.StatusForbidden && strings.Contains(said, "suspended") {
		return fmt.Errorf("installation %d: %w", refusal.InstallationID, ErrNotInstalled)
	}
	return fmt.Errorf("installation %d got no token: %s", refusal.InstallationID, said)
}

func statusOf(err error) int {
	if reply, ok := errors.AsType[*github.ErrorResponse](err); ok && reply.Response != nil {
		return reply.Response.StatusCode
	}
	return 0
}

// IsGone reports whether GitHub says that there is no such thing.
func IsGone(err error) bool {
	return statusOf(err) == http.StatusNotFound || statusOf(err) == http.StatusGone
}

// IsInvalid reports a 422: GitHub will not take the content.
func IsInvalid(err error) bool { return statusOf(err) == http.StatusUnprocessableEntity }

// IsEmpty reports whether a call failed because the repository has no commit yet.
func IsEmpty(err error) bool {
	return statusOf(err) == http.StatusConflict && strings.Contains(Message(err), "is empty")
}

// IsRefusal reports whether GitHub understood and said no, so that trying again will not help.
func IsRefusal(err error) bool {
	_, isQuery := errors.AsType[*queryError](err)
	status := statusOf(err)
	return isQuery || errors.Is(err, ErrNotInstalled) ||
		status >= 400 && status < 500 && status != http.StatusUnauthorized && status != http.StatusRequestTimeout && !checkTimedOut(err)
}

// checkTimedOut reports whether GitHub gave up looking for changed workflows, in a push or in a ref's update by REST.
func checkTimedOut(err error) bool {
	return errors.Is(err, gitops.ErrCheckTimedOut) || statusOf(err) != 0 && gitops.SaysCheckTimedOut(Message(err))
}

// IsTemporary reports whether the same call may succeed later. A [*LimitError], which says when, is not included.
func IsTemporary(err error) bool {
	return IsUnclear(err) || checkTimedOut(err) || errors.Is(err, ErrAddressRefused)
}

// Message is what went wrong, without the request's address.
func Message(err error) string {
	if errors.Is(err, ErrAddressRefused) {
		return ErrAddressRefused.Error()
	}
	if reply, ok := errors.AsType[*github.ErrorResponse](err); ok {
		parts := []string{cmp.Or(reply.Message, http.StatusText(statusOf(err)))}
		for _, detail := range reply.Errors {
			parts = append(parts, cmp.Or(detail.Message, detail.Field+" "+detail.Code))
		}
		return strings.Join(parts, ": ")
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err.Error()
	}
	return err.Error()
}

// IsUnclear reports whether GitHub failed or fell silent, so that it may have done what was asked.
func IsUnclear(err error) bool {
	if _, limited := errors.AsType[*LimitError](err); limited || errors.Is(err, ErrAddressRefused) {
		return false
	}
	status := statusOf(err)
	if reply, ofGit := errors.AsType[*githttp.Err](err); ofGit {
		status = reply.StatusCode()
	}
	if status != 0 || IsRefusal(err) {
		return status >= http.StatusInternalServerError
	}
	_, unanswered := errors.AsType[*url.Error](err)
	return unanswered || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, gitops.ErrNoVerdict)
}
