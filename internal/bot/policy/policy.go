// Package policy decides what may run, within which limits, and where its
// changes go. It takes values and returns values.
package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"wbbot/config"
	"wbbot/internal/bot/thread"
	"wbbot/internal/workbenches/manifest"
)

// BundledOrg is the organization of the Workbenches that come with wbbot.
const BundledOrg = "acme"

// Bundled names the Workbenches that come with wbbot.
var Bundled = []string{"acme/ai-review", "acme/assist", "acme/code-review", "acme/fix"}

// MayRun reports whether a repository allows the Workbench org/name on a platform whose organization is org.
func MayRun(repo config.Repo, org, name string) bool {
	if repo.Workbenches == nil {
		return manifest.IsOwn(name) || strings.HasPrefix(name, org+"/") || slices.Contains(Bundled, name)
	}
	return slices.ContainsFunc(repo.Workbenches, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
}

// Ceilings are the operator's limits, in dollars.
type Ceilings struct{ RunUSD, DayUSD float64 }

// Rules gives a run its limits. Options can lower the config's, and the config can lower the operator's.
func Rules(repo config.Repo, ceilings Ceilings, spec thread.Spec) thread.Rules {
	options := spec.Options
	day := lower(ceilings.DayUSD, repo.Limits.DayUSD)
	run, room := lower(lower(ceilings.RunUSD, repo.Limits.RunUSD), options.MaxCostUSD), day
	if spec.Unasked() {
		room /= 2
	}
	if spec.Occasion.Outsider {
		room = min(room, ceilings.DayUSD/4)
	}
	// If only the day's limit is configured, the run's limit may shrink. Otherwise any spending would block every
	// later run.
	chosen := repo.Limits.RunUSD != 0 || options.MaxCostUSD != 0 || repo.Limits.DayUSD == 0
	return thread.Rules{
		Who:            repo.Who,
		ProtectedPaths: repo.ProtectedPaths,
		SkipPaths:      repo.SkipPaths,
		SignOff:        repo.SignOff,
		Permissions:    repo.Permissions,
		ParkAfter:      repo.ParkAfter,
		MaxMinutes:     lower(repo.Limits.MaxMinutes, options.MaxMinutes),
		RunUSD:         min(run, room),
		ShrinksToFit:   run > room || run == room && !chosen,
		DayUSD:         day,
	}
}

func lower[N int | float64](limit, wanted N) N { return min(limit, cmp.Or(wanted, limit)) }

// Setting is what decides where a run's changes go.
type Setting struct {
	Typed      config.Deliver // with --deliver
	Configured config.Deliver // by the alias, or else the repository
	IsPull     bool
	Quiet      bool
	// Untrusted threads were opened by someone without write access, or come from a fork.
	Untrusted bool
}

// Deliver says where the changes of a completed run go.
func Deliver(s Setting) config.Deliver {
	switch {
	case s.Quiet:
		return config.DeliverNone
	case s.Untrusted:
		return cmp.Or(s.Typed, config.DeliverNone)
	case s.IsPull:
		return cmp.Or(s.Typed, s.Configured, config.DeliverBranch)
	default:
		return cmp.Or(s.Typed, s.Configured, config.DeliverPR)
	}
}
