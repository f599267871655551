package thread

import (
	"time"

	"wbbot/config"
)

// FailuresToPause is how many firings in a row must fail for a schedule to pause.
const FailuresToPause = 5

// Firing is one occasion of a schedule.
type Firing struct {
	Schedule config.Schedule `json:"schedule"`
	Planned  time.Time       `json:"planned"`
}

// FiringResult is what became of a [Firing].
type FiringResult string

// The results.
const (
	FiringQueued    FiringResult = "queued" // of an organization's schedule, until it is this repository's turn
	FiringDue       FiringResult = "due"
	FiringStarted   FiringResult = "started"
	FiringSkipped   FiringResult = "skipped"
	FiringCompleted FiringResult = "completed"
	FiringFailed    FiringResult = "failed"
	FiringStopped   FiringResult = "stopped"
)

// Schedule is a schedule of the config and how it is doing.
type Schedule struct {
	config.Schedule
	RepoID   int64
	Next     time.Time
	Issue    int // its thread, once it has fired
	Failures int
	Last     FiringRecord // zero if it has never fired
}

// FiringRecord is what became of one firing in one repository.
type FiringRecord struct {
	RepoID  int64        `json:"-"`
	Name    string       `json:"-"`
	Planned time.Time    `json:"-"`
	Result  FiringResult `json:"-"`
	Note    string       `json:"-"` // a few plain words of ours, or the run's tag

	RunID     string  `json:"run_id,omitempty"`
	Cause     string  `json:"cause,omitempty"` // why it failed or stopped, in Markdown
	Pull      int     `json:"pull,omitempty"`
	USD       float64 `json:"usd,omitempty"`
	Estimated bool    `json:"estimated,omitempty"`
}

// Record begins the record of a firing in a repository.
func (f Firing) Record(repoID int64, result FiringResult, note string) FiringRecord {
	return FiringRecord{RepoID: repoID, Name: f.Schedule.Name, Planned: f.Planned, Result: result, Note: note}
}

// IsOfOrgSchedule reports whether an organization's schedule started the run at a planned time. It is then one of
// many, and nobody waits for it.
func (r *Run) IsOfOrgSchedule() bool {
	return r.Origin.Cause == ByFiring && r.Origin.Actor == "" && r.Firing.Schedule.FromOrg
}

// Paused reports whether the schedule has failed too often to go on by itself.
func (s Schedule) Paused() bool { return s.Failures >= FailuresToPause }

// Key is the key of the schedule's issue.
func (s Schedule) Key() string { return "schedule/" + s.Name }
