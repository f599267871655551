package workerapi

import (
	"fmt"
	"strconv"
	"strings"

	"wbbot/internal/workbenches/manifest"
)

// Environment is what the config on a repository's default branch asks for its runs.
// It is stored with a run, so a field's tag is part of the database's format.
type Environment struct {
	// Owner names the repository for good, through a rename too. Snapshots and built images are never shared between two.
	Owner string `json:"owner,omitempty"`

	Image    Image             `json:"image,omitzero"`
	Vars     map[string]string `json:"vars,omitempty"`
	Secrets  []string          `json:"secrets,omitempty"` // names; see [Assignment.SetupSecrets]
	Setup    string            `json:"setup,omitempty"`
	KeyFiles []string          `json:"key_files,omitempty"` // globs; none means the usual manifests and lock files
	Start    string            `json:"start,omitempty"`
	Verify   []string          `json:"verify,omitempty"`
}

// Image is a reference to an image, or how to build one. The zero value is the worker's own system.
type Image struct {
	Reference string `json:"reference,omitempty"`
	// Build is a Dockerfile and Context a folder, both as clean paths from the top of the source.
	Build   string `json:"build,omitempty"`
	Context string `json:"context,omitempty"`
	// InPackage says that the source is the Workbench's package. Otherwise it is the repository's default branch.
	InPackage bool `json:"in_package,omitempty"`
}

// Containers describes a machine's container engine.
type Containers struct {
	Engine string `json:"engine,omitempty"` // podman or docker; empty if there is none that works
	Fault  string `json:"fault,omitempty"`  // why there is none, and how to mend that
}

// ByConfig is who asks for one of [Environment.Secrets].
const ByConfig = "the repository's config"

// SecretNotGranted is the error for a secret that a repository's config or own Workbench asks for. Where is the server, or a personal worker.
func SecretNotGranted(asker, name, repository, where string) error {
	return fmt.Errorf("%[4]s asks for the secret %[1]s, which is not granted to it: "+
		"on %[2]s, add %[1]s=%[3]s to WBBOT_REPO_SECRETS and set WBBOT_SECRET_%[1]s", name, where, repository, asker)
}

// NeedsSecret reports whether a Workbench cannot run without a secret that it lists. For an agent, the model proxy stands in for a model's key.
func NeedsSecret(wanted *manifest.Manifest, name string) bool {
	return wanted.Env[name].IsRequired() && (wanted.Runner == manifest.RunnerScript || !IsModelKey(name))
}

const gitHubOwner = "github-"

// GitHubOwner is the [Environment.Owner] of a repository that the App serves.
func GitHubOwner(repoID int64) string { return gitHubOwner + strconv.FormatInt(repoID, 10) }

// RepoID undoes [GitHubOwner]. It is 0 for any other repository.
func (e Environment) RepoID() int64 {
	id, _ := strconv.ParseInt(strings.TrimPrefix(e.Owner, gitHubOwner), 10, 64)
	return id
}
