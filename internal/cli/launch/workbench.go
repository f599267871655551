package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wbbot/config"
	"wbbot/internal/bot/policy"
	"wbbot/internal/cli/console"
	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/manifest"
)

// chooser finds what the first argument stands for.
type chooser struct {
	console.Console
	notes io.Writer
}

// choose takes the argument for a folder if that holds a manifest, and otherwise for a name.
func (c chooser) choose(ctx context.Context, o Options) (none workbenches.Selector, err error) {
	_, absent := os.Stat(filepath.Join(o.Workbench, manifest.File))
	switch name := o.Workbench; {
	case absent == nil:
		return c.folder(ctx, name)
	case !config.IsWorkbench(name):
		return none, fmt.Errorf("%q is neither a folder with a %s nor a Workbench's name, such as org/name or ./name", name, manifest.File)
	case !manifest.IsOwn(name):
		return c.stored(ctx, name)
	case o.Repo == "":
		return none, fmt.Errorf("there is no %s/%s here; for the Workbench of that name in a repository, add --repo", name, manifest.File)
	case c.Hosted:
		return none, workbenches.ErrOwnNeedsEngine
	default:
		return workbenches.Selector{Name: name}, nil
	}
}

func (c chooser) folder(ctx context.Context, dir string) (none workbenches.Selector, err error) {
	if c.Hosted {
		return none, errors.New("only wbbot's embedded engine runs a folder as it is: on the hosted platform, store it with `wbbot push` and run it by name")
	}
	pkg, m, err := manifest.ReadFolder(dir)
	if err != nil {
		return none, err
	}
	profile, err := c.Client.Profile(ctx)
	if err == nil && len(m.Env)+len(m.MCPs) > 0 && !slices.Contains(profile.Scopes, "catalog:write") {
		fmt.Fprintln(c.notes, "This key lacks the scope catalog:write, so the run gets no secrets and no MCP servers.")
	}
	return workbenches.Selector{Package: &pkg}, err
}

// stored reads a name as a comment's is read: a bare one is the organization's, or else on the engine a bundled one.
func (c chooser) stored(ctx context.Context, reference string) (none workbenches.Selector, err error) {
	name, number, pinned := strings.Cut(reference, "@")
	org, slug, qualified := strings.Cut(name, "/")
	if qualified && !pinned {
		return workbenches.Selector{Name: name}, nil
	}
	orgs := []string{org}
	if !qualified {
		profile, err := c.Client.Profile(ctx)
		if err != nil {
			return none, err
		}
		if orgs, slug = []string{profile.Organization.Slug}, name; !c.Hosted {
			orgs = append(orgs, policy.BundledOrg)
		}
	}
	for _, org := range orgs {
		if found, err := c.Client.Resolve(ctx, org, slug, number); !workbenches.IsNotFound(err) {
			return workbenches.Selector{VersionID: found.Version.ID}, err
		}
	}
	err = fmt.Errorf("there is no Workbench %s, and no folder of that name with a %s", reference, manifest.File)
	if !qualified && !c.Hosted {
		err = fmt.Errorf("%w; a repository's own is named ./%s, with --repo", err, name)
	}
	return none, err
}
