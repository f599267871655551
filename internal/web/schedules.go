package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghref"
)

// firingsShown is how many of an organization's schedule the page sums up.
const firingsShown = 5

type schedulePage struct {
	Shared []orgSchedule
	Own    []placedSchedule
}

// placedSchedule is a schedule in one repository.
type placedSchedule struct {
	thread.Schedule
	Repo ghref.Repo
}

// LastFiring is the schedule's latest firing, ready for the template.
func (p placedSchedule) LastFiring() placedFiring { return placedFiring{p.Last, p.Repo, p.Issue} }

type placedFiring struct {
	thread.FiringRecord
	Repo  ghref.Repo
	Issue int
}

// orgSchedule is a schedule of an organization's config, in the repositories that the viewer can read.
type orgSchedule struct {
	placedSchedule // in any of them
	Repos          int
	Paused         []placedSchedule
	Firings        []firingSummary
}

// firingSummary adds up one firing over its repositories.
type firingSummary struct {
	At     string
	Counts []resultCount
	Pulls  int
	Cost   string
	Each   []placedFiring
}

type resultCount struct {
	Result thread.FiringResult
	Count  int
}

// resultOrder puts first what needs attention.
var resultOrder = []thread.FiringResult{
	thread.FiringFailed, thread.FiringStopped, thread.FiringStarted, thread.FiringDue, thread.FiringQueued, thread.FiringCompleted, thread.FiringSkipped,
}

func (s *Site) scheduleList(r *request) error {
	_, byID, err := s.readable(r)
	if err != nil {
		return err
	}
	schedules, err := s.Schedules.List(r.Context(), r.viewer.RepoIDs...)
	if err != nil {
		return err
	}
	slices.SortStableFunc(schedules, func(a, b thread.Schedule) int { return a.Next.Compare(b.Next) })
	var page schedulePage
	var keys []string
	groups := map[string][]placedSchedule{}
	for _, schedule := range schedules {
		placed := placedSchedule{schedule, byID[schedule.RepoID]}
		if !schedule.FromOrg {
			page.Own = append(page.Own, placed)
			continue
		}
		key := fmt.Sprint(placed.Repo.InstallationID, "/", schedule.Name)
		if groups[key] = append(groups[key], placed); len(groups[key]) == 1 {
			keys = append(keys, key)
		}
	}
	for _, key := range keys {
		shared, err := s.sumUp(r.Context(), groups[key])
		if err != nil {
			return err
		}
		page.Shared = append(page.Shared, shared)
	}
	return show(s, r, http.StatusOK, "schedules.html", "Schedules", page)
}

func (s *Site) sumUp(ctx context.Context, group []placedSchedule) (orgSchedule, error) {
	shared := orgSchedule{placedSchedule: group[0], Repos: len(group)}
	byID := map[int64]placedSchedule{}
	var ids []int64
	for _, placed := range group {
		byID[placed.RepoID], ids = placed, append(ids, placed.RepoID)
		if placed.Paused() {
			shared.Paused = append(shared.Paused, placed)
		} else {
			shared.placedSchedule = placed
		}
	}
	records, err := s.Schedules.Recent(ctx, shared.Name, ids, firingsShown)
	var planned time.Time
	var firings [][]placedFiring
	for _, record := range records {
		if !record.Planned.Equal(planned) {
			planned, firings = record.Planned, append(firings, nil)
		}
		placed := byID[record.RepoID]
		firings[len(firings)-1] = append(firings[len(firings)-1], placedFiring{record, placed.Repo, placed.Issue})
	}
	for _, each := range firings {
		shared.Firings = append(shared.Firings, summarize(each, shared.Timezone))
	}
	return shared, err
}

func summarize(each []placedFiring, zone string) firingSummary {
	slices.SortFunc(each, func(a, b placedFiring) int {
		return cmp.Or(slices.Index(resultOrder, a.Result)-slices.Index(resultOrder, b.Result), cmp.Compare(a.Repo.Name, b.Repo.Name))
	})
	sum := firingSummary{At: render.InZone(each[0].Planned, zone), Each: each}
	var usd float64
	var estimated bool
	for i, f := range each {
		if i == 0 || f.Result != each[i-1].Result {
			sum.Counts = append(sum.Counts, resultCount{Result: f.Result})
		}
		sum.Counts[len(sum.Counts)-1].Count++
		usd, estimated = usd+f.USD, estimated || f.Estimated
		if f.Pull != 0 {
			sum.Pulls++
		}
	}
	sum.Cost = render.Spent(usd, estimated)
	return sum
}
