package hostedtest

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
)

// Outcome is what a run leaves behind.
type Outcome struct {
	Patch    string
	Files    map[string]string // by path
	Warnings []string          // codes, such as changes_too_large
	Messages map[string]string // of the warnings, by code; optional
	Links    []Link
	Summary  string
	Names    map[string]string // of the files, by path; optional
	// Verification goes into the summary. It is announced only after [Server.TakeExtras], as the embedded engine does.
	Verification Object
	Gzip         bool // whether the archive is served compressed
}

// Link is an address that the agent reports, of kind pull_request, preview or external.
type Link struct{ Label, URI, Kind string }

func (o *Outcome) paths() []string { return slices.Sorted(maps.Keys(o.Files)) }

func (o *Outcome) name(file string) string { return cmp.Or(o.Names[file], path.Base(file)) }

func (o *Outcome) announcement(complete bool) Object {
	completeness := "partial"
	if complete {
		completeness = "complete"
	}
	return Object{
		"outcome_id": newID("wbo_"), "completeness": completeness, "application_state": "pending",
		"changesets": min(len(o.Patch), 1), "artifacts": len(o.Files), "links": len(o.Links), "warnings": len(o.Warnings),
	}
}

func (o *Outcome) summary() Object {
	changesets, artifacts, links, warnings := []Object{}, []Object{}, []Object{}, []Object{}
	if o.Patch != "" {
		changesets = append(changesets, Object{"id": "change_primary", "workspace": Object{"kind": "primary"}})
	}
	for _, file := range o.paths() {
		artifacts = append(artifacts, Object{
			"name": o.name(file), "path": file, "description": nil, "media_type": mediaType(file), "size_bytes": len(o.Files[file]),
		})
	}
	for _, link := range o.Links {
		links = append(links, Object{"id": idOf(link.URI), "label": link.Label, "uri": link.URI, "kind": link.Kind})
	}
	for _, code := range o.Warnings {
		warnings = append(warnings, Object{"code": code, "message": cmp.Or(o.Messages[code], "The outcome is incomplete")})
	}
	summary := Object{"summary": nil, "changesets": changesets, "artifacts": artifacts, "links": links, "warnings": warnings}
	if o.Summary != "" {
		summary["summary"] = o.Summary
	}
	if o.Verification != nil {
		summary["verification"] = o.Verification
	}
	return summary
}

// archive builds the tar in memory, where no write fails.
func (o *Outcome) archive() []byte {
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	add := func(name, content string) {
		_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))})
		_, _ = io.WriteString(archive, content)
	}
	for _, file := range o.paths() {
		add(file, o.Files[file])
	}
	summary, _ := json.Marshal(o.summary())
	add(".workbench/outcome.json", string(summary))
	if o.Patch != "" {
		add(".workbench/changes/change_primary/review.diff", o.Patch)
	}
	_ = archive.Close()
	return buffer.Bytes()
}

func (s *Server) onOutcome(serve func(*Outcome, http.ResponseWriter, *http.Request)) http.HandlerFunc {
	return s.onRun(func(run *Run, w http.ResponseWriter, r *http.Request) {
		run.mu.Lock()
		outcome := run.outcome
		run.mu.Unlock()
		if outcome == nil {
			refuse(w, http.StatusNotFound, "", "Not found")
			return
		}
		serve(outcome, w, r)
	})
}

func serveChanges(o *Outcome, w http.ResponseWriter, _ *http.Request) {
	if o.Patch == "" {
		refuse(w, http.StatusNotFound, "", "Not found")
		return
	}
	w.Header().Set("Content-Type", "text/x-diff")
	_, _ = io.WriteString(w, o.Patch)
}

func serveArchive(o *Outcome, w http.ResponseWriter, _ *http.Request) {
	if !o.Gzip {
		_, _ = w.Write(o.archive())
		return
	}
	zipped := gzip.NewWriter(w)
	defer zipped.Close()
	_, _ = zipped.Write(o.archive())
}

func serveFileList(o *Outcome, w http.ResponseWriter, r *http.Request) {
	files := []Object{}
	for _, file := range o.paths() {
		files = append(files, Object{
			"path": file, "name": o.name(file), "media_type": mediaType(file), "size": len(o.Files[file]),
			"description": nil, "url": r.URL.Path + "/" + file,
		})
	}
	reply(w, http.StatusOK, Object{"files": files, "archive_url": path.Dir(r.URL.Path)})
}

func serveFile(o *Outcome, w http.ResponseWriter, r *http.Request) {
	content, returned := o.Files[r.PathValue("path")]
	if !returned {
		refuse(w, http.StatusNotFound, "", "Not found")
		return
	}
	_, _ = io.WriteString(w, content)
}

func mediaType(file string) string {
	if path.Ext(file) == ".html" {
		return "text/html"
	}
	return "text/plain"
}
