package localhub

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

// ActionsAppID is the App behind the checks that FailJob makes.
const ActionsAppID = 15368

const completed = "completed"

// Check is a check run.
type Check struct {
	ID, AppID              int64
	Name, HeadSHA          string
	ExternalID, DetailsURL string
	Status, Conclusion     string
	Title, Summary, Text   string
	Annotations            []Annotation
	Actions                []Action
	StartedAt, CompletedAt time.Time

	log, logKey string // of a job
}

// Annotation is a check's note on some lines.
type Annotation struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Level     string `json:"annotation_level"`
	Title     string `json:"title"`
	Message   string `json:"message"`
	Details   string `json:"raw_details"`
}

// Action is a button on a check.
type Action struct{ Label, Description, Identifier string }

// ByApp reports whether the check is the App's own.
func (c Check) ByApp() bool { return c.AppID == appID }

func (c Check) clone() Check {
	c.Annotations, c.Actions = slices.Clone(c.Annotations), slices.Clone(c.Actions)
	return c
}

// Checks lists the check runs of all commits and Apps, oldest first.
func (r *Repo) Checks() []Check {
	defer r.hub.lock()()
	copies := make([]Check, len(r.checks))
	for i, c := range r.checks {
		copies[i] = c.clone()
	}
	return copies
}

// FailJob records a failed job of GitHub Actions on rev. The job has its check's ID, and each line of its log gets a timestamp.
func (r *Repo) FailJob(rev, name, log string, annotations ...Annotation) (Check, error) {
	defer r.hub.lock()()
	sha, err := r.resolve(rev)
	if err != nil {
		return Check{}, err
	}
	now := r.hub.now()
	var stamped strings.Builder
	for line := range strings.Lines(log) {
		stamped.WriteString(now.Format("2006-01-02T15:04:05.0000000Z ") + line)
	}
	c := &Check{
		ID: r.hub.nextID(), AppID: ActionsAppID, Name: name, HeadSHA: sha, Status: completed, Conclusion: "failure",
		StartedAt: now, CompletedAt: now, log: "\ufeff" + stamped.String(), logKey: rand.Text(),
	}
	c.DetailsURL = fmt.Sprintf("%s/actions/runs/%d/job/%d", r.htmlURL(), r.hub.nextID(), c.ID)
	for _, a := range annotations {
		a.Level, a.EndLine = cmp.Or(a.Level, "failure"), cmp.Or(a.EndLine, a.StartLine)
		c.Annotations = append(c.Annotations, a)
	}
	r.checks = append(r.checks, c)
	r.hub.notify()
	return c.clone(), nil
}

// ClickAction presses a button of one of the App's checks, as a person. Buttons show once the check is completed.
func (r *Repo) ClickAction(check int64, user, identifier string) error {
	defer r.hub.lock()()
	c, err := r.completedCheck(check)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(c.Actions, func(a Action) bool { return a.Identifier == identifier }) {
		return fmt.Errorf("check %d has no action %q", check, identifier)
	}
	r.emit("check_run", user, event{Action: "requested_action", Check: r.checkJSON(c), Clicked: &github.RequestedAction{Identifier: identifier}})
	return nil
}

// Rerun presses Re-run on one of the App's checks, as a person.
func (r *Repo) Rerun(check int64, user string) error {
	defer r.hub.lock()()
	c, err := r.completedCheck(check)
	if err == nil {
		r.emit("check_run", user, event{Action: "rerequested", Check: r.checkJSON(c)})
	}
	return err
}

func (r *Repo) findCheck(id int64) *Check {
	return find(r.checks, func(c *Check) bool { return c.ID == id })
}

func (r *Repo) completedCheck(id int64) (*Check, error) {
	if c := r.findCheck(id); c != nil && c.ByApp() && c.Status == completed {
		return c, nil
	}
	return nil, fmt.Errorf("the App has no completed check %d", id)
}

func (r *Repo) checkJSON(c *Check) *github.CheckRun {
	view := &github.CheckRun{
		ID: new(c.ID), NodeID: new(fmt.Sprint("CR_", c.ID)), Name: new(c.Name), HeadSHA: new(c.HeadSHA),
		ExternalID: new(c.ExternalID), DetailsURL: new(c.DetailsURL), Status: new(c.Status),
		URL: new(fmt.Sprintf("%s/check-runs/%d", r.apiURL(), c.ID)), HTMLURL: new(fmt.Sprintf("%s/runs/%d", r.htmlURL(), c.ID)),
		StartedAt: stamp(c.StartedAt), CompletedAt: stamp(c.CompletedAt), App: r.hub.appJSON(),
		Output: &github.CheckRunOutput{Title: new(c.Title), Summary: new(c.Summary), Text: new(c.Text), AnnotationsCount: new(len(c.Annotations))},
	}
	if c.Conclusion != "" {
		view.Conclusion = new(c.Conclusion)
	}
	if !c.ByApp() {
		view.App = &github.App{ID: new(c.AppID), Slug: new("github-actions"), Name: new("GitHub Actions")}
	}
	// Pull requests from forks are never listed.
	for _, t := range where(r.threads, func(t *Thread) bool { return t.headRepo == r && !t.info.Closed && t.info.HeadSHA == c.HeadSHA }) {
		view.PullRequests = append(view.PullRequests, &github.PullRequest{
			ID: new(t.id), Number: new(t.number), URL: new(t.apiURL("pulls")),
			Head: &github.PullRequestBranch{Ref: new(t.info.Head), SHA: new(t.info.HeadSHA)},
			Base: &github.PullRequestBranch{Ref: new(t.info.Base), SHA: new(t.info.BaseSHA)},
		})
	}
	return view
}

func redirectToJobLog(c *call) reply {
	job := c.repo.findCheck(c.number("id"))
	if job == nil || job.ByApp() {
		return notFound()
	}
	return redirect(http.StatusFound, fmt.Sprintf("%s/job-logs/%s", c.hub.url, job.logKey))
}

// getJobLog stands for GitHub's storage, another host, which must not be sent the token.
func getJobLog(c *call) reply {
	if c.Header.Get("Authorization") != "" {
		return textReply(http.StatusForbidden, "This address takes no Authorization header.")
	}
	for _, r := range c.hub.repos {
		if job := find(r.checks, func(job *Check) bool { return job.logKey == c.PathValue("key") }); job != nil {
			return rawReply(http.StatusOK, "text/plain", []byte(job.log))
		}
	}
	return notFound()
}
