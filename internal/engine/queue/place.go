package queue

import (
	"context"
	"slices"
	"strings"
	"time"

	"wbbot/internal/engine/ledger"
	"wbbot/internal/workbenches"
)

// Place says where a run stands in the queue, and why it waits. It is nil for a run that a worker has, or is about to get.
func (q *Queue) Place(ctx context.Context, run ledger.Run) (*workbenches.QueuePlace, error) {
	if !run.Unclaimed() {
		return nil, nil
	}
	v, err := q.look(ctx, time.Now().Add(-time.Second)) // any view that has the run will do for a second
	i := slices.IndexFunc(v.entries, func(e entry) bool { return e.RunID == run.ID })
	if err == nil && i < 0 {
		v, err = q.look(ctx, time.Now())
		i = slices.IndexFunc(v.entries, func(e entry) bool { return e.RunID == run.ID })
	}
	if err != nil || i < 0 {
		return nil, err
	}
	e, free := v.entries[i], 0
	able := slices.DeleteFunc(slices.Clone(v.workers), func(w ledger.Worker) bool { return !w.Online() || !q.fit(e.job, w).holds() })
	for _, w := range able {
		free += w.Room().FreeSlots + count(!e.needsSlot())*w.Room().FreeWaits
	}
	place := workbenches.QueuePlace{Place: 1, Reason: "every worker that can run it is busy"}
	competes := func(other entry) bool {
		return slices.ContainsFunc(able, func(w ledger.Worker) bool { return q.fit(other.job, w).holds() })
	}
	if len(able) == 0 {
		place.Reason, competes = q.whyNoWorker(e, v.workers), func(other entry) bool { return other.WantedWorker == e.WantedWorker }
	}
	for _, ahead := range v.entries[:i] {
		place.Place += count(ahead.needsSlot() && competes(ahead))
	}
	if place.Place <= free {
		return nil, nil
	}
	return &place, nil
}

func (q *Queue) whyNoWorker(e entry, workers []ledger.Worker) string {
	uncovered := false
	for _, w := range workers {
		switch f := q.fit(e.job, w); {
		case f.holds():
			return "no worker that can run it is online"
		case w.Online() && w.Listed.Shared && !w.Owner.Covers(e.order.Workspace.Repository):
			uncovered = true
		}
	}
	for _, w := range workers {
		if f := q.fit(e.job, w); w.Online() && f.forbidden == nil {
			lack, _, _ := strings.Cut(f.lacks.Error(), "\n")
			return strings.TrimSuffix(lack, ".")
		}
	}
	if uncovered {
		return "no worker's key covers " + e.order.Workspace.Repository
	}
	return "no worker that can run it is online"
}

// Order returns the IDs of the runs that wait for a worker, in turn.
func (q *Queue) Order(ctx context.Context) (ids []string, err error) {
	v, err := q.look(ctx, time.Now())
	for _, e := range v.entries {
		ids = append(ids, e.RunID)
	}
	return ids, err
}
