package web

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/ghref"
)

// whoLength is how long GitHub's word on `who` decides what a page shows. What a person does is never decided by it.
const whoLength = 5 * time.Minute

type whoKey struct {
	login  string
	repoID int64
}

// whoCache spares GitHub a question at each update of an open page.
type whoCache struct {
	mu      sync.Mutex
	answers map[whoKey]whoAnswer
	sweptAt time.Time
}

type whoAnswer struct {
	allowed bool
	at      time.Time
}

func (c *whoCache) get(key whoKey, now time.Time) (allowed, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer, known := c.answers[key]
	return answer.allowed, known && now.Sub(answer.at) <= whoLength
}

func (c *whoCache) put(key whoKey, allowed bool, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.answers == nil {
		c.answers = map[whoKey]whoAnswer{}
	}
	if now.Sub(c.sweptAt) > whoLength {
		maps.DeleteFunc(c.answers, func(_ whoKey, old whoAnswer) bool { return now.Sub(old.at) > whoLength })
		c.sweptAt = now
	}
	c.answers[key] = whoAnswer{allowed, now}
}

// askWho asks GitHub now whether someone is in a repository's `who`.
func (s *Site) askWho(ctx context.Context, login string, repo ghref.Repo) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	allowed, err := s.Allows(ctx, repo, login)
	if err != nil && !ghapp.IsRefusal(err) { // a refusal means that the App has lost the repository
		return false, err
	}
	s.who.put(whoKey{login, repo.ID}, allowed, s.Now())
	return allowed, nil
}

// inWho is [Site.askWho] for the viewer, unless GitHub has answered lately.
func (s *Site) inWho(r *request, repo ghref.Repo) (bool, error) {
	if allowed, known := s.who.get(whoKey{r.viewer.Login, repo.ID}, s.Now()); known {
		return allowed, nil
	}
	return s.askWho(r.Context(), r.viewer.Login, repo)
}

// whoAtOnce is how many repositories are asked about at a time.
const whoAtOnce = 8

// withViewerInWho keeps the repositories in whose `who` the viewer is. With an error, it still returns those that are certain.
func (s *Site) withViewerInWho(r *request, repos []ghref.Repo) ([]ghref.Repo, error) {
	var asking errgroup.Group
	asking.SetLimit(whoAtOnce)
	kept := make([]ghref.Repo, len(repos))
	for i, repo := range repos {
		asking.Go(func() error {
			allowed, err := s.inWho(r, repo)
			if allowed {
				kept[i] = repo
			}
			return err
		})
	}
	err := asking.Wait()
	return slices.DeleteFunc(kept, func(repo ghref.Repo) bool { return repo.ID == 0 }), err
}

// whoUnknown logs that GitHub did not answer, and returns what a page says about that.
func (s *Site) whoUnknown(err error) string {
	s.Log.Warn("cannot ask GitHub for a viewer's role", "error", ghapp.Message(err))
	return "GitHub did not say what your role is, so this page has only what any reader may see. Reload it in a moment."
}

// readable lists the repositories of the viewer's that the bot knows.
func (s *Site) readable(r *request) (repos []ghref.Repo, byID map[int64]ghref.Repo, err error) {
	repos, err = s.Threads.Repos(r.Context())
	byID = map[int64]ghref.Repo{}
	for _, id := range r.viewer.RepoIDs {
		byID[id] = ghref.Repo{}
	}
	return slices.DeleteFunc(repos, func(repo ghref.Repo) bool {
		_, can := byID[repo.ID]
		if can {
			byID[repo.ID] = repo
		}
		return !can
	}), byID, err
}

func idsOf(repos []ghref.Repo) (ids []int64) {
	for _, repo := range repos {
		ids = append(ids, repo.ID)
	}
	return ids
}

func namesOf(repos []ghref.Repo) (names []string) {
	for _, repo := range repos {
		names = append(names, repo.FullName())
	}
	return names
}
