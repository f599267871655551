package environment

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"wbbot/internal/worker/git"
	"wbbot/internal/worker/runtime"
)

// usualKeyFiles count in any folder, for a repository that names none.
var usualKeyFiles = set(`
	go.mod go.sum go.work go.work.sum
	package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml pnpm-workspace.yaml bun.lock bun.lockb deno.json deno.lock
	.npmrc .yarnrc.yml .nvmrc .node-version
	pyproject.toml setup.py setup.cfg poetry.lock uv.lock pdm.lock Pipfile Pipfile.lock .python-version
	Cargo.toml Cargo.lock rust-toolchain rust-toolchain.toml
	pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts gradle.lockfile gradle-wrapper.properties libs.versions.toml
	Gemfile Gemfile.lock composer.json composer.lock mix.exs mix.lock packages.lock.json Directory.Packages.props pubspec.yaml pubspec.lock
	.tool-versions mise.toml`)

func set(names string) map[string]bool {
	members := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		members[name] = true
	}
	return members
}

func (e *Environment) isKeyFile(file string) bool {
	if len(e.KeyFiles) > 0 {
		return slices.ContainsFunc(e.KeyFiles, func(glob string) bool {
			return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob+"/**", file)
		})
	}
	name := path.Base(file)
	isForPip := strings.HasSuffix(name, ".txt") && (strings.Contains(file, "requirements") || strings.HasPrefix(name, "constraints"))
	return usualKeyFiles[name] || isForPip || strings.HasSuffix(name, ".csproj")
}

// contentsOf digests the key files of an index or a commit. A submodule counts as one, since it may hold any.
func (e *Environment) contentsOf(entries []git.Entry) string {
	var keyFiles []string
	for _, entry := range entries {
		if e.isKeyFile(entry.Path) || entry.IsSubmodule() && len(e.KeyFiles) == 0 {
			keyFiles = append(keyFiles, entry.Path+" "+entry.ID)
		}
	}
	slices.Sort(keyFiles)
	return digest(keyFiles...)
}

// systemOf digests the programs that a box has: an image, or the worker's own as they were last installed.
func systemOf(box *runtime.Box) string {
	traits := box.Traits()
	if traits.Image != "" {
		return digest(traits.Image)
	}
	facts := []string{traits.Description}
	for _, folder := range box.SearchPath() {
		if info, err := os.Stat(folder); err == nil {
			facts = append(facts, folder, fmt.Sprint(info.ModTime().UnixNano()))
		}
	}
	return digest(facts...)
}

// key names the shared snapshot. It has the names of the secrets, so that a new value for one costs no rebuild.
func (e *Environment) key() string {
	return digest(e.Owner, e.system, digest(assignments(e.Vars)...), digest(slices.Sorted(slices.Values(e.Secrets))...), e.Setup, e.contents)
}

func digest(fields ...string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", fields)))
}
