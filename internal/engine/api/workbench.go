package api

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"wbbot/internal/engine/keys"
	"wbbot/internal/engine/ledger"
	"wbbot/internal/engine/registry"
	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/manifest"
)

// withVersion gives an order the version of the Workbench that its request asks for, and its place in a session.
func (s *Server) withVersion(c call, wanted workbenches.RunRequest, order ledger.Order) (_ ledger.Order, err error) {
	continues := wanted.SessionID != "" || wanted.Continues != ""
	switch chosen := wanted.Workbench; {
	case chosen.Package != nil:
		order.Version, err = s.sentVersion(c, *chosen.Package)
	case manifest.IsOwn(chosen.Name) && continues && !c.key.IsServer():
		// The session has the repository and the version. All that is needed here is the name, to compare with.
		order.Version = registry.Version{WorkbenchID: registry.IDOf(chosen.Name)}
	case manifest.IsOwn(chosen.Name):
		order.Version, err = s.ownVersion(c, order.Workspace.Repository, chosen)
	default:
		order.Version, err = s.listedVersion(c, chosen)
	}
	if err == nil && continues {
		order, err = s.continued(c, wanted, order)
	}
	if err == nil && continues && !order.Version.IsListed() {
		err = s.keepForSession(c, order)
	}
	order.NeedsSandbox = order.Version.Sent && !c.key.Has(keys.CatalogWrite)
	order.NoSecrets = order.NoSecrets || order.NeedsSandbox
	return order, err
}

// keepForSession refuses to go on with a Workbench that no longer serves the run's repository, as when that was made public.
func (s *Server) keepForSession(c call, order ledger.Order) error {
	if order.Version.Holder != "" {
		sources, err := s.sources(c, order.Workspace.Repository)
		if err != nil {
			return err
		}
		if !holds(sources, order.Version) {
			return refuse(http.StatusConflict, workbenches.CodeCannotRun,
				"the session's %s came from a repository that no longer serves this one: start a new run", order.Version.Reference())
		}
	}
	_, _, err := s.Registry.Use(c.Context(), order.Version.ID)
	return err
}

func holds(sources []registry.Source, v registry.Version) bool {
	return slices.ContainsFunc(sources, func(source registry.Source) bool { return source.ID == v.Holder })
}

func (s *Server) listedVersion(c call, wanted workbenches.Selector) (registry.Version, error) {
	id := wanted.VersionID
	if id == "" {
		org, slug, _ := strings.Cut(wanted.Name, "/")
		latest, err := s.Registry.Resolve(c.Context(), org, slug, "")
		if err != nil {
			return registry.Version{}, err
		}
		id = latest.ID
	}
	version, _, err := s.loadListed(c, id)
	return version, err
}

// loadListed answers for an unlisted version as for one that does not exist.
func (s *Server) loadListed(c call, id string) (registry.Version, manifest.Package, error) {
	version, pkg, err := s.Registry.Load(c.Context(), id)
	if err == nil && !version.IsListed() {
		err = fmt.Errorf("%w: version %s", registry.ErrNotFound, id)
	}
	return version, pkg, err
}

// ownVersion returns a repository's ./NAME as it is on the default branch. Only the bot may ask for an earlier version,
// the one that a thread began with; once that is no longer stored, it gets the present one.
func (s *Server) ownVersion(c call, repository string, wanted workbenches.Selector) (registry.Version, error) {
	if repository == "" {
		return registry.Version{}, invalid("%.110s is a repository's own Workbench, so it needs that repository", wanted.Name)
	}
	if wanted.VersionID != "" && !c.key.IsServer() {
		return registry.Version{}, invalid("a repository's own Workbench runs as it is on the default branch: leave out version_id")
	}
	sources, err := s.sources(c, repository)
	if err != nil {
		return registry.Version{}, err
	}
	if wanted.VersionID != "" {
		if v, stored, err := s.Registry.Use(c.Context(), wanted.VersionID); err != nil || stored && holds(sources, v) {
			return v, err
		}
	}
	v, err := s.Registry.ResolveOwn(c.Context(), sources, strings.TrimPrefix(wanted.Name, manifest.OwnPrefix))
	return v, s.unlessUnreadable(c, repository, err)
}

func (s *Server) sources(c call, repository string) ([]registry.Source, error) {
	if err := checkWorkspace(&workbenches.Workspace{Repository: repository}); err != nil {
		return nil, invalid("the repository must look like owner/name")
	}
	if err := c.checkCovers(repository); err != nil {
		return nil, err
	}
	sources, err := s.WorkbenchSources(c.Context(), repository)
	if err != nil && !workbenches.IsRefusal(err) {
		err = fmt.Errorf("%w: %w", registry.ErrUnreadable, err)
	}
	return sources, s.unlessUnreadable(c, repository, err)
}

// unlessUnreadable logs a failure of the repository's host, and tells the caller to try again.
func (s *Server) unlessUnreadable(c call, repository string, err error) error {
	if !errors.Is(err, registry.ErrUnreadable) {
		return err
	}
	s.logFault(c, err)
	return refuse(http.StatusServiceUnavailable, "unavailable", "the Workbenches of %s cannot be read just now; try again", repository)
}

func (s *Server) ownWorkbenches(c call) error {
	repository := c.PathValue("owner") + "/" + c.PathValue("name")
	sources, err := s.sources(c, repository)
	if err != nil {
		return err
	}
	names, err := registry.OwnNames(c.Context(), sources)
	if err != nil {
		return s.unlessUnreadable(c, repository, err)
	}
	return reply(c, http.StatusOK, workbenches.OwnList{Workbenches: listOf(names)})
}

// sentVersion gives a key that could not push the package none of what a push would: MCP servers, which are reached with
// nobody's leave, and an image's build, which may reach any public host.
func (s *Server) sentVersion(c call, pkg manifest.Package) (registry.Version, error) {
	if !c.key.Has(keys.CatalogWrite) {
		m, err := manifest.LoadNew(pkg)
		if err == nil {
			pkg, err = manifest.WithoutMCPs(pkg, m)
		}
		if err != nil {
			return registry.Version{}, fmt.Errorf("%w: %w", registry.ErrInvalid, err)
		}
		if image, _ := m.DockerImage(); image.Build != "" {
			return registry.Version{}, refuse(http.StatusForbidden, workbenches.CodeForbidden,
				"this Workbench builds an image, which needs a key with the scope %s", keys.CatalogWrite)
		}
	}
	return s.Registry.Keep(c.Context(), pkg)
}
