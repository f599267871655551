package hostedtest

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

type version struct{ org, name, number string }

func (v version) reference() string { return v.org + "/" + v.name }
func (v version) id() string        { return idOf(v.reference() + "@" + v.number) }

func hexOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// Register publishes the Workbench org/name in the given versions, oldest first; by default in 1.0.0.
// Unlike one that is pushed, it has no package to download.
func (s *Server) Register(reference string, versions ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(versions) == 0 {
		versions = []string{"1.0.0"}
	}
	org, name, _ := strings.Cut(reference, "/")
	for _, number := range versions {
		s.versions = append(s.versions, version{org, name, number})
	}
}

// latest returns the newest version of each Workbench that matches.
func (s *Server) latest(matches func(version) bool) []version {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []version
	for _, v := range slices.Backward(s.versions) {
		if matches(v) && !slices.ContainsFunc(found, func(f version) bool { return f.reference() == v.reference() }) {
			found = append(found, v)
		}
	}
	return found
}

func (s *Server) search(w http.ResponseWriter, r *http.Request) {
	body, ok := read[struct{ Query string }](w, r)
	if !ok {
		return
	}
	listings := []Object{}
	for _, v := range s.latest(func(v version) bool { return strings.Contains(v.reference(), body.Query) }) {
		listing := Object{
			"slug": v.name, "name": v.name, "summary": nil,
			"runner": "opencode", "runtime": "daytona", "model": "lab/model-1",
			"source_reference": v.reference(), "source_url": "https://example.com/" + v.reference(),
			"publisher":      Object{"slug": v.org, "name": v.org, "verified": false},
			"latest_version": Object{"version": v.number}, "metrics": Object{"saves": 0, "runs": 0},
		}
		if found, pushed := s.upload(v.id()); pushed {
			m := found.manifest
			maps.Copy(listing, Object{"visibility": "private", "summary": m.Description, "runner": m.Runner, "runtime": m.Runtime, "model": m.Model.ID})
		}
		listings = append(listings, listing)
	}
	reply(w, http.StatusOK, Object{"workbenches": listings})
}

func (s *Server) resolve(w http.ResponseWriter, r *http.Request) {
	body, ok := read[struct{ Publisher, Workbench, Version string }](w, r)
	if !ok {
		return
	}
	found := s.latest(func(v version) bool {
		return v.org == body.Publisher && v.name == body.Workbench && (body.Version == "" || body.Version == v.number)
	})
	if len(found) == 0 {
		refuse(w, http.StatusNotFound, "", "Workbench not found")
		return
	}
	v, visibility, artifactURL := found[0], "public", (*string)(nil)
	if _, pushed := s.upload(v.id()); pushed {
		visibility, artifactURL = "private", new(s.URL+"/v1/artifacts/"+v.id())
	}
	reply(w, http.StatusOK, Object{
		"workbench_id": idOf(v.reference()), "visibility": visibility, "source_path": "workbench.yml", "repository": nil,
		"latest_version": Object{
			"id": v.id(), "version": v.number, "digest": hexOf(v.id()), "source_commit": hexOf(v.number), "artifact_url": artifactURL,
		},
	})
}
