package web

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"wbbot/internal/bot/budget"
	"wbbot/internal/bot/threaddb"
	"wbbot/internal/github/ghref"
)

// figures are one Workbench's, in the viewer's repositories.
type figures struct {
	budget.Total
	Applied, Merged, Fixed, Dismissed int
}

type workbenchList struct {
	Repo menu
	All  []*figures
}

func (s *Site) workbenchList(r *request) error {
	repos, _, err := s.readable(r)
	if err != nil {
		return err
	}
	list := workbenchList{Repo: newMenu(r.URL.Query(), "Repository", "repo", namesOf(repos))}
	repos = slices.DeleteFunc(repos, func(repo ghref.Repo) bool { return list.Repo.Chosen != "" && list.Repo.Chosen != repo.FullName() })
	totals, err := s.Budget.Workbenches(r.Context(), repos, s.firstDay())
	if err != nil {
		return err
	}
	results, err := s.Threads.Results(r.Context(), idsOf(repos), s.firstDay())
	if err != nil {
		return err
	}
	list.All = addUp(totals, results)
	return show(s, r, http.StatusOK, "workbenches.html", "Workbenches", list)
}

// addUp returns each Workbench's figures, those of the most used first.
func addUp(totals []budget.Total, results []threaddb.ResultCount) []*figures {
	byName := map[string]*figures{}
	of := func(name string) *figures {
		byName[name] = cmp.Or(byName[name], &figures{Total: budget.Total{Name: name}})
		return byName[name]
	}
	for _, total := range totals {
		f := of(total.Name)
		f.Runs, f.Usage = f.Runs+total.Runs, f.Plus(total.Usage)
	}
	for _, result := range results {
		switch f := of(result.Workbench); result.Kind {
		case threaddb.PatchApplied:
			f.Applied = result.Count
		case threaddb.PullMerged:
			f.Merged = result.Count
		case threaddb.FindingFixed:
			f.Fixed = result.Count
		case threaddb.FindingDismissed:
			f.Dismissed = result.Count
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *figures) int { return cmp.Or(b.Runs-a.Runs, cmp.Compare(a.Name, b.Name)) })
}
