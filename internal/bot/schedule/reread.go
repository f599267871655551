package schedule

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"time"

	"wbbot/config"
	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/ghref"
	"wbbot/internal/github/repoconfig"
	"wbbot/internal/store"
	"wbbot/internal/store/steps"
)

// RereadOrg has an organization's config read again once tx commits, and its schedules passed on to the repositories.
func (sch *Scheduler) RereadOrg(ctx context.Context, tx *sql.Tx, installationID int64) error {
	return sch.Loop.Wake(ctx, tx, repoconfig.OrgStep, strconv.FormatInt(installationID, 10))
}

// passOn reads an organization's config once, and wakes its repositories, which then need no request of their own.
func (sch *Scheduler) passOn(ctx context.Context, lease *steps.Lease) (never time.Time, err error) {
	installationID, err := strconv.ParseInt(lease.Subject, 10, 64)
	if err != nil {
		return never, err
	}
	if err := sch.Configs.RefreshOrg(ctx, installationID); err != nil && !ghapp.IsRefusal(err) {
		return never, err
	}
	repos, err := sch.Threads.Repos(ctx)
	if err != nil {
		return never, err
	}
	repos = slices.DeleteFunc(repos, func(r ghref.Repo) bool { return r.InstallationID != installationID })
	slices.SortFunc(repos, func(a, b ghref.Repo) int { return cmp.Compare(a.ID, b.ID) }) // one order of locks, so no deadlock
	for batch := range slices.Chunk(repos, 100) {
		err := lease.Tx(ctx, func(tx *sql.Tx) (err error) {
			for _, repo := range batch {
				err = errors.Join(err, sch.wake(ctx, tx, repo.ID))
			}
			return err
		})
		if err != nil {
			return never, err
		}
	}
	return never, nil
}

// reread brings the schedules in line with the last valid config. It asks GitHub only if the repository's own file
// may have changed.
func (t repoStep) reread(ctx context.Context) error {
	var changes int64
	err := t.DB.QueryRowContext(ctx, `SELECT changes FROM schedule_sources WHERE repo_id = $1`, t.repo.ID).Scan(&changes)
	if errors.Is(err, sql.ErrNoRows) { // it has left the installation
		return nil
	} else if err != nil {
		return err
	}
	load := t.Configs.LastValid
	if changes != 0 {
		load = t.Configs.Load
	}
	loaded, err := load(ctx, t.repo)
	if err != nil && !ghapp.IsRefusal(err) {
		return err
	}
	refused := err != nil
	stored, err := t.List(ctx, t.repo.ID)
	if err != nil || changes == 0 && areSame(stored, loaded.Schedules) {
		return err
	}
	// To an App that has lost access, a config looks deleted. Clearing pushed_at makes the next sync of installations
	// read it again.
	mayLackAccess := refused || loaded.Path == "" && slices.ContainsFunc(stored, func(s thread.Schedule) bool { return !s.FromOrg })
	return t.lease.Tx(ctx, func(tx *sql.Tx) error {
		current, err := store.Changed(ctx, tx, `UPDATE schedule_sources SET changes = 0, pushed_at = CASE WHEN $3 THEN NULL ELSE pushed_at END
			WHERE repo_id = $1 AND changes = $2`, t.repo.ID, changes, mayLackAccess)
		if !current || refused {
			return err
		}
		return t.replace(ctx, tx, stored, loaded.Schedules)
	})
}

// stillInherits asks GitHub before an issue is opened, and removes the schedule if it is no longer the repository's.
// We may not have heard that the repository is now public, and must show nothing of a private config.
func (t repoStep) stillInherits(ctx context.Context, name string) (bool, error) {
	loaded, err := t.Configs.Load(ctx, t.repo)
	switch {
	case ghapp.IsRefusal(err):
		return true, nil // the firing fails by itself, and says why
	case err != nil:
		return false, err
	case slices.ContainsFunc(loaded.Schedules, func(s config.Schedule) bool { return s.Name == name }):
		return true, nil
	default:
		return false, t.reread(ctx)
	}
}

func areSame(stored []thread.Schedule, wanted []config.Schedule) bool {
	return len(stored) == len(wanted) && !slices.ContainsFunc(stored, func(old thread.Schedule) bool {
		return !slices.ContainsFunc(wanted, func(s config.Schedule) bool { return reflect.DeepEqual(s, old.Schedule) })
	})
}

func (t repoStep) replace(ctx context.Context, tx *sql.Tx, stored []thread.Schedule, wanted []config.Schedule) error {
	for _, s := range wanted {
		line, err := s.Line()
		if err != nil {
			return err
		}
		next := line.Next(t.Now())
		if i := slices.IndexFunc(stored, func(old thread.Schedule) bool { return old.Name == s.Name }); i >= 0 {
			if stored[i].Cron == s.Cron && stored[i].Timezone == s.Timezone {
				next = stored[i].Next
			}
			stored = slices.Delete(stored, i, i+1)
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO schedules (repo_id, name, doc, next_at, installation_id) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (repo_id, name) DO UPDATE SET doc = $3, next_at = $4, installation_id = $5`,
			t.repo.ID, s.Name, store.JSON(&s), next.UnixMilli(), t.repo.InstallationID)
		if err != nil {
			return err
		}
	}
	for _, gone := range stored {
		if _, err := tx.ExecContext(ctx, `DELETE FROM schedules WHERE repo_id = $1 AND name = $2`, t.repo.ID, gone.Name); err != nil {
			return err
		}
		if err := skipUnstarted(ctx, tx, t.repo.ID, gone.Name); err != nil {
			return err
		}
	}
	return nil
}
