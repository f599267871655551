package hostedtest

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

type project struct {
	name, slug string
	createdAt  time.Time
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

func slugOf(name string) string {
	return strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(name), "-"), "-")
}

// findProject needs the server's lock.
func (s *Server) findProject(nameOrSlug string) *project {
	if i := slices.IndexFunc(s.projects, func(p *project) bool { return p.slug == slugOf(nameOrSlug) }); i >= 0 {
		return s.projects[i]
	}
	return nil
}

func (s *Server) createProject(w http.ResponseWriter, r *http.Request) {
	body, ok := read[struct{ Name string }](w, r)
	if !ok {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch created := (&project{body.Name, slugOf(body.Name), time.Now()}); {
	case created.slug == "" || len([]rune(body.Name)) > 64:
		refuse(w, http.StatusBadRequest, "", "Invalid project name")
	case s.findProject(body.Name) != nil:
		refuse(w, http.StatusConflict, "", "The project exists")
	default:
		s.projects = append(s.projects, created)
		reply(w, http.StatusCreated, created.record(nil))
	}
}

func (s *Server) listProjects(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	projects := []Object{}
	for _, p := range s.projects {
		projects = append(projects, p.record(s.runs))
	}
	reply(w, http.StatusOK, Object{"projects": projects})
}

func (p *project) record(runs []*Run) Object {
	counts := map[string]int{"needs_you": 0, "running": 0, "done": 0, "failed": 0}
	countedAs := map[string]string{
		"queued": "running", "running": "running", "needs_input": "needs_you", "completed": "done", "failed": "failed", "cancelled": "failed",
	}
	for _, run := range runs {
		if run.project == p {
			counts[countedAs[run.Status()]]++
		}
	}
	return Object{"name": p.name, "slug": p.slug, "counts": counts, "updated_at": p.createdAt}
}

func (p *project) reference() Object {
	if p == nil {
		return nil
	}
	return Object{"name": p.name, "slug": p.slug}
}

// realtime announces each change in the status of a run that is in a project.
func (s *Server) realtime(w http.ResponseWriter, r *http.Request) {
	told := map[*Run]string{}
	for _, run := range s.Runs() {
		told[run] = run.Status()
	}
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	ctx := socket.CloseRead(r.Context())
	for {
		for _, run := range s.Runs() {
			if status := run.Status(); run.project != nil && told[run] != status {
				told[run] = status
				// A failed write ends ctx.
				_ = wsjson.Write(ctx, socket, Object{"type": "task", "topic": "project:" + run.project.slug, "task": Object{
					"id": run.sessionID, "project": run.project.slug, "status": status, "latest_run_id": run.ID, "needs_input": status == "needs_input",
				}})
			}
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case <-ctx.Done():
			return
		case <-s.closing:
			return
		}
	}
}
