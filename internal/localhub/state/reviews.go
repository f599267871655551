package state

import (
	"fmt"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"wbbot/internal/localhub/apps"
)

// Review is a review of a pull request. Its inline comments are among the thread's, with its ID as their ReviewID.
type Review struct {
	ID          int64
	User, Body  string
	State       string // COMMENTED, APPROVED, CHANGES_REQUESTED or PENDING
	CommitID    string
	SubmittedAt time.Time
	Minimized   bool
	Reacted     bool // the App has added an emoji
}

// ByApp reports whether the App wrote the review.
func (r Review) ByApp() bool { return r.User == apps.BotLogin }

// NodeID is the review's ID in GraphQL.
func (r Review) NodeID() string { return fmt.Sprint("PRR_", r.ID) }

// Pending is the state of a review that is not submitted yet.
const Pending = "PENDING"

// ReviewStates gives the state that each event leads to.
var ReviewStates = map[string]string{"": Pending, "COMMENT": "COMMENTED", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}

// AddReview stores a review with its inline comments, and emits their events unless it is pending.
func (t *Thread) AddReview(r Review, inline []Comment) (*Review, error) {
	placed, err := t.PlaceComments(r.CommitID, inline)
	if err != nil {
		return nil, err
	}
	r.ID = t.Repo.Hub.NextID()
	t.Reviews = append(t.Reviews, &r)
	if r.State == Pending { // a pending review and its comments are hidden from others
		t.Repo.Hub.Notify()
		return &r, nil
	}
	r.SubmittedAt = t.Repo.Hub.Now()
	view := t.ReviewJSON(&r)
	view.State = new(strings.ToLower(r.State)) // as events spell it
	t.Repo.Emit("pull_request_review", r.User, Event{Action: "submitted", Review: view, Pull: t.reviewedPullJSON()})
	for _, c := range placed {
		c.User, c.ReviewID = r.User, r.ID
		t.AddComment(c)
	}
	return &r, nil
}

// reviewedPullJSON is the pull request as the events of reviews and their comments show it.
func (t *Thread) reviewedPullJSON() *PullJSON {
	view := t.PullJSON()
	view.Merged = nil
	return view
}

// ReviewJSON is a review as the API shows it.
func (t *Thread) ReviewJSON(r *Review) *github.PullRequestReview {
	return &github.PullRequestReview{
		ID: new(r.ID), NodeID: new(r.NodeID()), Body: new(r.Body), State: new(r.State), CommitID: new(r.CommitID),
		User: t.Repo.Hub.UserJSON(r.User), AuthorAssociation: new(t.Repo.association(r.User)), SubmittedAt: Timestamp(r.SubmittedAt),
		HTMLURL: new(fmt.Sprintf("%s#pullrequestreview-%d", t.URL(), r.ID)), PullRequestURL: new(t.apiURL("pulls")),
	}
}
