package schedule

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"time"

	"wbbot/internal/bot/ghqueue"
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/store"
	"wbbot/internal/store/steps"
	"wbbot/internal/text/markdown"
)

// maxRecorded bounds the rows that one long outage leaves.
const maxRecorded = 1000

// repoStep is one step for one repository.
type repoStep struct {
	*Scheduler
	lease *steps.Lease
	repo  ghapp.Repo
}

func (sch *Scheduler) step(ctx context.Context, lease *steps.Lease) (next time.Time, err error) {
	repoID, err := strconv.ParseInt(lease.Subject, 10, 64)
	if err != nil {
		return next, err
	}
	repo, err := sch.Threads.Repo(ctx, repoID)
	if err != nil {
		return next, err
	}
	t := repoStep{sch, lease, sch.GitHub.Repo(repo)}
	unread := t.reread(ctx) // a config that cannot be read holds up no firing
	schedules, err := sch.List(ctx, repoID)
	for _, s := range schedules {
		upcoming, planErr := t.plan(ctx, s)
		next, err = steps.Earliest(next, upcoming), errors.Join(err, planErr, t.fire(ctx, s))
	}
	return next, errors.Join(unread, err)
}

// plan stores the firings whose time has come, of which only the latest is due, and returns the next time.
func (t repoStep) plan(ctx context.Context, s thread.Schedule) (time.Time, error) {
	now := t.Now()
	if s.Next.After(now) {
		return s.Next, nil
	}
	line, err := s.Line()
	if err != nil {
		return time.Time{}, err
	}
	var passed []time.Time
	for ; !s.Next.After(now) && !s.Next.IsZero(); s.Next = line.Next(s.Next) {
		passed = append(passed[max(0, len(passed)+1-maxRecorded):], s.Next)
	}
	return s.Next, t.lease.Tx(ctx, func(tx *sql.Tx) error {
		for i, planned := range passed {
			result, note := thread.FiringDue, ""
			switch {
			case s.Paused():
				result, note = thread.FiringSkipped, "paused"
			case i < len(passed)-1:
				result, note = thread.FiringSkipped, "the server was down"
			case s.FromOrg:
				result = thread.FiringQueued
			}
			_, err := tx.ExecContext(ctx, `INSERT INTO firings (repo_id, name, planned_at, result, note) VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT DO NOTHING`, t.repo.ID, s.Name, planned.UnixMilli(), result, note)
			if err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, `UPDATE schedules SET next_at = $3 WHERE repo_id = $1 AND name = $2`, t.repo.ID, s.Name, s.Next.UnixMilli())
		if err != nil || !s.FromOrg {
			return err
		}
		return t.Loop.Wake(ctx, tx, spreadStep, strconv.FormatInt(t.repo.InstallationID, 10))
	})
}

// fire hands a schedule's latest firing to its thread, if that is due. It skips the earlier ones that have not started.
func (t repoStep) fire(ctx context.Context, s thread.Schedule) error {
	type unstarted struct {
		thread.Firing
		actor  string
		result thread.FiringResult
	}
	all, err := store.All(ctx, t.DB, func(row store.Row) (u unstarted, err error) {
		u.Schedule = s.Schedule
		err = row.Scan(store.Time(&u.Planned), &u.actor, &u.result)
		return u, err
	}, `SELECT planned_at, actor, result FROM firings WHERE repo_id = $1 AND result = 'due' AND name = $2
		UNION ALL SELECT planned_at, actor, result FROM firings WHERE repo_id = $1 AND result = 'queued' AND name = $2
		ORDER BY planned_at DESC`, t.repo.ID, s.Name)
	if len(all) == 0 {
		return err
	}
	for _, overtaken := range all[1:] {
		if err := t.record(ctx, overtaken.Record(t.repo.ID, thread.FiringSkipped, "a later firing came first")); err != nil {
			return err
		}
	}
	latest := all[0]
	if latest.result == thread.FiringQueued {
		return nil
	}
	if s.FromOrg {
		if inherited, err := t.stillInherits(ctx, s.Name); !inherited {
			return err
		}
	}
	inv := thread.Invocation{Repo: t.repo.Repo, Firing: &latest.Firing}
	inv.Source, inv.Cause, inv.Actor, inv.At = fmt.Sprintf("%d/%s/%d", t.repo.ID, s.Key(), latest.Planned.UnixMilli()), thread.ByFiring, latest.actor, t.Now()
	if inv.Number, err = t.issue(ctx, s); ghapp.IsRefusal(err) {
		return t.record(ctx, latest.Record(t.repo.ID, thread.FiringFailed, "no issue: "+markdown.OneLine(ghapp.Message(err), 200)))
	} else if err != nil {
		return err
	}
	return t.lease.Tx(ctx, func(tx *sql.Tx) error { return t.start(ctx, tx, inv) })
}

func (t repoStep) record(ctx context.Context, f thread.FiringRecord) error {
	return t.lease.Tx(ctx, func(tx *sql.Tx) error {
		_, err := t.Record(ctx, tx, f)
		return err
	})
}

func (t repoStep) start(ctx context.Context, tx *sql.Tx, inv thread.Invocation) error {
	_, err := tx.ExecContext(ctx, `UPDATE schedules SET issue = $3 WHERE repo_id = $1 AND name = $2`, t.repo.ID, inv.Firing.Schedule.Name, inv.Number)
	if err != nil {
		return err
	}
	if _, err := t.Record(ctx, tx, inv.Firing.Record(t.repo.ID, thread.FiringStarted, "")); err != nil {
		return err
	}
	_, err = t.Threads.Submit(ctx, tx, inv)
	return err
}

// issue returns the schedule's thread, open.
func (t repoStep) issue(ctx context.Context, s thread.Schedule) (number int, err error) {
	marker := ghqueue.Marker(s.Key())
	if number = s.Issue; number != 0 {
		if err := t.reopen(ctx, number); !ghapp.IsGone(err) {
			return number, err
		}
	}
	if number, err = t.repo.FindIssue(ctx, marker); err != nil {
		return 0, err
	} else if number != 0 {
		return number, t.reopen(ctx, number)
	}
	title, body := render.ScheduleIssue(s.Schedule)
	return t.repo.OpenIssue(ctx, title, body+"\n\n"+marker)
}

func (t repoStep) reopen(ctx context.Context, number int) error {
	issue, err := t.repo.Subject(ctx, number, false)
	if err != nil || issue.Open {
		return err
	}
	return t.repo.Reopen(ctx, number)
}
