package runs

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"wbbot/config"
	"wbbot/internal/bot/ghqueue"
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghref"
)

var errStaleSchedules = errors.New("the schedules have not caught up with the config yet")

// schedules answers /wb schedules, or fires the one that it names.
func (t *step) schedules(ctx context.Context, c call, name string) error {
	if c.config.Problem != nil {
		return refusal(render.BadConfig(c.config.Problem))
	}
	all, err := t.Schedules.List(ctx, t.repo.ID)
	if err != nil {
		return err
	}
	if len(all) != len(c.config.Schedules) || slices.ContainsFunc(all, func(s thread.Schedule) bool { return configured(c, s.Name) == nil }) {
		t.rereadSchedules()
		return errStaleSchedules
	}
	switch i := slices.IndexFunc(all, func(s thread.Schedule) bool { return s.Name == name }); {
	case name == "":
		t.reply(c.Origin, render.Schedules(all))
	case i < 0:
		return refusal(render.NoSuchSchedule(name))
	default:
		t.reply(c.Origin, render.Fired(all[i]))
		t.onCommit(func(ctx context.Context, tx *sql.Tx) error {
			return t.Schedules.FireNow(ctx, tx, t.repo.ID, name, c.Actor)
		})
	}
	return nil
}

func configured(c call, name string) *config.Schedule {
	if i := slices.IndexFunc(c.config.Schedules, func(s config.Schedule) bool { return s.Name == name }); i >= 0 {
		return &c.config.Schedules[i]
	}
	return nil
}

func (t *step) rereadSchedules() {
	t.onCommit(func(ctx context.Context, tx *sql.Tx) error { return t.Schedules.Reread(ctx, tx, t.repo.ID) })
}

func (t *step) handleFiring(ctx context.Context, inv thread.Invocation) (err error) {
	c, firing := call{Invocation: inv}, *inv.Firing
	if c.config, err = t.Configs.Load(ctx, t.repo); err != nil {
		return err
	}
	if current := configured(c, firing.Schedule.Name); current != nil {
		firing.Schedule = *current
	} else if c.config.Problem == nil { // a push that we did not hear of
		t.skipFiring(firing, "removed from the config")
		t.rereadSchedules()
		return nil
	}
	if busy := t.runs.Where(func(r *thread.Run) bool { return r.Firing != nil && r.Unfinished() }).Newest(); busy != nil {
		t.skipFiring(firing, "the previous run was unfinished")
		if inv.Actor != "" {
			return refusal(render.StillGoing(busy))
		}
		return nil
	}
	err = t.start(ctx, c, thread.Spec{Workbench: firing.Schedule.Run, Task: firing.Schedule.Task, Firing: &firing})
	if reason, refused := reasonFor(err); refused {
		record := firing.Record(t.repo.ID, thread.FiringFailed, "it could not start")
		record.Cause = reason
		t.recordFiring(firing, record)
	} else if err == nil {
		t.recordRun(t.runs.Newest(), thread.FiringStarted)
	}
	return err
}

// stopIfUnscheduled stops a firing's run that has waited for budget, perhaps for days, if its schedule is gone.
func (t *step) stopIfUnscheduled(ctx context.Context, run *thread.Run) error {
	if !run.Waiting || run.Origin.Cause != thread.ByFiring {
		return nil
	}
	all, err := t.Schedules.List(ctx, t.repo.ID)
	if err == nil && !slices.ContainsFunc(all, func(s thread.Schedule) bool { return s.Name == run.Firing.Schedule.Name }) {
		t.stop(run, thread.Stop{Reason: thread.Unscheduled})
	}
	return err
}

var firingResults = map[thread.DisplayStatus]thread.FiringResult{
	thread.IsCompleted: thread.FiringCompleted,
	thread.IsFailed:    thread.FiringFailed,
	thread.IsStopped:   thread.FiringStopped,
}

// recordResult tells a run's schedule, if it has one, how it ended. A run that overspends has failed too.
func (t *step) recordResult(run *thread.Run) {
	result, final := firingResults[run.DisplayStatus()]
	if run.Firing == nil || !final {
		return
	}
	if result == thread.FiringFailed && run.Stop.Reason == thread.Restored { // no reason to pause the schedule
		result = thread.FiringStopped
	}
	if result == thread.FiringStopped && !run.Withdrawn() && run.Stop.Reason != thread.Parked {
		result = thread.FiringFailed
	}
	t.recordRun(run, result)
}

func (t *step) recordRun(run *thread.Run, result thread.FiringResult) {
	record := run.Firing.Record(t.repo.ID, result, fmt.Sprintf("r%d", run.Tag))
	record.RunID, record.Pull, record.USD, record.Estimated = run.ID, run.Pull, run.Charge(), run.State.Usage.CostEstimated
	if result == thread.FiringFailed || result == thread.FiringStopped {
		record.Cause = t.page().Summary(run).Situation
	}
	t.recordFiring(*run.Firing, record)
}

func (t *step) skipFiring(firing thread.Firing, note string) {
	t.recordFiring(firing, firing.Record(t.repo.ID, thread.FiringSkipped, note))
}

func (t *step) recordFiring(firing thread.Firing, record thread.FiringRecord) {
	t.onCommit(func(ctx context.Context, tx *sql.Tx) error {
		paused, err := t.Schedules.Record(ctx, tx, record)
		if paused {
			t.comment(fmt.Sprintf("paused/%s/%d", t.thread.Ref(), firing.Planned.UnixMilli()), ghqueue.Urgent, ghref.Place{}, render.Paused(firing))
		}
		return err
	})
}
