package workerapi

import (
	"slices"
	"strings"
)

// Heartbeat says that a worker is alive, and what it can do.
type Heartbeat struct {
	Worker   string  `json:"worker"` // its slug
	Slots    int     `json:"slots"`
	Draining bool    `json:"draining"` // it is stopping, and takes no more runs
	Machine  Machine `json:"machine"`
}

// Machine is what a worker offers a Workbench. The engine refuses a run that no machine can take.
// It is stored as JSON, so a field's tag is part of the database's format.
type Machine struct {
	Fault       string            `json:"fault,omitempty"` // why it can run nothing, and how to mend that
	Sandboxed   bool              `json:"sandboxed"`
	OS          string            `json:"os"`
	Arch        string            `json:"arch"`
	CPUs        float64           `json:"cpus"`
	MemoryGB    float64           `json:"memory_gb"`
	RunMemoryGB float64           `json:"run_memory_gb"` // what one run may use
	Runners     map[string]Runner `json:"runners"`       // by their names in a manifest
	Programs    []string          `json:"programs"`      // on a run's PATH
	Containers  Containers        `json:"containers,omitzero"`
}

// Runner describes one of a machine's runners.
type Runner struct {
	Fault         string     `json:"fault,omitempty"`          // why it cannot start, and how to mend that
	Providers     []Provider `json:"providers,omitempty"`      // whose APIs it speaks; none if it needs no model
	SkillPrograms []string   `json:"skill_programs,omitempty"` // what it needs on the PATH to load skills
}

// Provider is a service that serves models. Its value is a run's connection.
type Provider string

// The providers.
const (
	Anthropic  Provider = "anthropic"
	OpenRouter Provider = "openrouter"
	OpenAI     Provider = "openai"
)

// Providers lists them in order of preference.
var Providers = []Provider{Anthropic, OpenRouter, OpenAI}

// KeyVariable is the environment variable that holds the provider's key.
func (p Provider) KeyVariable() string { return strings.ToUpper(string(p)) + "_API_KEY" }

// IsModelKey reports whether a variable is that of a provider's key.
func IsModelKey(name string) bool {
	return slices.ContainsFunc(Providers, func(p Provider) bool { return p.KeyVariable() == name })
}

const (
	// BundledRunner is the runner of the bundled agents.
	BundledRunner = "opencode"
	// ToolServer names the MCP server through which a worker gives an agent wbbot's own tools.
	ToolServer = "wb"
)

// Capacity is a worker's request for work.
type Capacity struct {
	Worker    string   `json:"worker"`
	FreeSlots int      `json:"free_slots"`
	Active    []string `json:"active"` // the IDs of the runs that it is executing
}

// Finding is the state of one part of an engine or a worker, for wbbot doctor.
type Finding struct {
	Part     string
	Detail   string // what works
	Fault    error  // what does not, and how to mend it
	Optional bool   // the bundled Workbenches do without it
}

// NewFinding returns a finding with the fault if there is one, and otherwise with the detail.
func NewFinding(part, detail string, fault error) Finding {
	if fault != nil {
		return Finding{Part: part, Fault: fault}
	}
	return Finding{Part: part, Detail: detail}
}
