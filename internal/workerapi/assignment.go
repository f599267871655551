package workerapi

import (
	"time"

	"wbbot/internal/workbenches"
)

// Assignment gives a worker a run.
type Assignment struct {
	Claim Claim `json:"claim"`
	// Interrupted is set for a run that the worker already held but is not executing, as after a crash.
	// The worker only hands over what its disk still has, and then reports the ending [Interrupted].
	Interrupted bool `json:"interrupted"`

	Workbench        string            `json:"workbench"` // org/name
	WorkbenchVersion string            `json:"workbench_version"`
	Task             string            `json:"task"`
	Repository       string            `json:"repository"` // owner/name; empty for a run without one
	Ref              string            `json:"ref"`        // empty for the default branch
	Branch           string            `json:"branch"`     // to make in the checkout
	TimeLeft         time.Duration     `json:"time_left"`  // not a moment, since the worker's clock may be wrong
	Model            Model             `json:"model,omitzero"`
	MaxCostUSD       float64           `json:"max_cost_usd,omitempty"` // for a worker that calls the model itself
	Secrets          map[string]string `json:"secrets"`                // only those that the Workbench lists
	// OwnSecrets are the names of those for a personal worker, which gets none of the server's and fills in its own.
	OwnSecrets []string `json:"own_secrets,omitempty"`
	// GrantedSecrets take their place for a repository's own Workbench. The worker fills in those that it grants to the repository.
	GrantedSecrets []string      `json:"granted_secrets,omitempty"`
	HasContext     bool          `json:"has_context,omitempty"` // [Run.Context] gives files that the task names
	Continuation   *Continuation `json:"continuation,omitempty"`

	Environment  Environment       `json:"environment,omitzero"`
	SetupSecrets map[string]string `json:"setup_secrets,omitempty"` // the values of the environment's secrets
	// Image is what the run executes in: the environment's or the Workbench's own, as the engine has chosen.
	Image Image `json:"image,omitzero"`

	// These are as in [workbenches.Extras].
	DiffBase   string `json:"diff_base,omitempty"`
	BaseBranch string `json:"base_branch,omitempty"`
	Merge      string `json:"merge,omitempty"`

	History History `json:"history"`
}

// Model is the one model that a run may call. It is stored with the run, so a field's tag is part of the database's format.
type Model struct {
	Provider Provider `json:"provider"`
	ID       string   `json:"id"`   // lab/model
	Name     string   `json:"name"` // what the provider calls it

	Effort workbenches.Effort `json:"effort,omitempty"`
	// Own is set if a personal worker calls the provider itself, with its own key, and logs the cost.
	Own bool `json:"own,omitempty"`
}

// Continuation is what a run takes over from the earlier runs of its session.
type Continuation struct {
	HasMemory bool `json:"has_memory"` // [Run.GetMemory] gives the agent's conversation
	HasPatch  bool `json:"has_patch"`  // [Run.EarlierPatch] gives changes to make in the checkout
	// Merged is the commit that the earlier runs merged, if that is not published. The run begins with its merge in progress.
	// The patch then applies after [Run.EarlierTaken].
	Merged string `json:"merged,omitempty"`
	// Ref is checked out in place of the assignment's. It is the commit that the patch applies to, or the assignment's Branch,
	// where the session was published. If that branch is gone, the assignment's Ref counts after all.
	Ref string `json:"ref,omitempty"`
	// Summary is for an agent that does not get its conversation back. It is empty if the task has one.
	Summary string `json:"summary,omitempty"`
}

// MaxMemoryBytes bounds an agent's conversation, as a worker packs it.
const MaxMemoryBytes = 64 << 20

// History is what the engine has of a run so far. A run that has events is replayed from them.
type History struct {
	Events   []workbenches.Event `json:"events"`
	Commands []Command           `json:"commands"`
	// Received counts the entries that have arrived under this claim.
	Received int64 `json:"received"`
	// OutcomeSaved is set if the engine has an outcome that was taken after the last of Events.
	OutcomeSaved bool `json:"outcome_saved"`
}

// Repository says that a run's repository can be fetched from [GitPath].
type Repository struct {
	// CacheKey is the same for all runs that may share fetched objects. It is safe as a file's name.
	CacheKey string `json:"cache_key"`
}
