package localhub

import (
	"encoding/json"
	"strings"

	"github.com/google/go-github/v62/github"
	"github.com/google/uuid"
)

// event has the fields of every payload; each kind sets its own.
type event struct {
	Action  string                    `json:"action,omitempty"`
	Number  int                       `json:"number,omitempty"`
	Changes *github.EditChange        `json:"changes,omitempty"`
	Label   *github.Label             `json:"label,omitempty"`
	Review  *github.PullRequestReview `json:"review,omitempty"`
	Check   *github.CheckRun          `json:"check_run,omitempty"`
	Clicked *github.RequestedAction   `json:"requested_action,omitempty"`
	Issue   *github.Issue             `json:"issue,omitempty"`
	Pull    *pullJSON                 `json:"pull_request,omitempty"`
	Comment *commentJSON              `json:"comment,omitempty"`
	Before  string                    `json:"before,omitempty"`
	After   string                    `json:"after,omitempty"`
	*pushFields

	Repositories []*github.Repository `json:"repositories,omitempty"`
	Added        []*github.Repository `json:"repositories_added,omitempty"`
	Removed      []*github.Repository `json:"repositories_removed,omitempty"`

	Repo         *repoEventJSON       `json:"repository,omitempty"`
	Sender       *github.User         `json:"sender"`
	Installation *github.Installation `json:"installation"`
}

// repoEventJSON allows for push events, which alone give these two times in epoch seconds.
type repoEventJSON struct {
	*github.Repository
	CreatedAt any `json:"created_at"`
	PushedAt  any `json:"pushed_at"`
}

func (r *Repo) emit(name, sender string, e event) {
	e.Repo = &repoEventJSON{r.json(), r.createdAt, r.pushedAt}
	if e.pushFields != nil {
		e.Repo.CreatedAt, e.Repo.PushedAt = r.createdAt.Unix(), r.pushedAt.Unix()
	}
	r.hub.emit(name, r.installation, sender, e)
}

// emit marks a change of state and, where the App is installed and subscribed, delivers its event.
func (h *Hub) emit(name string, in *installation, sender string, e event) {
	h.notify()
	if in == nil || !h.settings.receives(name) {
		return
	}
	e.Sender, e.Installation = h.userJSON(sender), &github.Installation{ID: new(in.id)}
	if strings.HasPrefix(name, "installation") {
		e.Installation = h.installationJSON(in)
	}
	d := &Delivery{GUID: uuid.NewString(), Event: name, Action: e.Action, installationID: in.id}
	if e.Repo != nil {
		d.repoID = e.Repo.ID
	}
	d.Payload, d.Err = json.Marshal(e)
	h.addDelivery(d)
}
