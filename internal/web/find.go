package web

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"

	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghref"
	"wbbot/internal/workbenches"
)

// repoRun is a run and where it is.
type repoRun struct {
	*thread.Run
	Repo ghref.Repo
	// Key is set for a run that was started with a key. Run is then only a likeness of it: see [withKey].
	Key *workbenches.KeyRun
}

// Path is that of the run's page.
func (run repoRun) Path() string { return "/runs/" + run.ID }

// Name tells the run from others.
func (run repoRun) Name() string {
	if run.Key != nil {
		return run.Repo.FullName() + " · key " + run.Key.Key
	}
	return fmt.Sprintf("%s#%d · r%d", run.Repo.FullName(), run.Thread.Number, run.Tag)
}

// withRun wraps the pages of one run. Someone who may not see it gets the same 404 as for a run that does not exist.
func (s *Site) withRun(handle func(*request, repoRun) error) func(*request) error {
	return s.requireSignIn(func(r *request) error {
		find, id := s.findKeyRun, url.PathEscape(r.PathValue("id"))
		if thread.IsDigest(id) {
			find = s.findThreadRun
		}
		run, err := find(r, id)
		if err != nil {
			return err
		}
		return handle(r, run)
	})
}

// findThreadRun is for those who can read the run's repository.
func (s *Site) findThreadRun(r *request, id string) (found repoRun, err error) {
	if found.Run, err = s.Threads.Run(r.Context(), id); errors.Is(err, sql.ErrNoRows) {
		return found, errNotFound
	} else if err != nil {
		return found, err
	}
	if found.Repo, err = s.Threads.Repo(r.Context(), found.Thread.RepoID); err != nil {
		return found, err
	}
	can, err := s.auth.CanRead(r.Context(), r.viewer, found.Repo)
	if err == nil && !can {
		err = errNotFound
	}
	return found, err
}

// findKeyRun is for those in the `who` of the run's repository.
func (s *Site) findKeyRun(r *request, id string) (repoRun, error) {
	if s.Engine == nil {
		return repoRun{}, errNotFound
	}
	run, found, err := s.Engine.KeyRun(r.Context(), id)
	if err != nil {
		return repoRun{}, err
	} else if !found {
		return repoRun{}, errNotFound
	}
	repo, err := s.commandedRepo(r, run.RepoID)
	return withKey(run, repo, s.Now()), err
}

// commandedRepo returns a repository, if the viewer is in its `who`.
func (s *Site) commandedRepo(r *request, id int64) (ghref.Repo, error) {
	repo, err := s.Threads.Repo(r.Context(), id)
	if errors.Is(err, sql.ErrNoRows) {
		return repo, errNotFound
	} else if err != nil {
		return repo, err
	}
	can, err := s.auth.CanRead(r.Context(), r.viewer, repo)
	if can {
		can, err = s.inWho(r, repo)
	}
	if err == nil && !can {
		err = errNotFound
	}
	return repo, err
}
