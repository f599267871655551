package config

import (
	"cmp"
	"errors"
	"slices"

	"wbbot/internal/text/yamlfile"
)

// OrgRepo is the name of the repository that holds its owner's config.
const OrgRepo = ".github"

// OrgPaths are the names that an organization's config may have in [OrgRepo].
var OrgPaths = []string{".github/wbbot-org.yml", ".github/wbbot-org.yaml"}

// IsPath reports whether a repository's file could be a config of either kind.
func IsPath(path string) bool { return slices.Contains(Paths, path) || slices.Contains(OrgPaths, path) }

// File is a config file's text, and what messages call it. The zero value is the lack of a file.
type File = yamlfile.File

// Problem is what is wrong with a config, and the file that it is in.
type Problem = yamlfile.FileError

// Files are what one repository's config is made of.
type Files struct {
	Repo     string // owner/name, or the name alone
	Own, Org File
}

// Merged is a config that knows where its values were written.
type Merged struct {
	Repo
	places yamlfile.Places
}

// FileOf names the file that sets a key, such as aliases.lint.model. For a default, it names the repository's own.
func (m Merged) FileOf(key string) string { return cmp.Or(m.places[key].File, Paths[0]) }

// Parse reads the repository's file over its organization's. Beside a problem it returns what it could read. That is
// of use only if each file was once valid, and they now contradict each other.
func (f Files) Parse() (Merged, *Problem) {
	if f.Org.Name != "" && !f.Inherits() {
		f.Org = File{}
	}
	merged, problem := f.parse()
	merged.Schedules = slices.DeleteFunc(merged.Schedules, func(s Schedule) bool { return !s.firesIn(f.Repo) })
	for i := range merged.Schedules {
		merged.Schedules[i].Repos = nil
	}
	return merged, problem
}

// ParseOrg reads an organization's file by itself, with all its schedules.
func ParseOrg(file File) (Merged, *Problem) { return Files{Org: file}.parse() }

// Inherits reports whether the repository's file leaves "inherit" on.
func (f Files) Inherits() bool {
	alone, _ := Files{Own: f.Own}.parse() // its mistakes may be none once it is merged
	return alone.Inherit
}

func (f Files) parse() (Merged, *Problem) {
	r := &reader{Repo: DefaultRepo(), orgFile: f.Org.Name}
	for _, file := range []File{f.Own, f.Org} {
		if len(file.Content) > MaxRepoBytes {
			return Merged{Repo: r.Repo}, &Problem{File: file.Name, Err: ErrTooLarge}
		}
	}
	places, err := yamlfile.ReadMerged(f.Own, f.Org, r.read)
	problem, _ := errors.AsType[*Problem](err)
	return Merged{r.Repo, places}, problem
}
