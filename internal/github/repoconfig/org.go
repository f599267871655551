package repoconfig

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"wbbot/config"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/ghref"
	"wbbot/internal/store"
	"wbbot/internal/store/steps"
)

// orgMaxAge bounds how long a lost webhook can hide a change to an organization's config.
const orgMaxAge = 10 * time.Minute

// OrgStep is woken, with an installation's ID, when a read finds that its organization's config has changed.
const OrgStep steps.Kind = "organizations"

// org is an account's .github repository and its config. The zero value is the lack of both.
type org struct {
	repo   ghref.Repo
	mark   int64
	readAt time.Time

	From    int64 `json:"from"` // the ID of the repository that the rest was read from
	Private bool  `json:"private,omitempty"`
	Latest  file  `json:"latest,omitzero"`
	Valid   file  `json:"valid,omitzero"`
}

func (o org) named(f file) config.File {
	if f.Path == "" {
		return config.File{}
	}
	return config.File{Name: o.repo.FullName() + "/" + f.Path, Content: f.Content}
}

// problem is what is wrong with the latest file.
func (o org) problem() *config.Problem {
	latest := o.named(o.Latest)
	switch {
	case o.Latest.Unreadable != "":
		return &config.Problem{File: latest.Name, Err: errors.New(o.Latest.Unreadable)}
	case o.Latest.BlobID == o.Valid.BlobID:
		return nil
	default:
		_, problem := config.ParseOrg(latest)
		return problem
	}
}

// IsOrgRepo reports whether a repository is the one that may hold its owner's config.
func IsOrgRepo(repo ghref.Repo) bool { return strings.EqualFold(repo.Name, config.OrgRepo) }

// OrgRepo returns the .github repository that serves a repository, if there is one. The App must be installed on it,
// and a private one serves only private repositories.
func (s *Store) OrgRepo(ctx context.Context, repo ghapp.Repo) (shared ghapp.Repo, exists bool, err error) {
	o, err := s.orgServing(ctx, repo)
	return s.github.Repo(o.repo), o.repo.ID != 0, err
}

func (s *Store) orgServing(ctx context.Context, repo ghapp.Repo) (org, error) {
	o, err := s.currentOrg(ctx, repo.InstallationID)
	if err != nil || !o.Private {
		return o, err
	}
	// Ask each time: once a repository is public, its comments must show nothing of a private one.
	about, err := repo.About(ctx)
	if err != nil {
		return org{}, err
	}
	last, err := s.stored(ctx, repo.ID)
	if err == nil && last.private != about.Private {
		err = s.db.Tx(ctx, func(tx *sql.Tx) error { return savePrivate(ctx, tx, repo.ID, about.Private) })
	}
	if !about.Private {
		o = org{}
	}
	return o, err
}

// RefreshOrg reads an installation's shared config, if it may have changed.
func (s *Store) RefreshOrg(ctx context.Context, installationID int64) error {
	_, err := s.currentOrg(ctx, installationID)
	return err
}

func storedOrg(ctx context.Context, q store.Querier, installationID int64) (o org, known bool, err error) {
	err = q.QueryRowContext(ctx, `SELECT repo, mark, read_at, doc FROM org_configs WHERE installation_id = $1`, installationID).
		Scan(store.JSON(&o.repo), &o.mark, store.Time(&o.readAt), store.JSON(&o))
	if errors.Is(err, sql.ErrNoRows) {
		return o, false, nil
	}
	if o.From != o.repo.ID { // another repository has taken the name
		o = org{repo: o.repo, mark: o.mark, From: o.repo.ID}
	}
	return o, true, err
}

func (s *Store) currentOrg(ctx context.Context, installationID int64) (org, error) {
	o, known, err := storedOrg(ctx, s.db, installationID)
	if err != nil || known && (o.repo.ID == 0 || s.now().Sub(o.readAt) < orgMaxAge) {
		return o, err
	}
	// All of the installation's repositories may want it at once. They share one read.
	read, err, _ := s.orgReads.Do(fmt.Sprint(installationID, "/", o.mark), func() (any, error) {
		if !known {
			return s.findOrg(ctx, installationID)
		}
		return s.readOrg(ctx, o)
	})
	o, _ = read.(org)
	return o, err
}

// findOrg is for a use that comes before the first sync of an installation, which must not escape the config.
func (s *Store) findOrg(ctx context.Context, installationID int64) (org, error) {
	installed, err := s.github.InstalledRepos(ctx, installationID)
	if err != nil {
		return org{}, err
	}
	err = s.db.Tx(ctx, func(tx *sql.Tx) error {
		_, err := s.SaveInstallation(ctx, tx, installationID, installed, false)
		return err
	})
	if err != nil {
		return org{}, err
	}
	return s.currentOrg(ctx, installationID)
}

func (s *Store) readOrg(ctx context.Context, before org) (org, error) {
	o, repo := before, s.github.Repo(before.repo)
	o.readAt = s.now()
	about, err := repo.About(ctx)
	switch {
	case ghapp.IsGone(err) || err == nil && (about.ID != repo.ID || !IsOrgRepo(about.Repo)):
		o.Latest, o.Private = file{}, true // whatever has its name now is not known to be public
	case err != nil:
		return o, err
	default:
		o.Private = about.Private
		if o.Latest, err = fetch(ctx, repo, config.OrgPaths, "", o.Latest); err != nil {
			return o, err
		}
	}
	if o.problem() == nil {
		o.Valid = o.Latest
	}
	err = s.db.Tx(ctx, func(tx *sql.Tx) error { return s.saveOrg(ctx, tx, before, &o) })
	return o, err
}

// saveOrg stores a read that began with before. A read that was overtaken is out of date, but may still have found
// the last valid file.
func (s *Store) saveOrg(ctx context.Context, tx *sql.Tx, before org, read *org) error {
	id := before.repo.InstallationID
	if _, err := tx.ExecContext(ctx, `UPDATE org_configs SET mark = mark WHERE installation_id = $1`, id); err != nil { // locks the row
		return err
	}
	now, _, err := storedOrg(ctx, tx, id)
	if err != nil || now.From != before.From {
		return err
	}
	if read.problem() != nil {
		read.Valid = now.Valid
	}
	lacksNewerValid := now.Valid.BlobID == before.Valid.BlobID && (now.readAt.IsZero() || now.problem() != nil)
	changesValid := now.Valid.BlobID != read.Valid.BlobID || now.mark == before.mark && now.Private != read.Private
	switch {
	case now.mark == before.mark:
		now = *read
		now.mark = rand.Int64()
	case lacksNewerValid:
		now.Valid = read.Valid
	default:
		return nil
	}
	_, err = tx.ExecContext(ctx, `UPDATE org_configs SET mark = $2, read_at = $3, doc = $4 WHERE installation_id = $1`,
		id, now.mark, store.Time(&now.readAt), store.JSON(&now))
	if err != nil || !changesValid || s.Steps == nil {
		return err
	}
	return s.Steps.Wake(ctx, tx, OrgStep, strconv.FormatInt(id, 10))
}

// OrgChanged has the config of a .github repository read again at its next use.
func (s *Store) OrgChanged(ctx context.Context, tx *sql.Tx, repo ghref.Repo) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO org_configs (installation_id, repo, mark) VALUES ($1, $2, $3)
		ON CONFLICT (installation_id) DO UPDATE SET repo = $2, mark = $3, read_at = NULL`, repo.InstallationID, store.JSON(&repo), rand.Int64())
	return err
}

// HasOrgRepo reports whether an installation is known to have a .github repository.
func (s *Store) HasOrgRepo(ctx context.Context, installationID int64) (bool, error) {
	o, _, err := storedOrg(ctx, s.db, installationID)
	return o.repo.ID != 0, err
}

// SaveInstallation finds the .github repository among an installation's, and reports whether it has or had one.
// The argument had is what [Store.HasOrgRepo] said before they were listed, so that one which came since is kept.
func (s *Store) SaveInstallation(ctx context.Context, tx *sql.Tx, installationID int64, installed []ghapp.Installed, had bool) (hasOrHad bool, err error) {
	if i := slices.IndexFunc(installed, func(r ghapp.Installed) bool { return IsOrgRepo(r.Repo) }); i >= 0 {
		return true, s.OrgChanged(ctx, tx, installed[i].Repo)
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO org_configs (installation_id, repo, mark) VALUES ($1, $2, 0)
		ON CONFLICT (installation_id) DO UPDATE SET repo = $2, mark = 0, doc = '{}' WHERE $3`, installationID, store.JSON(&ghref.Repo{}), had)
	return had, err
}
