package policy

import (
	"path"
	"slices"
	"strings"

	"wbbot/internal/text/spelling"
)

// NearestWorkbench returns the Workbench that was probably meant, if there is one. It compares what follows the slash,
// since a long organization would make any two of its names look alike.
func NearestWorkbench(typed string, available []string) string {
	// Of several with the same name, that in the typed organization comes first.
	org, _ := path.Split(typed)
	sameOrg := slices.DeleteFunc(slices.Clone(available), func(name string) bool { return !strings.HasPrefix(name, org) })
	candidates := slices.Concat(sameOrg, available)
	names := make([]string, len(candidates))
	for i, candidate := range candidates {
		names[i] = path.Base(candidate)
	}
	if nearest, isClose := spelling.Nearest(path.Base(typed), names); isClose {
		return candidates[slices.Index(names, nearest)]
	}
	return ""
}
