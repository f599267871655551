package web

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"wbbot/internal/bot/budget"
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/bot/threaddb"
	"wbbot/internal/github/ghref"
	"wbbot/internal/text/markdown"
)

const (
	runsPerPage = 50
	chartDays   = 30
)

type runList struct {
	Filter       threaddb.Filter
	RepoName     string
	Repos        []ghref.Repo
	Workbenches  []string
	Statuses     []thread.DisplayStatus
	Waiting, All []repoRun
	Older        string // the query of the next page
	Chart        chart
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

func (s *Site) runList(r *request) error {
	repos, byID, err := s.readable(r)
	if err != nil {
		return err
	}
	list := runList{Repos: repos, RepoName: r.URL.Query().Get("repo"), Statuses: thread.DisplayStatuses, Filter: threaddb.Filter{Limit: runsPerPage + 1}}
	var shown []ghref.Repo
	for _, repo := range repos {
		if list.RepoName == "" || list.RepoName == repo.FullName() {
			shown, list.Filter.RepoIDs = append(shown, repo), append(list.Filter.RepoIDs, repo.ID)
		}
	}
	if list.Workbenches, err = s.Threads.Workbenches(r.Context(), list.Filter.RepoIDs); err != nil {
		return err
	}
	list.Filter.Status, list.Filter.Workbench = thread.DisplayStatus(markdown.OneLine(r.URL.Query().Get("state"), 20)), markdown.OneLine(r.URL.Query().Get("workbench"), 200)
	list.Filter.From = threaddb.ParseCursor(r.URL.Query().Get("from"))
	runs, err := s.Threads.List(r.Context(), list.Filter)
	if err != nil {
		return err
	}
	for _, run := range runs[:min(len(runs), runsPerPage)] {
		if p := (repoRun{run, byID[run.Thread.RepoID]}); run.NeedsPerson() {
			list.Waiting = append(list.Waiting, p)
		} else {
			list.All = append(list.All, p)
		}
	}
	if query := r.URL.Query(); len(runs) > runsPerPage {
		query.Set("from", threaddb.After(runs[runsPerPage-1]).String())
		list.Older = "/?" + query.Encode()
	}
	first := s.Now().UTC().AddDate(0, 0, 1-chartDays)
	days, err := s.Budget.Days(r.Context(), shown, list.Filter.Workbench, first)
	if list.Chart = newChart(first, days); err != nil {
		return err
	}
	return show(s, r, http.StatusOK, "runs.html", "Runs", list)
}

// chart is cost by day, in a box 100 high with a bar every 10.
type chart struct {
	Bars        []bar
	Total, Most budget.Usage
	First, Last string
}

type bar struct {
	X, Y, Height float64
	Label        string
}

func newChart(first time.Time, days budget.Days) chart {
	const dayLabel = "2 Jan"
	c := chart{First: first.Format(dayLabel), Last: first.AddDate(0, 0, chartDays-1).Format(dayLabel)}
	for _, date := range slices.Sorted(maps.Keys(days)) {
		day := days[date]
		if c.Total = c.Total.Plus(day); day.Spent > c.Most.Spent {
			c.Most = day
		}
	}
	for i := range chartDays {
		date := first.AddDate(0, 0, i)
		day, height := days[date.Format(time.DateOnly)], 1.5
		if c.Most.Spent > 0 {
			height = max(height, 100*day.Spent.USD()/c.Most.Spent.USD())
		}
		c.Bars = append(c.Bars, bar{float64(10 * i), 100 - height, height, fmt.Sprintf("%s: %s", date.Format(dayLabel), spent(day))})
	}
	return c
}

func spent(u budget.Usage) string { return render.Spent(u.Spent.USD(), u.Estimated) }
