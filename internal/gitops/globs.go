package gitops

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Touching lists the authored paths that match a pattern, or lie in a folder that does. Case is ignored, as some file
// systems ignore it.
func (c *Commit) Touching(patterns []string) []string {
	return slices.DeleteFunc(slices.Clone(c.Authored), func(name string) bool { return !MatchesPath(patterns, name) })
}

// MatchesPath reports whether a path, or a folder above it, matches a pattern in any case.
func MatchesPath(patterns []string, name string) bool {
	for name = strings.ToLower(name); name != "." && name != "/"; name = path.Dir(name) {
		if slices.ContainsFunc(patterns, func(glob string) bool { return doublestar.MatchUnvalidated(strings.ToLower(glob), name) }) {
			return true
		}
	}
	return false
}
