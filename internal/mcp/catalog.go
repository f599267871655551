package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/manifest"
)

var searchTool = tool[searchArguments, searchResult]{
	name: "search", title: "Find Workbenches", effect: reads, handle: search,
	description: "Finds Workbenches that your organization can run, by words in their names and summaries.",
	parameters: parameters{
		required("query", text(120), "Words to look for."),
		optional("limit", byDefault(integer(1, 50), 10), "How many to return at most."),
		optional("runnable", byDefault(oneOf("cloud", "any"), "cloud"), "cloud keeps those that run in a sandbox, less those that the platform says it would refuse; any adds the rest."),
	},
}

type searchArguments struct {
	Query, Runnable string
	Limit           int
}

type searchResult struct {
	Workbenches []listed `json:"workbenches"`
	unsandboxed int
	refused     int
}

type listed struct {
	Slug      string `json:"slug" jsonschema:"org/name"`
	Org       string `json:"org"`
	Version   string `json:"version"`
	Summary   string `json:"summary"`
	CannotRun string `json:"cannot_run,omitempty" jsonschema:"Why run would refuse it now."`
	traits
}

// traits are what search and view both tell.
type traits struct {
	Visibility string   `json:"visibility"`
	Runner     string   `json:"runner"`
	Model      string   `json:"model"`
	Runtime    string   `json:"runtime"`
	Runtimes   []string `json:"runtimes"`
	Sandboxed  bool     `json:"sandboxed"`
}

func traitsOf(l workbenches.Listing) traits {
	if len(l.Runtimes) == 0 && l.Runtime != "" {
		l.Runtimes = []string{l.Runtime}
	}
	return traits{visibility(l.Visibility), l.Runner, l.Model, l.Runtime, orEmpty(l.Runtimes), l.IsSandboxed()}
}

// visibility is the tools' word for what the API calls private or leaves out.
func visibility(onTheWire string) string {
	if onTheWire == "private" {
		return "internal"
	}
	return cmp.Or(onTheWire, "public")
}

func search(ctx context.Context, c call, in searchArguments) (searchResult, error) {
	found, err := c.client.Search(ctx, in.Query)
	out := searchResult{Workbenches: []listed{}}
	for _, l := range found {
		switch {
		case in.Runnable == "cloud" && l.CannotRun != "":
			out.refused++
		case in.Runnable == "cloud" && !l.IsSandboxed():
			out.unsandboxed++
		case len(out.Workbenches) < in.Limit:
			out.Workbenches = append(out.Workbenches, listed{l.Reference(), l.Publisher.Slug, l.LatestVersion.Version, l.Summary, shorten(l.CannotRun, 1000), traitsOf(l)})
		}
	}
	return out, err
}

func (r searchResult) summary() string {
	none := "No Workbench matches. Try fewer or other words."
	if r.refused+r.unsandboxed > 0 {
		none = "No Workbench that matches can run in a sandbox."
	}
	l := listing(r.Workbenches, none, func(w listed) string {
		line := fmt.Sprintf("%s %s (%s): %q", w.Slug, w.Version, w.Runner, shorten(w.Summary, 200))
		if w.CannotRun != "" {
			line += fmt.Sprintf(" It cannot run: %q", w.CannotRun)
		}
		return line
	})
	if r.refused > 0 {
		l.add(`Left out since run would refuse them: %d. Pass runnable "any" to see why.`, r.refused)
	}
	if r.unsandboxed > 0 {
		l.add(`Left out for having no sandbox: %d. Pass runnable "any" to see them.`, r.unsandboxed)
	}
	return l.String()
}

var viewTool = tool[viewArguments, viewResult]{
	name: "view", title: "Inspect a Workbench", effect: reads, handle: view,
	description: "Shows what the latest version of a Workbench is made of and what it needs. Look before you run one that is new to you.",
	parameters:  parameters{required("workbench", workbenchName, "org/name, as search gives it.")},
	advice:      map[int]string{http.StatusNotFound: "Call search to find the workbench's name"},
}

type viewArguments struct{ Workbench string }

type viewResult struct {
	Workbench   string `json:"workbench"`
	WorkbenchID string `json:"workbench_id"`
	VersionID   string `json:"version_id"`
	Version     string `json:"version"`
	Description string `json:"description"`
	traits
	Requirements *requirements `json:"requirements"`
	Skills       []string      `json:"skills"`
	Tools        []string      `json:"tools"`
	MCPs         []string      `json:"mcps"`
	Env          []string      `json:"env"`
	RequiredEnv  []string      `json:"required_env" jsonschema:"A run needs a secret of each of these names."`
	Workspaces   []string      `json:"workspaces"`
	Note         string        `json:"note,omitempty"`
}

type requirements struct {
	OS       []string `json:"os,omitempty"`
	Arch     []string `json:"arch,omitempty"`
	CPU      *float64 `json:"cpu,omitempty"`
	MemoryGB *float64 `json:"memory_gb,omitempty"`
	DiskGB   *float64 `json:"disk_gb,omitempty"`
	GPU      bool     `json:"gpu,omitempty"`
}

func view(ctx context.Context, c call, in viewArguments) (viewResult, error) {
	if manifest.IsOwn(in.Workbench) {
		return viewResult{}, errors.New("a repository's own Workbench is in no catalogue: read its folder under " + manifest.Folder + " in that repository")
	}
	org, name, _ := strings.Cut(in.Workbench, "/")
	resolved, err := c.client.Resolve(ctx, org, name, "")
	if err != nil {
		return viewResult{}, err
	}
	pkg, err := c.client.Package(ctx, resolved.Version)
	if err != nil && !errors.Is(err, workbenches.ErrNoPackage) {
		return viewResult{}, err
	}
	var m *manifest.Manifest
	if err == nil {
		m, err = manifest.Load(pkg)
	}
	out := viewResult{Workbench: in.Workbench, WorkbenchID: resolved.WorkbenchID, VersionID: resolved.Version.ID, Version: resolved.Version.Version}
	if err == nil {
		out.describe(m, listingOf(m, resolved))
		return out, nil
	}
	out.Note = fmt.Sprint("Its manifest cannot be read, so the lists are unknown rather than empty: ", err)
	found, err := c.client.Search(ctx, name)
	l := workbenches.Listing{Visibility: resolved.Visibility}
	if i := slices.IndexFunc(found, func(l workbenches.Listing) bool { return l.Reference() == in.Workbench }); i >= 0 {
		l = found[i]
	}
	out.describe(&manifest.Manifest{}, l)
	return out, err
}

func listingOf(m *manifest.Manifest, resolved workbenches.Resolution) workbenches.Listing {
	return workbenches.Listing{
		Summary: m.Description, Visibility: resolved.Visibility, Runner: m.Runner, Model: cmp.Or(m.Model, &manifest.Model{}).ID,
		Runtime: cmp.Or(resolved.Runtime, m.RuntimeNames()[0]), Runtimes: m.RuntimeNames(), Sandboxed: resolved.Sandboxed,
	}
}

func (r *viewResult) describe(m *manifest.Manifest, l workbenches.Listing) {
	r.Description, r.traits, r.Requirements = l.Summary, traitsOf(l), (*requirements)(m.Requirements)
	r.Skills, r.Tools = each(m.Skills, path.Base), orEmpty(m.Tools)
	r.MCPs = each(m.MCPs, func(server manifest.MCP) string { return server.Name })
	r.Env, r.Workspaces = orEmpty(slices.Sorted(maps.Keys(m.Env))), orEmpty(slices.Sorted(maps.Keys(m.Workspaces)))
	r.RequiredEnv = slices.DeleteFunc(orEmpty(r.Env), func(name string) bool { return !m.Env[name].IsRequired() })
}

func (r viewResult) summary() string {
	var l lines
	l.add("%s %s (%s, version_id %s): %q", r.Workbench, r.Version, r.Visibility, r.VersionID, r.Description)
	l.add("Runner: %s. Model: %s. Sandboxed: %t.", r.Runner, cmp.Or(r.Model, "none"), r.Sandboxed)
	l.addList("Runtimes", r.Runtimes)
	l.addList("Skills", r.Skills)
	l.addList("Programs", r.Tools)
	l.addList("MCP servers", r.MCPs)
	l.addList("Required secrets", r.RequiredEnv)
	l.addList("Workspaces", r.Workspaces)
	if r.Note != "" {
		l.add("%s", r.Note)
	}
	return l.String()
}
