// Package repoconfig reads a repository's config from GitHub, and merges it over its organization's.
//
// It asks for a repository's own file at every use, since the config says who may command the bot, but downloads the
// file only when it has changed. The organization's file is shared, so it is read again only after a change.
package repoconfig

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"time"

	"golang.org/x/sync/singleflight"

	"wbbot/config"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/store"
	"wbbot/internal/store/steps"
)

//go:embed migrations
var migrations embed.FS

// Store remembers the last valid config of each repository and organization.
type Store struct {
	Steps *steps.Loop // for [OrgStep]; it may be nil

	db       *store.DB
	github   *ghapp.App
	now      func() time.Time
	orgReads singleflight.Group
}

// Open brings the tables up to date.
func Open(ctx context.Context, db *store.DB, github *ghapp.App, now func() time.Time) (*Store, error) {
	return &Store{db: db, github: github, now: now}, db.Migrate(ctx, "repoconfig", migrations)
}

// Config is a repository's config. While a file has a Problem, its last valid version counts.
type Config struct {
	config.Merged
	Path    string // of the repository's own file, if it has one
	OrgPath string // of the organization's file, with its repository's name, if this repository inherits one
	Problem *config.Problem
}

// stored is what is remembered of a repository.
type stored struct {
	valid   file
	private bool
}

func (s *Store) stored(ctx context.Context, repoID int64) (r stored, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT blob_id, content, private FROM repo_configs WHERE repo_id = $1`, repoID).
		Scan(&r.valid.BlobID, &r.valid.Content, &r.private)
	if errors.Is(err, sql.ErrNoRows) {
		return r, nil
	}
	if r.valid.BlobID != "" {
		r.valid.Path = config.Paths[0]
	}
	return r, err
}

// optOut is what counts of a repository's first file while that says "inherit: false" beside a mistake.
var optOut = file{Path: config.Paths[0], BlobID: "opt-out", Content: []byte("inherit: false\n")}

// Load reads the config on the default branch.
func (s *Store) Load(ctx context.Context, repo ghapp.Repo) (Config, error) {
	last, err := s.stored(ctx, repo.ID)
	if err != nil {
		return Config{}, err
	}
	own, err := fetch(ctx, repo, config.Paths, "", last.valid)
	if err != nil {
		return Config{}, err
	}
	shared, err := s.orgServing(ctx, repo)
	if err != nil {
		return Config{}, err
	}
	loaded := merge(repo, own, shared)
	valid := own
	if loaded.Problem != nil {
		if valid = last.valid; valid.BlobID == "" && !loaded.Inherit {
			valid = optOut
		}
		loaded.Merged = merge(repo, valid, shared).Merged
	}
	if valid.BlobID != last.valid.BlobID {
		err = s.db.Tx(ctx, func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, `INSERT INTO repo_configs (repo_id, blob_id, content) VALUES ($1, $2, $3)
				ON CONFLICT (repo_id) DO UPDATE SET blob_id = $2, content = $3`, repo.ID, valid.BlobID, valid.Content)
			return err
		})
	}
	if problem := shared.problem(); problem != nil && loaded.OrgPath != "" { // it may be the cause of the other
		loaded.Problem = problem
	}
	return loaded, err
}

// LastValid is [Store.Load] with the repository's own file as it was last read. It makes no request for that repository.
func (s *Store) LastValid(ctx context.Context, repo ghapp.Repo) (Config, error) {
	last, err := s.stored(ctx, repo.ID)
	if err != nil {
		return Config{}, err
	}
	shared, err := s.currentOrg(ctx, repo.InstallationID)
	if shared.Private && !last.private {
		shared = org{}
	}
	return merge(repo, last.valid, shared), err
}

// ProblemAt returns what would be wrong with the config if a commit were on the default branch. It remembers nothing.
func (s *Store) ProblemAt(ctx context.Context, repo ghapp.Repo, commit string) (*config.Problem, error) {
	shared, err := s.orgServing(ctx, repo)
	if err != nil {
		return nil, err
	}
	if shared.repo.ID == repo.ID {
		if shared.Latest, err = fetch(ctx, repo, config.OrgPaths, commit, shared.Latest); err != nil {
			return nil, err
		}
		if problem := shared.problem(); problem != nil {
			return problem, nil
		}
		shared.Valid = shared.Latest
	}
	own, err := fetch(ctx, repo, config.Paths, commit, file{})
	return merge(repo, own, shared).Problem, err
}

// merge reads a repository's file over the last valid one of its organization.
func merge(repo ghapp.Repo, own file, shared org) Config {
	files := config.Files{Repo: repo.FullName(), Own: config.File{Name: own.Path, Content: own.Content}, Org: shared.named(shared.Valid)}
	merged := Config{Path: own.Path}
	if merged.Merged, merged.Problem = files.Parse(); merged.Inherit {
		merged.OrgPath = shared.named(shared.Latest).Name
	}
	if own.Unreadable != "" {
		merged.Problem = &config.Problem{File: own.Path, Err: errors.New(own.Unreadable)}
	}
	return merged
}

func savePrivate(ctx context.Context, tx *sql.Tx, repoID int64, private bool) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO repo_configs AS c (repo_id, blob_id, private) VALUES ($1, '', $2)
		ON CONFLICT (repo_id) DO UPDATE SET private = $2 WHERE c.private <> $2`, repoID, private)
	return err
}

// SaveVisibility records whether a repository is private, for [Store.LastValid].
func (s *Store) SaveVisibility(ctx context.Context, tx *sql.Tx, repo ghapp.Installed) error {
	return savePrivate(ctx, tx, repo.ID, repo.Private)
}
