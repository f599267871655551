package runs

import (
	"context"
	"errors"
	"slices"
	"strings"

	"wbbot/config"
	"wbbot/internal/bot/policy"
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/manifest"
)

// resolve pins a reference to one version, so that every try starts the same thing.
func (t *step) resolve(ctx context.Context, repo config.Repo, reference string) (thread.Version, error) {
	if manifest.IsOwn(reference) {
		return t.resolveOwn(ctx, repo, reference)
	}
	name, number, _ := strings.Cut(reference, "@")
	org, slug, qualified := strings.Cut(name, "/")
	orgs := []string{org}
	if !qualified {
		own, err := t.organization(ctx)
		if err != nil {
			return thread.Version{}, err
		}
		// Only the embedded engine falls back to the bundled Workbenches. On the hosted platform, someone else may own
		// their organization.
		if orgs, slug = []string{own}, name; t.Embedded {
			orgs = append(orgs, policy.BundledOrg)
		}
	}
	for _, org := range orgs {
		found, err := t.Platform.Resolve(ctx, org, slug, number)
		if !workbenches.IsNotFound(err) {
			free := t.Embedded && found.Runner == manifest.RunnerScript
			return thread.Version{Name: org + "/" + slug, Number: found.Version.Version, ID: found.Version.ID, Free: free}, err
		}
	}
	pushable := !t.Embedded && !qualified && number == "" && slices.Contains(policy.Bundled, policy.BundledOrg+"/"+slug)
	return thread.Version{}, refusal(render.UnknownWorkbench(reference, policy.NearestWorkbench(name, t.available(ctx, repo)), pushable))
}

func (t *step) resolveOwn(ctx context.Context, repo config.Repo, reference string) (thread.Version, error) {
	if !t.Embedded {
		return thread.Version{}, refusal(render.OwnNeedsEngine(reference))
	}
	found, err := t.Platform.ResolveOwn(ctx, t.thread.Repo.FullName(), reference)
	switch {
	case workbenches.IsNotFound(err):
		return thread.Version{}, refusal(render.UnknownOwnWorkbench(reference, policy.NearestWorkbench(reference, t.available(ctx, repo))))
	case workbenches.IsRefusal(err):
		return thread.Version{}, refusal(render.BadWorkbench(reference, err))
	default:
		return thread.Version{Name: reference, Number: found.Version.Version, ID: found.Version.ID, Free: found.Runner == manifest.RunnerScript}, err
	}
}

// checkNoSecrets refuses a run that must get no secrets and would, since the hosted platform cannot withhold any.
// If the platform does not hand out the Workbench's manifest, the run goes ahead and says so.
func (t *step) checkNoSecrets(ctx context.Context, spec thread.Spec, version thread.Version) error {
	if !spec.NoSecrets || t.Embedded {
		return nil
	}
	org, slug, _ := strings.Cut(version.Name, "/")
	found, err := t.Platform.Resolve(ctx, org, slug, version.Number)
	if err != nil {
		return err
	}
	pkg, err := t.Platform.Package(ctx, found.Version)
	if errors.Is(err, workbenches.ErrNoPackage) {
		return nil
	} else if err != nil {
		return err
	}
	if wanted, err := manifest.Load(pkg); err != nil || len(wanted.Env) > 0 {
		return refusal(render.HasSecrets(version.Name))
	}
	return nil
}

// available lists the Workbenches that a repository may run, as far as the platform will say.
func (t *step) available(ctx context.Context, repo config.Repo) []string {
	org, err := t.organization(ctx)
	var listings []workbenches.Listing
	if err == nil {
		listings, err = t.Platform.Search(ctx, "")
	}
	var names []string
	if err == nil && t.Embedded {
		names, err = t.Platform.OwnWorkbenches(ctx, t.thread.Repo.FullName())
	}
	if err != nil {
		t.log.Warn("cannot list the Workbenches", "error", err)
	}
	for _, listing := range listings {
		names = append(names, listing.Reference())
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !policy.MayRun(repo, org, name) })
	slices.Sort(names)
	return names
}
