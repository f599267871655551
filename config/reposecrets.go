package config

import (
	"fmt"
	"slices"
	"strings"
)

// RepoSecrets is WBBOT_REPO_SECRETS: by a secret's name, the globs of the repositories that may ask for it.
type RepoSecrets map[string][]string

// UnmarshalText reads NAME=GLOB,… A name may come more than once.
func (s *RepoSecrets) UnmarshalText(text []byte) error {
	*s = RepoSecrets{}
	for i, entry := range strings.Split(string(text), ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		name, glob, _ := strings.Cut(entry, "=")
		name, glob = strings.TrimPrefix(strings.TrimSpace(name), secretPrefix), strings.ToLower(strings.TrimSpace(glob))
		if glob == "*" {
			glob = "*/*"
		}
		if !variableName.MatchString(name) || !isRepositoryGlob(glob) {
			// The error leaves out the entry, because people put the secret itself here by mistake.
			return fmt.Errorf("entry %d must be NAME=owner/name, a secret's name and the repositories that may ask for it, "+
				"such as NPM_TOKEN=acme/*; the value goes in %sNAME", i+1, secretPrefix)
		}
		(*s)[name] = append((*s)[name], glob)
	}
	return nil
}

// Grants reports whether a repository may ask for a secret.
func (s RepoSecrets) Grants(repository, secret string) bool {
	return slices.ContainsFunc(s[secret], func(glob string) bool { return matchesRepository(glob, repository) })
}
