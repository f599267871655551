package hubtest

import (
	"bytes"
	"net/http"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
)

// The faults here have the wording of public reports. GitHub documents none of them.

// Throttled answers one write with the 422 by which GitHub can say "slow down".
func Throttled(path string) Fault {
	return Fault{Method: http.MethodPost, Path: path, Status: http.StatusUnprocessableEntity,
		Body: `{"message": "Validation Failed", "errors": [{"resource": "PullRequestReview", "code": "abuse", "field": "base"}]}`}
}

// GraphQLError answers one GraphQL request with an error, which has the status 200.
func GraphQLError(kind, message string) Fault {
	return Fault{Path: graphQLPath, Status: http.StatusOK, Body: `{"errors": [{"type": "` + kind + `", "message": "` + message + `"}]}`}
}

// AddressRefused answers as an organization's IP allow list does, until it is lifted.
func AddressRefused(path string) Fault {
	return Fault{Path: path, Times: Always, Status: http.StatusForbidden,
		Message: "Although you appear to have the correct authorization credentials, the `acme` organization has an IP allow list enabled, " +
			"and your IP address is not permitted to access this resource."}
}

// WorkflowCheckTimeout declines one push, as GitHub does when it takes too long to look for changed workflows.
func WorkflowCheckTimeout() Fault {
	return Fault{Path: "/**/git-receive-pack",
		DeclinePush: "Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required."}
}

// declinePush reports, in git's protocol, that no ref of the push has moved.
func declinePush(w http.ResponseWriter, req *http.Request, reason string) {
	push, report := packp.NewReferenceUpdateRequest(), packp.ReportStatus{UnpackStatus: "ok"}
	if err := push.Decode(bytes.NewReader(peekBody(req))); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	for _, command := range push.Commands {
		report.CommandStatuses = append(report.CommandStatuses, &packp.CommandStatus{ReferenceName: command.Name, Status: reason})
	}
	w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
	w.WriteHeader(http.StatusOK)
	if !push.Capabilities.Supports(capability.Sideband64k) {
		_ = report.Encode(w)
		return
	}
	_ = report.Encode(sideband.NewMuxer(sideband.Sideband64k, w))
	_ = pktline.NewEncoder(w).Flush()
}
