package thread

import "wbbot/internal/workbenches"

// DisplayStatus is a run's state as people see it.
type DisplayStatus string

// The display statuses.
const (
	IsWaiting   DisplayStatus = "waiting" // for room in the budget
	IsQueued    DisplayStatus = "queued"
	IsRunning   DisplayStatus = "running"
	IsAsking    DisplayStatus = "asking"
	IsParked    DisplayStatus = "parked"
	IsCompleted DisplayStatus = "completed"
	IsFailed    DisplayStatus = "failed"
	IsStopped   DisplayStatus = "stopped"
	IsContinued DisplayStatus = "continued" // parked, then answered
)

// DisplayStatuses lists every [DisplayStatus].
var DisplayStatuses = []DisplayStatus{IsAsking, IsParked, IsRunning, IsQueued, IsWaiting, IsCompleted, IsFailed, IsStopped, IsContinued}

// DisplayStatus sums up the run in one word. A run stays "running" until its delivery can be told together with its result.
func (r *Run) DisplayStatus() DisplayStatus {
	switch {
	case r.IsParked():
		return IsParked
	case r.Phase == Finishing:
		return IsRunning
	case r.Ended():
		return r.finalStatus()
	case r.NeedsPerson():
		return IsAsking
	case r.Waiting:
		return IsWaiting
	case r.State.Status == "":
		return IsQueued
	default:
		return IsRunning
	}
}

func (r *Run) finalStatus() DisplayStatus {
	switch {
	case r.Completed():
		return IsCompleted
	case r.ContinuedBy != 0:
		return IsContinued
	case r.State.Status == workbenches.StatusFailed:
		return IsFailed
	default:
		return IsStopped
	}
}
