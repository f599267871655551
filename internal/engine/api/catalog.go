package api

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"wbbot/internal/engine/ledger"
	"wbbot/internal/engine/registry"
	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/manifest"
)

const maxQueryCharacters = 120

func (s *Server) profile(c call) error {
	type key struct {
		Name         string   `json:"name"`
		Repositories []string `json:"repositories"`
	}
	return reply(c, http.StatusOK, struct {
		workbenches.Profile
		User *struct{} `json:"user"`
		Key  key       `json:"key"`
	}{
		Profile: workbenches.Profile{
			Organization: workbenches.Organization{ID: registry.IDOf(s.Org), Slug: s.Org, Name: s.Org},
			Scopes:       c.key.Scopes,
		},
		Key: key{c.key.Name, listOf(c.key.Repositories)},
	})
}

func (s *Server) search(c call) error {
	wanted, err := read[workbenches.SearchRequest](c, maxBodyBytes)
	if err != nil {
		return err
	}
	if utf8.RuneCountInString(wanted.Query) > maxQueryCharacters {
		return invalid("query must have at most %d characters", maxQueryCharacters)
	}
	found, err := s.Registry.Search(c.Context(), wanted.Query)
	if err != nil {
		return err
	}
	listings := each(found, s.listing)
	for i, version := range found {
		_, err := s.Queue.Check(c.Context(), ledger.Order{Version: version})
		if refusal, refused := errors.AsType[*workbenches.APIError](err); refused {
			listings[i].CannotRun = refusal.Message
		} else if err != nil {
			return err
		}
	}
	return reply(c, http.StatusOK, workbenches.SearchReply{Workbenches: listings})
}

func (s *Server) listing(v registry.Version) workbenches.Listing {
	runtime := v.Runtimes[0]
	for _, offered := range []string{manifest.RuntimeLocal, manifest.RuntimeDocker} {
		if slices.Contains(v.Runtimes, offered) {
			runtime = offered
			break
		}
	}
	var artifact string
	if v.IsListed() {
		artifact = s.PublicURL + "/v1/artifacts/" + v.ID
	}
	return workbenches.Listing{
		Slug: v.Slug, Name: v.Name, Summary: v.Description, Visibility: visibility(v),
		Runner: v.Runner, Runtime: runtime, Model: v.Model, SourceReference: v.Reference(),
		Publisher: workbenches.Publisher{Slug: v.Org, Name: v.Org},
		LatestVersion: workbenches.Version{
			ID: v.ID, Version: v.Number, Digest: v.Digest, SourceCommit: v.Digest, ArtifactURL: artifact,
		},
		WorkbenchID: v.WorkbenchID, Runtimes: v.Runtimes,
		Sandboxed: new(s.Sandboxed && runtime == manifest.RuntimeLocal || runtime == manifest.RuntimeDocker),
	}
}

func visibility(v registry.Version) string {
	if v.Bundled {
		return "public"
	}
	return "private"
}

func (s *Server) resolve(c call) error {
	wanted, err := read[workbenches.ResolveRequest](c, maxBodyBytes)
	if err != nil {
		return err
	}
	var v registry.Version
	if name := wanted.Publisher + "/" + wanted.Workbench; manifest.IsOwn(name) {
		v, err = s.ownVersion(c, wanted.Repository, workbenches.Selector{Name: strings.TrimSuffix(name+"@"+wanted.Version, "@")})
	} else {
		v, err = s.Registry.Resolve(c.Context(), wanted.Publisher, wanted.Workbench, wanted.Version)
	}
	if err != nil {
		return err
	}
	return reply(c, http.StatusOK, struct {
		workbenches.Listing
		SourcePath string    `json:"source_path"`
		Repository *struct{} `json:"repository"`
	}{Listing: s.listing(v), SourcePath: manifest.File})
}

func (s *Server) artifact(c call) error {
	_, pkg, err := s.loadListed(c, c.PathValue("id"))
	if err != nil {
		return err
	}
	return reply(c, http.StatusOK, pkg)
}

func (s *Server) push(c call) error {
	wanted, err := read[workbenches.PushRequest](c, maxPushBytes)
	if err != nil {
		return err
	}
	if wanted.OrganizationID != registry.IDOf(s.Org) {
		return invalid("organization_id must be the one in /v1/profile")
	}
	v, err := s.Registry.Push(c.Context(), wanted.Slug, wanted.Package)
	if err != nil {
		return err
	}
	return reply(c, http.StatusCreated, workbenches.Pushed{
		Workbench: workbenches.PushedWorkbench{RunWorkbench: workbenchOf(v), Visibility: visibility(v)},
		Version:   versionOf(v),
	})
}

func workbenchOf(v registry.Version) workbenches.RunWorkbench {
	return workbenches.RunWorkbench{ID: v.WorkbenchID, Slug: v.Slug, OrganizationSlug: v.Org}
}

func versionOf(v registry.Version) workbenches.Version {
	return workbenches.Version{ID: v.ID, Version: v.Number, Digest: v.Digest}
}
