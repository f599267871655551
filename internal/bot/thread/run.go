package thread

import (
	"cmp"
	"slices"
	"time"

	"wbbot/config"
	"wbbot/internal/github/ghref"
	"wbbot/internal/workbenches"
)

// ParkedFor is how long a parked run waits for its answer.
const ParkedFor = 7 * 24 * time.Hour

// Phase is how far the bot has brought a run.
type Phase string

// The phases, in order. Only a follow-up has the first two.
const (
	AwaitingEarlier Phase = "preparing" // waits for the earlier run to end
	PreparingBase   Phase = "carrying"  // waits for a commit that holds the earlier changes
	Admitting       Phase = "admitting" // waits for room in the day's budget
	Launching       Phase = "launching" // the platform may or may not have it
	Live            Phase = "live"
	Finishing       Phase = "finishing" // ended; its outcome is being delivered
	Done            Phase = "done"
)

// Run is the bot's record of one run.
type Run struct {
	ID        string    `json:"id"`
	Thread    Ref       `json:"thread"`
	Tag       int       `json:"tag"`
	Origin    Origin    `json:"origin"`
	CreatedAt time.Time `json:"created_at"`
	Spec
	AliasTask string      `json:"alias_task,omitempty"`
	Version   Version     `json:"version"`
	Model     ModelChoice `json:"model,omitzero"`
	Needs     Needs       `json:"needs,omitzero"`
	Target    Target      `json:"ground"`
	Rules     Rules       `json:"rules"`
	FollowUp  *FollowUp   `json:"follow_up,omitempty"`
	Retries   int         `json:"retries,omitempty"` // the tag of the run that it is a retry of
	// Opener is set for each run that carries on the conversation which opened this pull request.
	Opener *Opener `json:"opener,omitempty"`
	// ReviewThreads are those that such a run may answer.
	ReviewThreads []ReviewThread `json:"review_threads,omitempty"`

	Phase   Phase `json:"phase"`
	Waiting bool  `json:"waiting,omitempty"` // other runs have reserved the rest of the day's budget
	// Launch is stored before it is sent, so that every try is the same, and dropped once accepted.
	Launch     *workbenches.RunRequest `json:"launch,omitempty"`
	PlatformID string                  `json:"platform_id,omitempty"`
	State      workbenches.State       `json:"state"`
	// Queue is where it last stood, while it had to wait for a worker.
	Queue *workbenches.QueuePlace `json:"queue,omitempty"`
	// TakenAt is when a worker took a run that has an environment, by the platform's clock. Its time limit counts from then.
	TakenAt time.Time `json:"taken_at,omitzero"`
	// Began is when the bot saw it start. Deadlines go by that, as the platform has a clock of its own.
	Began    time.Time  `json:"began,omitzero"`
	Minutes  int        `json:"minutes,omitempty"` // elapsed, while it is live
	Requests []*Request `json:"requests,omitempty"`
	Outbox   []Message  `json:"outbox,omitempty"`
	Queued   []string   `json:"queued,omitempty"` // people's messages whose turn has not come
	// ContinuedBy is the follow-up that took the run up after it was parked.
	ContinuedBy int    `json:"continued_by,omitempty"`
	LastSteer   Origin `json:"last_steer,omitzero"` // whom to tell if it is rejected
	// Steers are the steering messages that the engine has neither delivered nor rejected yet, by its ID for each.
	Steers  map[string]Message `json:"steers,omitempty"`
	Backoff Backoff            `json:"trouble,omitzero"`
	Stop    Stop               `json:"stop,omitzero"`
	// FromBackup is set from a restore until the bot knows whether the run is still going.
	FromBackup bool `json:"from_backup,omitempty"`
	// CostDue is set while the platform may still say what an ended run cost.
	CostDue time.Time `json:"cost_due,omitzero"`

	Outcome  *Outcome  `json:"outcome,omitempty"`
	Review   *Review   `json:"review,omitempty"`
	Delivery *Delivery `json:"delivery,omitempty"` // the latest attempt
	Location
}

// Version is the Workbench version that a [Spec] resolved to.
type Version struct {
	Name   string `json:"name"` // org/name
	Number string `json:"number"`
	ID     string `json:"id"`
	Free   bool   `json:"free,omitempty"` // a script, which uses no model
}

// ModelChoice is the model and the effort that were chosen for a run. What is empty is left to the platform.
type ModelChoice struct {
	ID     string             `json:"id,omitempty"` // lab/model
	Effort workbenches.Effort `json:"effort,omitempty"`
	// LeftOut is set if the run went without them, because the hosted platform takes neither.
	LeftOut bool `json:"left_out,omitempty"`
}

// Needs is what the repository's config asked of the platform when the run began.
type Needs struct {
	Environment bool `json:"environment,omitempty"`
	Verify      bool `json:"verify,omitempty"`
	NoSecrets   bool `json:"no_secrets,omitempty"`
	// LeftOut is set if the run went without them, because the hosted platform offers none.
	LeftOut bool `json:"left_out,omitempty"`
}

// Target is the code that a run starts from, and where its changes belong.
type Target struct {
	Base string `json:"base"`           // the commit that it checks out
	Head string `json:"head,omitempty"` // the pull request's commit, for its check and review
	// TargetBranch is the branch that the changes are meant for: a pull request's head, or on an issue the default.
	TargetBranch string `json:"trunk,omitempty"`
	Branch       string `json:"branch"` // the run's own, without BranchPrefix
	// BaseBranch is a pull request's base when the run began, and MergeBase the last commit that it shared with Base.
	// They are empty if GitHub did not say.
	BaseBranch string `json:"base_branch,omitempty"`
	MergeBase  string `json:"merge_base,omitempty"`
	// Reviewed is the commit that the same Workbench last reviewed, if the run is to look only at what is new since.
	Reviewed string `json:"reviewed,omitempty"`
	// Foreign is set when Base comes from a fork. Such a commit is never pushed to a branch of the repository.
	Foreign bool           `json:"foreign,omitempty"`
	Deliver config.Deliver `json:"deliver"`
}

// Rules are the config as it stood when the run began.
type Rules struct {
	Who            config.Role        `json:"who"`
	ProtectedPaths []string           `json:"protected_paths"`
	SkipPaths      []string           `json:"skip_paths,omitempty"` // they get no findings
	SignOff        bool               `json:"sign_off,omitempty"`
	Permissions    config.Permissions `json:"permissions,omitzero"`
	ParkAfter      time.Duration      `json:"park_after"`
	MaxMinutes     int                `json:"max_minutes"`
	RunUSD         float64            `json:"run_usd"`
	// ShrinksToFit lets RunUSD shrink to what is left of the day.
	ShrinksToFit bool    `json:"takes_the_rest,omitempty"`
	DayUSD       float64 `json:"day_usd"`
}

// FollowUp ties a run to the one that it continues.
type FollowUp struct {
	Of int `json:"of"`
	// Stacked marks a scheduled run that adds to the previous firing's pull request, but does not continue its
	// conversation.
	Stacked bool `json:"stacked,omitempty"`
	// BuildsOnEarlier is set when the run's base holds the earlier run's changes and the target branch does not.
	BuildsOnEarlier bool `json:"builds,omitempty"`
	// EarlierDiff holds the earlier changes as a diff, where GitHub would not take them as a commit.
	EarlierDiff string `json:"uncarried,omitempty"`
	// Replays are answers to give, once each, if the agent asks the same again.
	Replays []Request `json:"replays,omitempty"`
}

// Backoff tracks consecutive failed calls to the platform, to space out the retries and give up in the end.
type Backoff struct {
	Failures int       `json:"failures"`
	Since    time.Time `json:"since"`
	RetryAt  time.Time `json:"retry_at"`
}

// Stop is why the bot ended a run, or never started it.
type Stop struct {
	Reason StopReason `json:"reason"`
	By     string     `json:"by,omitempty"`
	Detail string     `json:"detail,omitempty"` // Markdown of ours
	At     time.Time  `json:"at"`
}

// StopReason is a kind of [Stop].
type StopReason string

// The reasons.
const (
	Cancelled   StopReason = "cancelled"
	Parked      StopReason = "parked"
	OverCost    StopReason = "cost"
	OverTime    StopReason = "time"
	OverAsking  StopReason = "asking"
	Outdated    StopReason = "outdated"
	Closed      StopReason = "closed"
	Uninstalled StopReason = "uninstalled"
	Unscheduled StopReason = "unscheduled" // its schedule was removed while it waited for budget
	Refused     StopReason = "refused"
	Lost        StopReason = "lost"
	Restored    StopReason = "restored" // it was unfinished in a back-up, and may have been finished since
)

// MarkRestored notes that the run's record comes from a back-up.
func (r *Run) MarkRestored() {
	if r.FromBackup = !r.Ended(); r.Ended() {
		r.Outbox = nil // a message that the run missed would start a follow-up
	}
	if r.Phase == Finishing && r.Stop.Reason == "" { // its errand must not deliver it again
		r.Stop = Stop{Reason: Restored, At: r.State.EndedAt}
	}
}

// Ended reports whether the agent has stopped working.
func (r *Run) Ended() bool { return r.Phase == Finishing || r.Phase == Done }

// IsLive reports whether the run is working or about to, and is not being stopped.
func (r *Run) IsLive() bool { return !r.Ended() && r.Stop.Reason == "" }

// Started reports whether the run has reached the platform, or may yet.
func (r *Run) Started() bool { return !r.Ended() || r.PlatformID != "" }

// HasCheck reports whether the run shows as a check on a pull request's head.
func (r *Run) HasCheck() bool { return r.Target.Head != "" && !r.Reply }

// AskedIn reports whether the run was asked for in the same review thread as a comment, or like it in none.
func (r *Run) AskedIn(place ghref.Place) bool {
	return r.Origin.Place.ReviewThread == place.ReviewThread
}

// MayPostFindings is false for a run that only answers a question, or replies in a review thread.
func (r *Run) MayPostFindings() bool {
	return !r.ReadOnly && (!r.Reply || r.Origin.Place.ReviewThread == 0)
}

// IsOutdated reports whether a run that started by itself is about another commit than the pull request's head.
func (r *Run) IsOutdated(head string) bool {
	return r.Quiet && r.Target.Head != head || r.FixesCheck() && r.Occasion.Failure.Commit != head
}

// Completed reports whether the run ended well.
func (r *Run) Completed() bool { return r.Ended() && r.State.Status == workbenches.StatusCompleted }

// Withdrawn reports whether people no longer want the run, even if it managed to complete.
func (r *Run) Withdrawn() bool {
	return slices.Contains([]StopReason{Cancelled, Outdated, Closed, Uninstalled, Unscheduled, Restored}, r.Stop.Reason)
}

// IsParked reports whether the run has stopped, or is stopping, until someone answers.
func (r *Run) IsParked() bool { return r.Stop.Reason == Parked && r.NeedsPerson() }

// NeedsPerson reports whether one of the run's requests is open.
func (r *Run) NeedsPerson() bool { return slices.ContainsFunc(r.Requests, (*Request).IsOpen) }

// Unfinished reports whether the run may still do work.
func (r *Run) Unfinished() bool { return !r.Ended() || r.IsParked() }

// Active reports whether the run still needs steps, even if no new command arrives.
func (r *Run) Active() bool {
	return r.Phase != Done || r.NeedsPerson() || !r.CostDue.IsZero() || len(r.Outbox) > 0
}

// HasPatch reports whether the run is known to have changed files.
func (r *Run) HasPatch() bool { return r.Outcome != nil && r.Outcome.Patch == PatchKept }

// Verification returns what came of the repository's checks on the run's patch, or nil.
func (r *Run) Verification() *workbenches.Verification {
	if r.Outcome == nil {
		return nil
	}
	return r.Outcome.Verification
}

// IsUnverified reports whether the run's patch should have passed the repository's checks, and did not.
func (r *Run) IsUnverified() bool { return r.Verification() != nil && !r.Verification().Verified }

// StartedAt is when the run's time began to count, by the platform's clock. It is zero before that.
func (r *Run) StartedAt() time.Time { return cmp.Or(r.TakenAt, r.State.StartedAt) }

// Merged returns the merge that the run's changes are delivered as, or nil.
func (r *Run) Merged() *Merge {
	if r.Outcome == nil {
		return nil
	}
	return r.Outcome.Merge
}

// Continues reports whether the run takes up an earlier one's conversation.
func (r *Run) Continues() bool { return r.FollowUp != nil && !r.FollowUp.Stacked }

// BuildsOnEarlier reports whether the run began from changes that the target branch lacked.
func (r *Run) BuildsOnEarlier() bool { return r.FollowUp != nil && r.FollowUp.BuildsOnEarlier }

// OffersChanges reports whether /wb apply has something to do with the run.
func (r *Run) OffersChanges() bool {
	uninspected := r.Outcome == nil && r.PlatformID != ""
	return r.Phase == Done && (r.HasPatch() || r.BuildsOnEarlier() && r.PlatformID != "" || uninspected)
}

// Charge is what the run counts for in a budget. One that began and ended
// without saying what it cost is charged its whole limit.
func (r *Run) Charge() (usd float64) {
	usd, known := r.State.Usage.Cost()
	if !known && r.Ended() && !r.Version.Free && !r.State.StartedAt.IsZero() {
		return r.Rules.RunUSD
	}
	return usd
}

// Audience is whom the run's questions mention.
func (r *Run) Audience() []string {
	if r.Firing != nil && r.Origin.Cause == ByFiring && len(r.Firing.Schedule.Notify) > 0 {
		return r.Firing.Schedule.Notify
	}
	switch {
	case r.Origin.Actor != "":
		return []string{r.Origin.Actor}
	case r.Opener != nil:
		return r.Opener.Audience
	default:
		return nil
	}
}

// StatusKey is the key of the run's status comment.
func (r *Run) StatusKey() string { return "status/" + r.ID }

// ReviewKey is the key of the review that holds the run's findings.
func (r *Run) ReviewKey() string { return "review/" + r.ID }
