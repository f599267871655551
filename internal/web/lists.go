package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/bot/threaddb"
	"wbbot/internal/github/ghref"
	"wbbot/internal/text/markdown"
	"wbbot/internal/workbenches"
)

const runsPerPage = 50

type runList struct {
	Repo, Workbench, State menu
	Waiting, Latest        []repoRun
	Older                  string // the address of the next page
	Chart                  chart
	Trouble                string
}

// Filtered reports whether any menu is set.
func (l runList) Filtered() bool { return l.Repo.Chosen+l.Workbench.Chosen+l.State.Chosen != "" }

// menu is one filter. Its options include the chosen one, even if that matches nothing.
type menu struct {
	Label, Name, Chosen string
	Options             []option
}

type option struct{ Value, Label string }

func newMenu(query url.Values, label, name string, values []string) menu {
	m := menu{Label: label, Name: name, Chosen: markdown.OneLine(query.Get(name), 200)}
	if i := slices.IndexFunc(values, func(value string) bool { return strings.EqualFold(value, m.Chosen) }); i >= 0 {
		m.Chosen = values[i]
	} else if m.Chosen != "" {
		values = append(values, m.Chosen)
	}
	for _, value := range values {
		m.Options = append(m.Options, option{value, value})
	}
	return m
}

func stateMenu(query url.Values) menu {
	var values []string
	for _, status := range thread.DisplayStatuses {
		values = append(values, string(status))
	}
	m := newMenu(query, "State", "state", values)
	for i, o := range m.Options {
		m.Options[i].Label = cmp.Or(render.StatusLabel(thread.DisplayStatus(o.Value)), o.Value)
	}
	return m
}

func (s *Site) runList(r *request) error {
	repos, _, err := s.readable(r)
	if err != nil {
		return err
	}
	query := r.URL.Query()
	list := runList{Repo: newMenu(query, "Repository", "repo", namesOf(repos)), State: stateMenu(query)}
	repos = slices.DeleteFunc(repos, func(repo ghref.Repo) bool { return list.Repo.Chosen != "" && list.Repo.Chosen != repo.FullName() })
	withKeys, byKeys, trouble, err := s.keyRepos(r, repos)
	if err != nil {
		return err
	}
	used, err := s.Threads.Workbenches(r.Context(), idsOf(repos))
	if err != nil {
		return err
	}
	list.Trouble, list.Workbench = trouble, newMenu(query, "Workbench", "workbench", slices.Compact(slices.Sorted(slices.Values(append(used, byKeys...)))))
	if err := s.fill(r, &list, repos, withKeys); err != nil {
		return err
	}
	days, err := s.Budget.Days(r.Context(), repos, list.Workbench.Chosen, s.firstDay())
	if list.Chart = newChart(s.firstDay(), days); err != nil {
		return err
	}
	return show(s, r, http.StatusOK, "runs.html", "Runs", list)
}

// fill merges a page of the threads' runs with one of the keys'. Each of the two has a cursor of its own.
func (s *Site) fill(r *request, list *runList, repos, withKeys []ghref.Repo) error {
	query := r.URL.Query()
	runs, err := s.threadRuns(r, list, repos)
	if err != nil {
		return err
	}
	byKeys, err := s.keyRuns(r, list, withKeys, false)
	if err != nil {
		return err
	}
	if !query.Has("from") && !query.Has("before") { // few of the keys' runs wait, and the first page has those
		if list.Waiting, err = s.keyRuns(r, list, withKeys, true); err != nil {
			return err
		}
	}
	for range min(runsPerPage, len(runs)+len(byKeys)) {
		switch {
		case len(runs) == 0 || len(byKeys) > 0 && !runs[0].NeedsPerson() && byKeys[0].CreatedAt.After(runs[0].CreatedAt):
			query.Set("before", byKeys[0].ID)
			list.Latest, byKeys = append(list.Latest, byKeys[0]), byKeys[1:]
			continue
		case runs[0].NeedsPerson():
			list.Waiting = append(list.Waiting, runs[0])
		default:
			list.Latest = append(list.Latest, runs[0])
		}
		query.Set("from", threaddb.After(runs[0].Run).String())
		runs = runs[1:]
	}
	slices.SortStableFunc(list.Waiting, func(a, b repoRun) int { return b.CreatedAt.Compare(a.CreatedAt) })
	if len(runs)+len(byKeys) > 0 {
		list.Older = "/?" + query.Encode()
	}
	return nil
}

func (s *Site) threadRuns(r *request, list *runList, repos []ghref.Repo) (placed []repoRun, err error) {
	runs, err := s.Threads.List(r.Context(), threaddb.Filter{
		RepoIDs: idsOf(repos), Status: thread.DisplayStatus(list.State.Chosen), Workbench: list.Workbench.Chosen,
		From: threaddb.ParseCursor(r.URL.Query().Get("from")), Limit: runsPerPage + 1,
	})
	return inRepos(runs, repos), err
}

func inRepos(runs thread.Runs, repos []ghref.Repo) (placed []repoRun) {
	byID := map[int64]ghref.Repo{}
	for _, repo := range repos {
		byID[repo.ID] = repo
	}
	for _, run := range runs {
		placed = append(placed, repoRun{Run: run, Repo: byID[run.Thread.RepoID]})
	}
	return placed
}

// keyRuns lists those that wait for a person, or else a page of the others.
func (s *Site) keyRuns(r *request, list *runList, repos []ghref.Repo, waiting bool) ([]repoRun, error) {
	statuses := statusesShownAs(func(shown thread.DisplayStatus) bool {
		return waiting == (shown == thread.IsAsking) && (list.State.Chosen == "" || list.State.Chosen == string(shown))
	})
	return s.keyRunsIn(r, repos, workbenches.KeyRunFilter{
		Workbench: list.Workbench.Chosen, Statuses: statuses, Before: r.URL.Query().Get("before"), Limit: runsPerPage + 1,
	})
}
