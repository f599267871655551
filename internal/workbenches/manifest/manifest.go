// Package manifest reads Workbench packages and their workbench.yml.
//
// A manifest that [Load] returns is valid in full, and every file that it names is in its package,
// except that an image may be built from the repository around the package.
// An error in the YAML names its line, its key and its cause.
package manifest

import (
	"path"
	"slices"
)

// File is the manifest's name, at the top of a package.
const File = "workbench.yml"

// RunnerScript runs the instructions as a shell script. Only wbbot's engine has it.
const RunnerScript = "script"

// The runtimes that wbbot's engine has.
const (
	RuntimeLocal  = "local" // the only one that needs no image
	RuntimeDocker = "docker"
)

// Manifest describes a Workbench.
type Manifest struct {
	Spec         *int
	Version      string
	Name         string
	Description  string
	Runner       string
	RunnerConfig string
	Model        *Model
	Instructions string
	Skills       []string
	Tools        []string
	MCPs         []MCP
	Env          map[string]Variable
	Workspaces   map[string]Workspace

	// Spec 0 only.
	Runtime string
	Image   *Image
	Docker  *Docker

	// Spec 1 only.
	Runtimes     map[string]Runtime
	Requirements *Requirements

	runtimeOrder []string
}

// RuntimeNames returns the declared runtimes of either spec, the default first.
func (m *Manifest) RuntimeNames() []string {
	if m.Runtime != "" {
		return []string{m.Runtime}
	}
	return slices.Clone(m.runtimeOrder)
}

// docker returns the settings of the docker runtime, in either spec.
func (m *Manifest) docker() Runtime {
	if m.Runtime == RuntimeDocker {
		return Runtime{Image: m.Image, Docker: m.Docker}
	}
	return m.Runtimes[RuntimeDocker]
}

// DockerImage returns the image of the docker runtime, if the manifest declares one. Build and Context
// are clean paths from the top of the package, and start with ".." if they lie outside it.
func (m *Manifest) DockerImage() (Image, bool) {
	image := m.docker().Image
	switch {
	case image == nil:
		return Image{}, false
	case image.Reference != "":
		return *image, true
	default:
		return Image{Build: path.Clean(image.Build), Context: path.Clean(image.Context)}, true
	}
}

// WantsHostDocker reports whether the docker runtime asks for the socket of the host's Docker engine.
func (m *Manifest) WantsHostDocker() bool {
	settings := m.docker().Docker
	return settings != nil && settings.Engine != nil
}

// Model is the model that a Workbench wants, and the providers that may serve it.
type Model struct {
	ID     string
	Routes []Route
}

// Route is a provider of a model, and its name for it.
type Route struct {
	Provider string
	Model    string
}

// MCP is a tool server that the agent is given.
type MCP struct {
	Name      string
	URL       string
	Transport string
	Headers   map[string]string
}

// Variable is an environment variable that a Workbench reads. It is required unless it says otherwise.
type Variable struct {
	Required *bool
}

// IsRequired reports whether a run needs a value for the variable.
func (v Variable) IsRequired() bool { return v.Required == nil || *v.Required }

// Workspace is a further folder that a Workbench works on. It is required unless it says otherwise.
type Workspace struct {
	Required *bool
	Access   string
}

// IsRequired reports whether a run needs the workspace.
func (w Workspace) IsRequired() bool { return w.Required == nil || *w.Required }

// Runtime is the settings of one place where a Workbench can run.
type Runtime struct {
	Image  *Image
	Docker *Docker
	Class  string
}

// Docker may ask for the host's Docker engine.
type Docker struct {
	Engine *DockerEngine
}

// DockerEngine says whose engine that is.
type DockerEngine struct {
	Mode string
}

// Image is a reference to an image, or how to build one.
type Image struct {
	Reference      string
	Build, Context string
}

// Requirements is the machine that a Workbench needs.
type Requirements struct {
	OS       []string
	Arch     []string
	CPU      *float64
	MemoryGB *float64
	DiskGB   *float64
	GPU      bool
}
