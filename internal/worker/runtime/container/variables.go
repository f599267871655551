package container

import (
	"path/filepath"
	"strings"

	"wbbot/internal/worker/runtime"
)

// cacheFolders are the variables by which images send a tool's downloads to a folder of theirs, which is read-only here.
// Each goes to the tool's usual place in HOME.
var cacheFolders = map[string]string{
	"GOPATH": "go", "GOMODCACHE": "go/pkg/mod", "GOCACHE": ".cache/go-build", "CARGO_HOME": ".cargo",
	"NPM_CONFIG_CACHE": ".npm", "npm_config_cache": ".npm", "YARN_CACHE_FOLDER": ".cache/yarn", "DENO_DIR": ".cache/deno",
	"PIP_CACHE_DIR": ".cache/pip", "UV_CACHE_DIR": ".cache/uv", "POETRY_CACHE_DIR": ".cache/pypoetry",
	"MAVEN_CONFIG": ".m2", "GRADLE_USER_HOME": ".gradle", "COMPOSER_HOME": ".composer", "BUNDLE_APP_CONFIG": ".bundle",
	"XDG_CACHE_HOME": ".cache", "XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state",
}

// variables returns the image's ENV. Of two values for a name the later counts, so a process's own PATH and HOME replace the image's.
func (r Runtime) variables(box *runtime.Box) (env []string) {
	for _, variable := range r.image.Config.Env {
		name, _, _ := strings.Cut(variable, "=")
		if folder, isCache := cacheFolders[name]; isCache {
			variable = name + "=" + filepath.Join(box.Inside(runtime.Home), folder)
		}
		env = append(env, variable)
	}
	return env
}

// SearchPath is the image's PATH, and then the folder of the programs that the worker lends.
func (r Runtime) SearchPath() []string {
	path := "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	for _, variable := range r.image.Config.Env {
		if value, found := strings.CutPrefix(variable, "PATH="); found {
			path = value
		}
	}
	return append(filepath.SplitList(path), toolsFolder)
}
