// Package installs keeps track of the repositories that the App is installed on.
//
// An event only says that an installation changed; what it now holds is asked of
// GitHub, so the order of deliveries does not matter. A repository's config is
// read again only if it has been pushed to since the last look.
package installs

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"wbbot/internal/bot/schedule"
	"wbbot/internal/bot/thread"
	"wbbot/internal/bot/threaddb"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/ghref"
	"wbbot/internal/github/repoconfig"
	"wbbot/internal/store/steps"
)

const (
	installationStep  steps.Kind = "installations"
	everyInstallation            = "all"
	syncAllEvery                 = 24 * time.Hour
)

// Tracker follows installations.
type Tracker struct {
	Loop      *steps.Loop
	GitHub    *ghapp.App
	Threads   *threaddb.DB
	Configs   *repoconfig.Store
	Schedules *schedule.Scheduler
	Now       func() time.Time
}

// Start registers the step that syncs every installation, now and daily.
func (t *Tracker) Start(ctx context.Context) error {
	if err := t.Loop.Handle(installationStep, 2, t.step); err != nil {
		return err
	}
	return t.Loop.WakeNow(ctx, installationStep, everyInstallation)
}

// Changed has an installation looked at again once tx commits.
func (t *Tracker) Changed(ctx context.Context, tx *sql.Tx, installationID int64) error {
	return t.Loop.Wake(ctx, tx, installationStep, strconv.FormatInt(installationID, 10))
}

// Reconfigured has a repository's config read again once tx commits, and its organization's if it holds that.
func (t *Tracker) Reconfigured(ctx context.Context, tx *sql.Tx, repo ghref.Repo) error {
	err := errors.Join(t.Threads.SaveRepo(ctx, tx, repo), t.Schedules.Reread(ctx, tx, repo.ID))
	if err != nil || !repoconfig.IsOrgRepo(repo) {
		return err
	}
	return errors.Join(t.Configs.OrgChanged(ctx, tx, repo), t.Schedules.RereadOrg(ctx, tx, repo.InstallationID))
}

func (t *Tracker) step(ctx context.Context, lease *steps.Lease) (time.Time, error) {
	if lease.Subject == everyInstallation {
		err := t.syncAll(ctx, lease)
		if errors.Is(err, ghapp.ErrNoApp) {
			err = nil
		}
		return t.Now().Add(syncAllEvery), err
	}
	id, err := strconv.ParseInt(lease.Subject, 10, 64)
	if err != nil {
		return time.Time{}, err
	}
	return time.Time{}, t.sync(ctx, lease, id)
}

func (t *Tracker) syncAll(ctx context.Context, lease *steps.Lease) error {
	if err := t.GitHub.Identify(ctx); err != nil {
		return err
	}
	installations, err := t.GitHub.Installations(ctx)
	if err != nil {
		return err
	}
	if err := t.GitHub.ReleaseNames(ctx, installations); err != nil {
		return err
	}
	known, err := t.Threads.Repos(ctx)
	if err != nil {
		return err
	}
	ids := map[int64]bool{}
	for _, repo := range known {
		ids[repo.InstallationID] = true // it may have been removed meanwhile
	}
	for _, installation := range installations {
		served, err := t.GitHub.Serves(ctx, installation.Account)
		if err != nil {
			return err
		}
		if served {
			ids[installation.ID] = true
		}
	}
	for id := range ids {
		if err := lease.Tx(ctx, func(tx *sql.Tx) error { return t.Changed(ctx, tx, id) }); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tracker) sync(ctx context.Context, lease *steps.Lease, id int64) error {
	// Before asking GitHub, so that a repository added in between does not look removed.
	known, err := t.Threads.Repos(ctx)
	if err != nil {
		return err
	}
	hadOrg, err := t.Configs.HasOrgRepo(ctx, id)
	if err != nil {
		return err
	}
	installed, err := t.servedRepos(ctx, id)
	if err != nil {
		return err
	}
	slices.SortFunc(installed, func(a, b ghapp.Installed) int { return cmp.Compare(a.ID, b.ID) }) // one order of locks, so no deadlock
	var hasOrHadOrg bool
	err = lease.Tx(ctx, func(tx *sql.Tx) (err error) {
		if hasOrHadOrg, err = t.Configs.SaveInstallation(ctx, tx, id, installed, hadOrg); hasOrHadOrg && err == nil {
			err = t.Schedules.RereadOrg(ctx, tx, id) // now, since a later try would not know that it had one
		}
		return err
	})
	if err != nil {
		return err
	}
	present := map[int64]bool{}
	for batch := range slices.Chunk(installed, 100) {
		err := lease.Tx(ctx, func(tx *sql.Tx) (err error) {
			for _, repo := range batch {
				present[repo.ID] = true
				err = errors.Join(err, t.Threads.SaveRepo(ctx, tx, repo.Repo), t.Configs.SaveVisibility(ctx, tx, repo),
					t.Schedules.RereadIfPushed(ctx, tx, repo.ID, repo.PushedAt))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, repo := range known {
		if repo.InstallationID == id && !present[repo.ID] {
			if err := lease.Tx(ctx, func(tx *sql.Tx) error { return t.removeRepo(ctx, tx, repo) }); err != nil {
				return err
			}
		}
	}
	if !hasOrHadOrg {
		return nil
	}
	// Again, as a repository's new name or visibility may change what it inherits.
	return lease.Tx(ctx, func(tx *sql.Tx) error { return t.Schedules.RereadOrg(ctx, tx, id) })
}

// servedRepos lists an installation's repositories. It has none if it is gone, or its account is not served.
func (t *Tracker) servedRepos(ctx context.Context, id int64) ([]ghapp.Installed, error) {
	installed, err := t.GitHub.InstalledRepos(ctx, id)
	if errors.Is(err, ghapp.ErrNotInstalled) {
		return nil, nil
	} else if err != nil || len(installed) == 0 {
		return nil, err
	}
	if served, err := t.GitHub.Serves(ctx, installed[0].Account); !served {
		return nil, err
	}
	return installed, nil
}

// removeRepo ends a repository's schedules and runs. Its history stays, in case it comes back.
func (t *Tracker) removeRepo(ctx context.Context, tx *sql.Tx, repo ghref.Repo) error {
	active, err := t.Threads.ActiveThreads(ctx, tx)
	if err != nil {
		return err
	}
	for _, ref := range active {
		if ref.RepoID != repo.ID {
			continue
		}
		origin := thread.Origin{Source: fmt.Sprintf("%s/uninstall/%d", ref, t.Now().UnixMilli()), Cause: thread.ByUninstall, At: t.Now()}
		if _, err := t.Threads.Submit(ctx, tx, thread.Invocation{Origin: origin, Repo: repo, Number: ref.Number}); err != nil {
			return err
		}
	}
	return t.Schedules.Forget(ctx, tx, repo.ID)
}
