package localhub

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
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
func (r Review) ByApp() bool { return r.User == BotLogin }

func (r Review) nodeID() string { return fmt.Sprint("PRR_", r.ID) }

const pending = "PENDING"

// reviewStates gives the state that each event leads to.
var reviewStates = map[string]string{"": pending, "COMMENT": "COMMENTED", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}

// Review submits a person's review of the head. An inline comment needs its Path, Line and Body.
func (t *Thread) Review(user, body string, inline ...Comment) (Review, error) {
	defer t.repo.hub.lock()()
	r, err := t.addReview(Review{User: user, Body: body, State: reviewStates["COMMENT"], CommitID: t.info.HeadSHA}, inline)
	if err != nil {
		return Review{}, err
	}
	return *r, nil
}

// Reviews lists the reviews, oldest first. Unlike GitHub, the hub makes no empty one for each reply or lone comment.
func (t *Thread) Reviews() []Review {
	defer t.repo.hub.lock()()
	copies := make([]Review, len(t.reviews))
	for i, r := range t.reviews {
		copies[i] = *r
	}
	return copies
}

func (t *Thread) addReview(r Review, inline []Comment) (*Review, error) {
	placed, err := t.place(r.CommitID, inline)
	if err != nil {
		return nil, err
	}
	r.ID = t.repo.hub.nextID()
	t.reviews = append(t.reviews, &r)
	if r.State == pending { // nobody sees it or its comments
		t.repo.hub.notify()
		return &r, nil
	}
	r.SubmittedAt = t.repo.hub.now()
	view := t.reviewJSON(&r)
	view.State = new(strings.ToLower(r.State)) // as events spell it
	t.repo.emit("pull_request_review", r.User, event{Action: "submitted", Review: view, Pull: t.pullJSON()})
	for _, c := range placed {
		c.User, c.ReviewID = r.User, r.ID
		t.addComment(c)
	}
	return &r, nil
}

func (t *Thread) reviewJSON(r *Review) *github.PullRequestReview {
	return &github.PullRequestReview{
		ID: new(r.ID), NodeID: new(r.nodeID()), Body: new(r.Body), State: new(r.State), CommitID: new(r.CommitID),
		User: t.repo.hub.userJSON(r.User), AuthorAssociation: new(t.repo.association(r.User)), SubmittedAt: stamp(r.SubmittedAt),
		HTMLURL: new(fmt.Sprintf("%s#pullrequestreview-%d", t.URL(), r.ID)), PullRequestURL: new(t.apiURL("pulls")),
	}
}

// reviewRefusal has plain strings for errors, as GitHub gives only here.
func reviewRefusal(reason string) reply {
	return jsonReply(http.StatusUnprocessableEntity, struct {
		Message string   `json:"message"`
		Errors  []string `json:"errors"`
	}{"Unprocessable Entity", []string{reason}})
}

func createReview(c *call) reply {
	var input github.PullRequestReviewRequest
	if !c.decode(&input) {
		return badJSON()
	}
	r := Review{
		User: BotLogin, Body: input.GetBody(), State: reviewStates[input.GetEvent()], CommitID: cmp.Or(input.GetCommitID(), c.thread.info.HeadSHA),
	}
	var inline []Comment
	for _, draft := range input.Comments {
		inline = append(inline, Comment{
			Body: draft.GetBody(), Path: draft.GetPath(), StartLine: draft.GetStartLine(), Line: draft.GetLine(), Side: draft.GetSide(),
		})
	}
	tooLong := func(c Comment) bool { return checkLength("Review", c.Body) != nil }
	switch {
	case c.thread.info.Locked:
		return lockedReply()
	case r.State == "":
		return reviewRefusal("Event is not one of APPROVE, REQUEST_CHANGES and COMMENT")
	case r.Body == "" && r.State != pending && r.State != "APPROVED", slices.ContainsFunc(inline, func(c Comment) bool { return c.Body == "" }):
		return reviewRefusal("Body can't be blank")
	case tooLong(Comment{Body: r.Body}) || slices.ContainsFunc(inline, tooLong):
		return reviewRefusal(fmt.Sprintf("Body is too long (maximum is %d characters)", MaxBody))
	case c.repo.objectType(r.CommitID) != "commit":
		return reviewRefusal("The commitOID is not part of the pull request")
	}
	added, err := c.thread.addReview(r, inline)
	if misplaced, is := errors.AsType[placementError](err); is {
		return reviewRefusal(misplaced.Error())
	}
	if err != nil {
		return serverError(err)
	}
	return ok(c.thread.reviewJSON(added))
}

func listReviews(c *call) reply { return paged(c, c.thread.reviews, c.thread.reviewJSON) }

func listCommentsOfReview(c *call) reply {
	id := c.number("id")
	if find(c.thread.reviews, func(r *Review) bool { return r.ID == id }) == nil {
		return notFound()
	}
	return paged(c, where(c.thread.comments, func(c *Comment) bool { return c.ReviewID == id }), c.thread.commentJSON)
}
