package hostedtest

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
)

// listRuns knows the filters view and session, and ignores project and status.
func (s *Server) listRuns(w http.ResponseWriter, r *http.Request) {
	views := map[string]string{"queued": "active", "running": "active", "needs_input": "needs_input"}
	view, session := r.FormValue("view"), r.FormValue("session")
	runs := slices.DeleteFunc(s.Runs(), func(run *Run) bool {
		return view != "all" && view != cmp.Or(views[run.Status()], "finished") || session != "" && session != run.sessionID
	})
	servePage(w, r, "runs", runs, (*Run).record)
}

// listSessions ignores every filter.
func (s *Server) listSessions(w http.ResponseWriter, r *http.Request) {
	servePage(w, r, "sessions", s.Runs(), func(run *Run) Object {
		session := Object{
			"id": run.sessionID, "status": run.Status(), "workbench_id": idOf(run.Workbench), "version_id": run.version.id(),
			"runner": "opencode", "model": "lab/model-1", "runtime": "daytona", "workspace": nil,
			"latest_run_id": run.ID, "project": run.project.reference(), "updated_at": run.record()["updated_at"],
		}
		if run.Request.Workspace.Repository != "" {
			session["workspace"] = run.Request.Workspace
		}
		return session
	})
}

func servePage(w http.ResponseWriter, r *http.Request, field string, runs []*Run, record func(*Run) Object) {
	limit, err := strconv.Atoi(cmp.Or(r.FormValue("limit"), "25"))
	before, badCursor := strconv.ParseInt(cmp.Or(r.FormValue("cursor"), "zzzzzz"), 36, 64)
	if err != nil || badCursor != nil || limit < 1 || limit > 100 {
		refuse(w, http.StatusBadRequest, "", "Invalid page")
		return
	}
	runs = slices.DeleteFunc(runs, func(run *Run) bool { return run.ordinal >= before })
	slices.Reverse(runs)
	page, entries := Object{"next": nil}, []Object{}
	if len(runs) > limit {
		runs, page["next"] = runs[:limit], strconv.FormatInt(runs[limit-1].ordinal, 36)
	}
	for _, run := range runs {
		entries = append(entries, record(run))
	}
	page[field] = entries
	reply(w, http.StatusOK, page)
}

// AddWorker lists a worker. A run for one that is not online is refused.
func (s *Server) AddWorker(slug string, online bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.workers[slug] = online
}

func (s *Server) listWorkers(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	workers := []Object{}
	for _, slug := range slices.Sorted(maps.Keys(s.workers)) {
		workers = append(workers, Object{
			"slug": slug, "name": slug, "shared": true, "owner": nil, "os": "linux", "cpus": 8, "memory_gb": 15.5, "gpus": []Object{},
			"runtimes": []string{"docker", "local"}, "online": s.workers[slug], "slots": Object{"busy": 0, "total": 2},
		})
	}
	reply(w, http.StatusOK, Object{"workers": workers})
}
