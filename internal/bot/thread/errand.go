package thread

import (
	"time"

	"wbbot/internal/gitops"
	"wbbot/internal/workbenches"
)

// ErrandKind is a kind of slow work.
type ErrandKind string

// The kinds of errand.
const (
	Finish      ErrandKind = "finish" // inspect an ended run and deliver it by its rule
	Apply       ErrandKind = "apply"
	Update      ErrandKind = "update" // merge the base branch into the pull request; it has no run
	Show        ErrandKind = "show"   // fetch the diff
	PrepareBase ErrandKind = "carry"  // make the commit that a follow-up starts from
	CleanUp     ErrandKind = "tidy"   // remove what the bot pushed for a closed thread
)

// Errand is git work or a download. It runs outside the thread's step, so that it does not delay an answer or a
// cancel. A thread's errands run one at a time, in order.
type Errand struct {
	Key       string     `json:"key"`
	Kind      ErrandKind `json:"kind"`
	Run       int        `json:"run,omitempty"`
	From      Origin     `json:"from,omitzero"`
	CreatedAt time.Time  `json:"created_at"`

	AsPull         bool     `json:"as_pull,omitempty"`
	AllowProtected bool     `json:"allow_protected,omitempty"`
	ProtectedPaths []string `json:"protected_paths,omitempty"`
	SignOff        bool     `json:"sign_off,omitempty"`
	// LeftToGitHub is set once GitHub has been asked to do an [Update] itself.
	LeftToGitHub bool `json:"left_to_github,omitempty"`

	// Planned maps a ref to the commit that was about to be pushed there, so that a retry can tell whether the push
	// arrived.
	Planned map[string]string `json:"planned,omitempty"`
	Report  *Report           `json:"report,omitempty"`
}

// Report is what came of an [Errand].
type Report struct {
	Outcome  *Outcome  `json:"outcome,omitempty"`
	Review   *Review   `json:"review,omitempty"`
	Delivery *Delivery `json:"delivery,omitempty"`
	Diff     string    `json:"diff,omitempty"`
	Start    *Start    `json:"start,omitempty"`
	Removed  []string  `json:"removed,omitempty"` // branches
	// Fixed and Dismissed are the IDs of the earlier findings that a review found to be so.
	Fixed     []string `json:"fixed,omitempty"`
	Dismissed []string `json:"dismissed,omitempty"`
	// Merged maps a pull request of the bot's that turned out to be merged to its last commit.
	Merged map[int]string `json:"merged,omitempty"`
}

// Start is where a follow-up begins.
type Start struct {
	Base            string `json:"base"`
	BuildsOnEarlier bool   `json:"builds,omitempty"`
	IsTargetTip     bool   `json:"is_trunk,omitempty"` // Base is the target branch's tip
	Ref             string `json:"ref,omitempty"`      // the hidden ref that keeps Base, if one was needed
}

// PatchState says whether a run has a patch.
type PatchState string

// The states of a patch.
const (
	PatchNone        PatchState = "none"
	PatchKept        PatchState = "kept"
	PatchTooLarge    PatchState = "too_large"
	PatchUnavailable PatchState = "unavailable"
	PatchInvalid     PatchState = "invalid"
)

// MaxListedFiles bounds the lists in an [Outcome].
const MaxListedFiles = 50

// MaxWarningBytes bounds each warning of an [Outcome].
const MaxWarningBytes = 600

// Outcome sums up what a run left behind. The platform keeps the contents.
type Outcome struct {
	Patch   PatchState `json:"patch"`
	Problem string     `json:"problem,omitempty"` // why the patch is invalid or unavailable

	Changed int                 `json:"changed,omitempty"`
	Added   int                 `json:"added,omitempty"`
	Removed int                 `json:"removed,omitempty"`
	Files   []gitops.FileChange `json:"files,omitempty"`
	// Diff is kept only where it cannot be pushed.
	Diff string `json:"diff,omitempty"`
	// Merge is set if the changes are delivered as a merge. Files then leaves out those that are as the merged commit has them.
	Merge *Merge `json:"merge,omitempty"`
	// Rewritten is set if the run rebased or amended commits that the branch has.
	Rewritten bool `json:"rewritten,omitempty"`

	Verification *workbenches.Verification `json:"verification,omitempty"`

	Returned      []workbenches.OutcomeFile `json:"returned,omitempty"`
	ReturnedCount int                       `json:"returned_count,omitempty"`
	Warnings      []string                  `json:"warnings,omitempty"`
}

// Merge is a commit of the base branch that a run has merged, or is to merge.
type Merge struct {
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	// Assumed is set if the platform does not report the merge. The run was told to make it, or its patch shows it.
	Assumed   bool     `json:"assumed,omitempty"`
	Conflicts []string `json:"conflicts,omitempty"` // the paths, in a merge that is yet to be done
	// DropsBase and DropsOwn are the paths where a finished merge leaves out changes of Branch, or of the branch that it is merged into.
	DropsBase []string `json:"drops_base,omitempty"`
	DropsOwn  []string `json:"drops_own,omitempty"`
}

// Location says where a run's changes are.
type Location struct {
	OnBranch   string `json:"on_branch,omitempty"`   // a branch of the bot's that holds them
	OwnTip     string `json:"own_tip,omitempty"`     // its tip, if nobody else had pushed to it
	Pull       int    `json:"pull,omitempty"`        // the pull request from there
	AgentsPull bool   `json:"agents_pull,omitempty"` // Pull is from the agent's branch, and may hold something else
	Applied    string `json:"applied,omitempty"`     // the target branch's commit that holds them
	BaseRef    string `json:"base_ref,omitempty"`    // the hidden ref that keeps the run's base
}

// Verdict is how a delivery went.
type Verdict string

// The verdicts.
const (
	Pushed         Verdict = "pushed"
	Applied        Verdict = "applied"
	AlreadyApplied Verdict = "already_applied"
	Protected      Verdict = "protected"
	Conflicted     Verdict = "conflicted"
	FromFork       Verdict = "fork"
	HeadGone       Verdict = "head_gone"
	HeadIsDefault  Verdict = "head_is_default"
	NeedsWorkflows Verdict = "needs_workflows"
	NeedsLFS       Verdict = "needs_lfs"
	Unresolved     Verdict = "unresolved" // a merge has conflict markers
	NotMerged      Verdict = "not_merged" // an assumed merge lacks changes of the base branch
	BaseMoved      Verdict = "base_moved" // the merged commit is no longer on the base branch
	Unverified     Verdict = "unverified" // deliver: apply held it back
	PushRefused    Verdict = "push_refused"
	Undelivered    Verdict = "undelivered" // Reason says why
)

// Delivery is one attempt to get changes onto GitHub.
type Delivery struct {
	Verdict      Verdict `json:"verdict"`
	Runs         []int   `json:"runs,omitempty"` // whose patches it was about
	TargetBranch string  `json:"trunk,omitempty"`

	Commit     string `json:"commit,omitempty"`
	Branch     string `json:"branch,omitempty"` // of the bot's, if it holds the changes
	Shared     bool   `json:"shared,omitempty"` // others have pushed to Branch too
	Pull       int    `json:"pull,omitempty"`
	AgentsPull bool   `json:"agents_pull,omitempty"`
	// Differs is set if the changes were verified, or failed to be, on other files than Commit has.
	Differs bool `json:"differs,omitempty"`
	// LeftOn is a branch of the bot's with people's commits that were not applied.
	LeftOn string `json:"left_on,omitempty"`
	// Merge is what an [Update] merged, or could not. For applied changes, it is what the pull request still conflicts with.
	Merge *Merge `json:"merge,omitempty"`

	Paths       []string          `json:"paths,omitempty"`
	Redacted    []string          `json:"redacted,omitempty"`
	Conflicts   []gitops.Conflict `json:"conflicts,omitempty"`
	Reason      string            `json:"reason,omitempty"`
	Suggestions int               `json:"suggestions,omitempty"`
}
