package gitproxy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"

	"wbbot/internal/workerapi"
)

// The batch API of Git LFS.
const (
	lfsBatchPath = "info/lfs/objects/batch"
	lfsMediaType = "application/vnd.git-lfs+json"
)

type lfsRequest struct {
	Operation string                `json:"operation"`
	Objects   []workerapi.LFSObject `json:"objects"`
}

type lfsReply struct {
	Message string `json:"message"`
	Objects []struct {
		workerapi.LFSObject
		Actions struct {
			Download lfsDownload `json:"download"`
		} `json:"actions"`
		Error struct {
			Code    int    `json:"code"`
			Message string `json:"message"`
		} `json:"error"`
	} `json:"objects"`
}

type lfsDownload struct {
	Href   string            `json:"href"`
	Header map[string]string `json:"header"`
}

// lfs asks the repository's own host, whatever its .lfsconfig says.
func (h hosted) lfs(ctx context.Context, objects []workerapi.LFSObject, found func(workerapi.LFSObject, io.Reader) error) (err error) {
	batch, err := h.lfsBatch(ctx, objects)
	if err != nil {
		return err
	}
	for _, offered := range batch.Objects {
		if offered.Error.Code != 0 && offered.Error.Code != http.StatusNotFound {
			err = fmt.Errorf("%s answered %d: %.200s", h.base.Host, offered.Error.Code, offered.Error.Message)
		}
		if offered.Actions.Download.Href == "" || !slices.Contains(objects, offered.LFSObject) {
			continue
		}
		content, failure := h.lfsContent(ctx, offered.Actions.Download)
		if failure == nil {
			failure = found(offered.LFSObject, content)
			content.Close()
		}
		err = cmp.Or(failure, err)
	}
	return err
}

func (h hosted) lfsBatch(ctx context.Context, objects []workerapi.LFSObject) (batch lfsReply, err error) {
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	body, _ := json.Marshal(lfsRequest{"download", objects}) // a plain struct
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.base.JoinPath(lfsBatchPath).String(), bytes.NewReader(body))
	if err != nil {
		return batch, err
	}
	request.Header = http.Header{"Accept": {lfsMediaType}, "Content-Type": {lfsMediaType}, "Authorization": h.authorization}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return batch, err
	}
	defer reply.Body.Close()
	err = json.NewDecoder(io.LimitReader(reply.Body, 4<<20)).Decode(&batch)
	if reply.StatusCode != http.StatusOK {
		return batch, fmt.Errorf("%s answered %s: %.200s", h.base.Host, reply.Status, cmp.Or(batch.Message, "no reason given"))
	}
	return batch, err
}

// lfsContent keeps the address out of its error, since that is signed.
func (h hosted) lfsContent(ctx context.Context, download lfsDownload) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, download.Href, nil)
	if err != nil {
		return nil, fmt.Errorf("%s gave no valid address", h.base.Host)
	}
	for name, value := range download.Header {
		request.Header.Set(name, value)
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be reached", request.URL.Host)
	}
	if reply.StatusCode != http.StatusOK {
		reply.Body.Close()
		return nil, fmt.Errorf("%s answered %s", request.URL.Host, reply.Status)
	}
	return reply.Body, nil
}
