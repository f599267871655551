package web

import (
	"net/http"
	"slices"

	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghref"
	"wbbot/internal/workbenches"
)

// workerList has only the runs that the viewer may see, and counts no others.
type workerList struct {
	SeesWorkers bool
	Workers     []worker
	Queued      []repoRun // in turn
	ForBudget   []repoRun // not yet in the queue
	Trouble     string
}

type worker struct {
	workbenches.Worker
	Runs []repoRun
}

func (s *Site) workerList(r *request) error {
	if s.Engine == nil {
		return &notice{http.StatusOK, "No workers here", "This server's runs execute on the hosted platform, which has its own workers and queue.",
			"/?state=queued", "See the queued runs"}
	}
	repos, _, err := s.readable(r)
	if err != nil {
		return err
	}
	names := map[int64]string{}
	for _, repo := range repos {
		names[repo.ID] = repo.FullName()
	}
	pool, err := s.Engine.Pool(r.Context(), names)
	if err != nil {
		return err
	}
	var list workerList
	visible, err := s.unfinished(r, &list, repos, len(pool.Held)+len(pool.Queued))
	if err != nil {
		return err
	}
	held := map[string][]repoRun{}
	for _, run := range pool.Held {
		if shown, may := visible[run.ID]; may {
			held[valueOf(run.Worker)] = append(held[valueOf(run.Worker)], shown)
		}
	}
	for _, run := range pool.Queued {
		if shown, may := visible[run.ID]; may {
			shown.Queue, list.Queued = run.Queue, append(list.Queued, shown)
		}
	}
	if list.SeesWorkers, err = s.inAnyWho(r, repos); err != nil {
		list.Trouble = s.whoUnknown(err)
	}
	for _, w := range pool.Workers {
		if list.SeesWorkers && (w.Shared || held[w.Slug] != nil) {
			list.Workers = append(list.Workers, worker{w, held[w.Slug]})
		}
	}
	return show(s, r, http.StatusOK, "workers.html", "Workers", list)
}

// unfinished returns such runs as the viewer may see, by the engine's ID; the engine has no more than most.
// It also lists the runs that wait for money.
func (s *Site) unfinished(r *request, list *workerList, repos []ghref.Repo, most int) (map[string]repoRun, error) {
	active, err := s.Threads.ActiveIn(r.Context(), idsOf(repos))
	if err != nil {
		return nil, err
	}
	visible := map[string]repoRun{}
	for _, run := range inRepos(active, repos) {
		if visible[run.PlatformID] = run; run.DisplayStatus() == thread.IsWaiting {
			list.ForBudget = append(list.ForBudget, run)
		}
	}
	withKeys, _, trouble, err := s.keyRepos(r, repos)
	if list.Trouble = trouble; err != nil {
		return nil, err
	}
	notEnded := slices.DeleteFunc(slices.Clone(workbenches.Statuses), workbenches.Status.Terminal)
	byKeys, err := s.keyRunsIn(r, withKeys, workbenches.KeyRunFilter{Statuses: notEnded, Limit: most})
	for _, run := range byKeys {
		visible[run.ID] = run
	}
	return visible, err
}

// mostAsked bounds the repositories that [Site.inAnyWho] asks GitHub about.
const mostAsked = 5 * whoAtOnce

// inAnyWho reports whether the viewer is in the `who` of some repository. With a public App anyone can sign in, and the
// operator's machines are not for anyone to see.
func (s *Site) inAnyWho(r *request, repos []ghref.Repo) (bool, error) {
	for _, repo := range repos {
		if allowed, known := s.who.get(whoKey{r.viewer.Login, repo.ID}, s.Now()); allowed && known {
			return true, nil
		}
	}
	for some := range slices.Chunk(repos[:min(len(repos), mostAsked)], whoAtOnce) {
		if kept, err := s.withViewerInWho(r, some); len(kept) > 0 || err != nil {
			return len(kept) > 0, err
		}
	}
	return false, nil
}
