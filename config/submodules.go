package config

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Submodules is WBBOT_SUBMODULES: which repositories' runs may read which private submodules.
type Submodules []submoduleRule

// submoduleRule has two globs of owner/name, in lower case.
type submoduleRule struct{ repositories, submodules string }

// UnmarshalText reads GLOB=GLOB,…
func (s *Submodules) UnmarshalText(text []byte) error {
	*s = nil
	for entry := range strings.SplitSeq(string(text), ",") {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		left, right, _ := strings.Cut(strings.ToLower(entry), "=")
		rule := submoduleRule{strings.TrimSpace(left), strings.TrimSpace(right)}
		if !isRepositoryGlob(rule.repositories) || !isRepositoryGlob(rule.submodules) {
			return fmt.Errorf("%q must be owner/name=owner/name, a repository and its submodule, where * stands for any text, such as acme/*=acme/shared", entry)
		}
		*s = append(*s, rule)
	}
	return nil
}

func isRepositoryGlob(glob string) bool {
	return fullName.MatchString(strings.ReplaceAll(glob, "*", "x"))
}

func matchesRepository(glob, name string) bool {
	matched, _ := path.Match(glob, strings.ToLower(name)) // the glob has been checked
	return matched
}

// Allows reports whether the runs of a repository may read a submodule.
func (s Submodules) Allows(repository, submodule string) bool {
	return slices.ContainsFunc(s, func(rule submoduleRule) bool {
		return matchesRepository(rule.repositories, repository) && matchesRepository(rule.submodules, submodule)
	})
}
