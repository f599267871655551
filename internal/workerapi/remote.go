package workerapi

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
)

// Remote is where a repository is fetched from: the run's own, or a submodule's.
type Remote struct {
	Repository
	URL           string
	Authorization string // the value of that header
}

// The routes below a [Remote]'s URL, besides git's own. Each takes a POST, and gives its reason for failing as plain text.
const (
	// LFSPath takes up to [MaxLFSBatch] of [LFSObject]. It gives a tar of those that could be had, named by their OIDs.
	LFSPath = "/lfs"
	// SubmodulesPath is followed by a submodule's path in [SubmoduleEncoding], and gives a [Repository].
	// That address is then the URL of the submodule's remote.
	SubmodulesPath = "/submodules/"
)

// SubmoduleEncoding makes one segment of a URL of any path.
var SubmoduleEncoding = base64.RawURLEncoding

// Limits on the routes of a [Remote].
const (
	MaxLFSBatch       = 100 // as GitHub has it
	MaxSubmoduleDepth = 4
)

// LFSObject names a file's content in Git LFS.
type LFSObject struct {
	OID  string `json:"oid"` // its SHA-256
	Size int64  `json:"size"`
}

var lfsOID = regexp.MustCompile(`^[0-9a-f]{64}$`)

// IsValid also means that the OID is safe as a file's name.
func (o LFSObject) IsValid() bool { return lfsOID.MatchString(o.OID) && o.Size >= 0 }

// Submodule returns the remote of the submodule at a path. The engine finds its address, and may refuse it.
func (r Remote) Submodule(ctx context.Context, path string) (Remote, error) {
	route := SubmodulesPath + SubmoduleEncoding.EncodeToString([]byte(path))
	reply, err := r.post(ctx, route, nil)
	if err != nil {
		return Remote{}, err
	}
	defer reply.Close()
	submodule := Remote{URL: r.URL + route, Authorization: r.Authorization}
	err = json.NewDecoder(reply).Decode(&submodule.Repository)
	return submodule, err
}

// DownloadLFS calls keep with each of the objects that the repository has. It does not check their content.
func (r Remote) DownloadLFS(ctx context.Context, objects []LFSObject, keep func(oid string, content io.Reader) error) error {
	wanted, err := json.Marshal(objects)
	if err != nil {
		return err
	}
	reply, err := r.post(ctx, LFSPath, wanted)
	if err != nil {
		return err
	}
	defer reply.Close()
	for archive := tar.NewReader(reply); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = keep(header.Name, archive)
		}
		if err != nil {
			return err
		}
	}
}

func (r Remote) post(ctx context.Context, route string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL+route, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", r.Authorization)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("reach the engine: %w", err))
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain") {
		return nil, readRefusal(response)
	}
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 1000)) // a part of the reason is better than none
	return nil, errors.New(string(bytes.TrimSpace(reason)))
}
