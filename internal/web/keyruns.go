package web

import (
	"cmp"
	"context"
	"slices"
	"time"

	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghref"
	"wbbot/internal/workbenches"
)

// Engine is what the pages ask of the embedded engine beyond its API. It trusts them to know what the viewer may see.
type Engine interface {
	KeyRun(ctx context.Context, id string) (run workbenches.KeyRun, found bool, err error)
	KeyRuns(context.Context, workbenches.KeyRunFilter) ([]workbenches.KeyRun, error)
	// KeyWorkbenches lists the Workbenches that keys have run, by the repository's ID.
	KeyWorkbenches(context.Context) (map[int64][]string, error)
	Pool(ctx context.Context, namesByID map[int64]string) (workbenches.Pool, error)
	// RepoID is that of any run's repository, or 0.
	RepoID(ctx context.Context, runID string) (int64, error)
}

// withKey describes a run that was started with a key as the bot would one of its own, so that the same words serve both.
func withKey(k workbenches.KeyRun, repo ghref.Repo, now time.Time) repoRun {
	run := inStatus(k.Status)
	run.ID, run.PlatformID, run.CreatedAt, run.Task, run.Queue = k.ID, k.ID, k.CreatedAt, k.Task, k.Queue
	run.Version = thread.Version{Name: k.Workbench.OrganizationSlug + "/" + k.Workbench.Slug, Number: k.Version.Version}
	run.Origin.Actor, run.Target.Base = "the key "+k.Key, k.Base
	state := &run.State
	state.Usage, state.Outcome, state.Text = valueOf(k.Usage), k.Outcome, valueOf(k.FinalResponse)
	state.StartedAt, state.EndedAt = valueOf(k.StartedAt), valueOf(k.CompletedAt)
	if reason := valueOf(k.TerminalReason); reason != string(k.Status) {
		state.Error, state.CancelReason = reason, reason
	}
	run.Minutes, run.Pull = int(now.Sub(cmp.Or(state.StartedAt, now)).Minutes()), valueOf(k.PullRequest).Number
	return repoRun{run, repo, &k}
}

func inStatus(status workbenches.Status) *thread.Run {
	run := &thread.Run{Phase: thread.Live, State: workbenches.State{Status: status}}
	switch {
	case status.Terminal():
		run.Phase = thread.Done
	case status == workbenches.StatusQueued:
		run.State.Status = ""
	case status == workbenches.StatusNeedsInput:
		run.Requests = []*thread.Request{{}} // the transcript says what it asks
	}
	return run
}

// statusesShownAs returns the platform's statuses that pass a test of how they are shown.
func statusesShownAs(wanted func(thread.DisplayStatus) bool) []workbenches.Status {
	return slices.DeleteFunc(slices.Clone(workbenches.Statuses), func(status workbenches.Status) bool { return !wanted(inStatus(status).DisplayStatus()) })
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

// keyRepos keeps the repositories in which keys have started runs that the viewer may see, and lists those runs' Workbenches.
// trouble is set if GitHub did not answer for some.
func (s *Site) keyRepos(r *request, repos []ghref.Repo) (kept []ghref.Repo, used []string, trouble string, err error) {
	if s.Engine == nil {
		return nil, nil, "", nil
	}
	byID, err := s.Engine.KeyWorkbenches(r.Context())
	if err != nil {
		return nil, nil, "", err
	}
	usedIn := func(repo ghref.Repo) []string { return byID[repo.ID] }
	kept, unanswered := s.withViewerInWho(r, slices.DeleteFunc(slices.Clone(repos), func(repo ghref.Repo) bool { return usedIn(repo) == nil }))
	if unanswered != nil {
		trouble = s.whoUnknown(unanswered)
	}
	for _, repo := range kept {
		used = append(used, usedIn(repo)...)
	}
	return kept, used, trouble, nil
}

// keyRunsIn lists the runs that keys have started in some repositories.
func (s *Site) keyRunsIn(r *request, repos []ghref.Repo, filter workbenches.KeyRunFilter) (placed []repoRun, err error) {
	if len(repos) == 0 || len(filter.Statuses) == 0 {
		return nil, nil
	}
	filter.RepoIDs = idsOf(repos)
	runs, err := s.Engine.KeyRuns(r.Context(), filter)
	byID := map[int64]ghref.Repo{}
	for _, repo := range repos {
		byID[repo.ID] = repo
	}
	for _, run := range runs {
		placed = append(placed, withKey(run, byID[run.RepoID], s.Now()))
	}
	return placed, err
}
