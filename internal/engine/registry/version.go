package registry

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"wbbot/internal/workbenches/manifest"
)

// Version is one immutable release of a Workbench, without its files.
type Version struct {
	ID          string   `json:"id"`
	WorkbenchID string   `json:"workbench_id"`
	Org         string   `json:"org"`
	Slug        string   `json:"slug"`
	Number      string   `json:"number"`
	Digest      string   `json:"digest"`
	Bundled     bool     `json:"bundled"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Runner      string   `json:"runner"`
	Model       string   `json:"model"`
	Runtimes    []string `json:"runtimes"`
	Env         []string `json:"env"` // names
	// Holder is the [Source] of a repository's own Workbench, by its ID. It is empty for any other.
	Holder string `json:"holder,omitempty"`
	// Sent is set for a package that came with a request for a run.
	Sent bool `json:"sent,omitempty"`
}

// IsListed reports whether the version is in the catalogue, where any key may read and run it.
func (v Version) IsListed() bool { return v.Holder == "" && !v.Sent }

// Reference returns org/name, or ./name for a repository's own Workbench.
func (v Version) Reference() string { return v.Org + "/" + v.Slug }

// IDOf returns the UUID of a name. It is the same on every server.
func IDOf(name string) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte("wbbot:"+name)).String()
}

// describe returns a package as a version of org/slug.
func describe(org, slug string, m *manifest.Manifest, pkg manifest.Package) Version {
	v := Version{
		Org: org, Slug: slug, Number: m.Version, Digest: pkg.Digest(),
		Name: m.Name, Description: strings.TrimSpace(m.Description), Runner: m.Runner, Runtimes: m.RuntimeNames(),
		Env: slices.Sorted(maps.Keys(m.Env)),
	}
	v.ID, v.WorkbenchID = IDOf(v.Reference()+"@"+v.Digest), IDOf(v.Reference())
	if m.Model != nil {
		v.Model = m.Model.ID
	}
	return v
}

// relevance is zero unless every word is found. A word counts double in the name.
func (v Version) relevance(words []string) int {
	name, description := strings.ToLower(v.Reference()+" "+v.Name), strings.ToLower(v.Description)
	score := 1
	for _, word := range words {
		switch {
		case strings.Contains(name, word):
			score += 2
		case strings.Contains(description, word):
			score++
		default:
			return 0
		}
	}
	return score
}
