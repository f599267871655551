package web

import (
	"net/http"
	"slices"

	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghref"
)

type placedSchedule struct {
	thread.Schedule
	Repo ghref.Repo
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
	list := make([]placedSchedule, len(schedules))
	for i, schedule := range schedules {
		list[i] = placedSchedule{schedule, byID[schedule.RepoID]}
	}
	return show(s, r, http.StatusOK, "schedules.html", "Schedules", list)
}
