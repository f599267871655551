package bwrap

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"wbbot/internal/worker/runtime"
)

// What every process sees of the host, read-only.
var (
	systemFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"}
	systemFiles   = []string{"/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/pki/tls/certs", "/etc/pki/ca-trust"}
)

// The host's settings for Maven may hold passwords, so a process gets empty ones from its box.
const mavenFolder, mavenSettings = "/etc/maven", "maven-settings.xml"

// toolchainFiles returns what Debian keeps in /etc of Java, Maven and PostgreSQL, which do not start without it.
// It leaves out the files that are meant for passwords: Java's management folder, and Maven's settings.
func toolchainFiles() (paths []string) {
	for _, pattern := range []string{
		"/etc/java-*/security", "/etc/java-*/*.cfg", "/etc/java-*/*.properties",
		mavenFolder + "/m2.conf", mavenFolder + "/logging", "/etc/postgresql-common/user_clusters",
	} {
		found, _ := filepath.Glob(pattern) // the patterns are valid
		paths = append(paths, found...)
	}
	return paths
}

var systemPaths = sync.OnceValue(func() []string { return slices.Concat(systemFolders, systemFiles, toolchainFiles()) })

func (r Runtime) shown() []string { return slices.Concat(systemPaths(), r.Paths) }

// shows reports whether a process can read the host's path.
func (r Runtime) shows(path string) bool {
	return slices.ContainsFunc(r.shown(), func(folder string) bool {
		below, err := filepath.Rel(folder, path)
		return err == nil && filepath.IsLocal(below)
	})
}

// Hides fails if a process could read one of the paths, under its own name or through a link.
func (r Runtime) Hides(paths ...string) error {
	physical := func(path string) string {
		path, _ = filepath.Abs(path)
		resolved, _ := filepath.EvalSymlinks(path) // what is not there shows nothing
		return cmp.Or(resolved, path)
	}
	resolved := Runtime{}
	for _, path := range r.shown() {
		resolved.Paths = append(resolved.Paths, physical(path))
	}
	for _, path := range paths {
		if resolved.shows(physical(path)) {
			return fmt.Errorf("every run could read %s: keep data and secrets out of /usr, the folders of certificates and WBBOT_SANDBOX_PATHS", path)
		}
	}
	return nil
}

// SearchPath leaves out the folders that a process cannot see.
func (r Runtime) SearchPath() []string { return runtime.SearchPath(r.Paths, r.shows) }
