package smarthttp

import (
	"encoding/json"
	"net/http"
	"os"

	"wbbot/internal/localhub/endpoint"
	"wbbot/internal/localhub/state"
)

const (
	lfsObjects   = "/info/lfs/objects/"
	lfsMediaType = "application/vnd.git-lfs+json"
	maxLFSBatch  = 100
)

// registerLFS adds the downloads of Git LFS.
func registerLFS(r endpoint.Router) {
	r.Unlocked("POST /{owner}/{repo}"+lfsObjects+"batch", serveLFSBatch)
	r.Unlocked("GET /{owner}/{repo}"+lfsObjects+"{oid}", serveLFSObject)
}

type lfsBatch struct {
	Operation string      `json:"operation,omitempty"`
	Objects   []lfsObject `json:"objects"`
}

type lfsObject struct {
	OID     string               `json:"oid"`
	Size    int64                `json:"size"`
	Actions map[string]lfsAction `json:"actions,omitempty"`
	Error   *lfsError            `json:"error,omitempty"`
}

type lfsAction struct {
	Href   string            `json:"href"`
	Header map[string]string `json:"header,omitempty"`
}

type lfsError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func serveLFSBatch(h *state.Hub, req *http.Request) endpoint.Reply {
	repo, _, refusal := authorize(h, req, uploadPack)
	var batch lfsBatch
	switch {
	case repo == nil:
		return refusal
	case req.Header.Get("Accept") != lfsMediaType:
		return endpoint.Problem(http.StatusNotAcceptable, "Accept must be "+lfsMediaType)
	case json.NewDecoder(req.Body).Decode(&batch) != nil || batch.Operation != "download":
		return endpoint.Unprocessable("Only downloads are served.")
	case len(batch.Objects) > maxLFSBatch:
		return endpoint.Problem(http.StatusRequestEntityTooLarge, "More than 100 objects specified.")
	}
	var answer lfsBatch
	for _, wanted := range batch.Objects {
		object := lfsObject{OID: wanted.OID, Size: wanted.Size}
		if _, err := os.Stat(repo.LFSFile(wanted.OID)); err != nil {
			object.Error = &lfsError{http.StatusNotFound, "Object does not exist on the server"}
		} else {
			download := lfsAction{Href: repo.CloneURL() + lfsObjects + wanted.OID}
			if authorization := req.Header.Get("Authorization"); authorization != "" {
				download.Header = map[string]string{"Authorization": authorization}
			}
			object.Actions = map[string]lfsAction{"download": download}
		}
		answer.Objects = append(answer.Objects, object)
	}
	reply := endpoint.OK(answer)
	reply.Header.Set("Content-Type", lfsMediaType)
	return reply
}

func serveLFSObject(h *state.Hub, req *http.Request) endpoint.Reply {
	repo, _, refusal := authorize(h, req, uploadPack)
	if repo == nil {
		return refusal
	}
	content, err := os.ReadFile(repo.LFSFile(req.PathValue("oid")))
	if err != nil {
		return endpoint.NotFound()
	}
	return endpoint.Raw(http.StatusOK, "application/octet-stream", content)
}
