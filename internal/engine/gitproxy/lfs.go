package gitproxy

import (
	"archive/tar"
	"encoding/json"
	"io"
	"net/http"
	"slices"

	"wbbot/internal/workerapi"
)

// serveLFS passes the content on, so that the worker learns no address and no credential of the host's.
func (repo *repository) serveLFS(w http.ResponseWriter, r *http.Request) {
	var objects []workerapi.LFSObject
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&objects)
	if err != nil || len(objects) > workerapi.MaxLFSBatch || slices.ContainsFunc(objects, func(o workerapi.LFSObject) bool { return !o.IsValid() }) {
		http.Error(w, "this is no batch of LFS objects", http.StatusBadRequest)
		return
	}
	archive, begun := tar.NewWriter(w), false
	err = repo.backend.lfs(r.Context(), objects, func(object workerapi.LFSObject, content io.Reader) error {
		begun = true
		err := archive.WriteHeader(&tar.Header{Name: object.OID, Size: object.Size})
		if err == nil {
			_, err = io.CopyN(archive, content, object.Size)
		}
		return err
	})
	if err != nil && !begun {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	_ = archive.Close() // the worker sees for itself what is missing or cut short
}
