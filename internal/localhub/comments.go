package localhub

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/go-github/v62/github"
)

// MaxBody is the most characters that a comment or a thread's body may have.
const MaxBody = 65536

// Comment is a comment in the conversation or, if it has a Path, a review comment.
type Comment struct {
	ID                   int64
	User, Body           string
	CreatedAt, UpdatedAt time.Time
	Edits                int
	Reactions            []Reaction
	Minimized            bool

	Path            string
	StartLine, Line int    // in CommitID; StartLine is 0 unless the comment covers several lines
	Side            string // "RIGHT", or "LEFT" for lines of the base
	DiffHunk        string
	CommitID        string
	InReplyTo       int64
	ReviewID        int64
	Resolved        bool // set on the first comment of a review thread
	Outdated        bool // the head has changed the lines

	drift int // how far the head has moved the lines
}

// ByApp reports whether the App wrote the comment.
func (c Comment) ByApp() bool { return c.User == BotLogin }

// commentKind tells apart the two resources that GitHub keeps comments in. It is also their event's name.
type commentKind string

const (
	conversation commentKind = "issue_comment"
	review       commentKind = "pull_request_review_comment"
)

func (c Comment) kind() commentKind {
	if c.Path != "" {
		return review
	}
	return conversation
}

func (c Comment) nodeID() string {
	if c.kind() == review {
		return fmt.Sprint("PRRC_", c.ID)
	}
	return fmt.Sprint("IC_", c.ID)
}

func (c Comment) clone() Comment {
	c.Reactions = slices.Clone(c.Reactions)
	return c
}

// Comment adds to the conversation as a person.
func (t *Thread) Comment(user, body string) Comment {
	defer t.repo.hub.lock()()
	return t.addComment(Comment{User: user, Body: body}).clone()
}

// EditComment rewrites anyone's comment of either kind, as user.
func (t *Thread) EditComment(id int64, user, body string) error {
	defer t.repo.hub.lock()()
	c, err := t.findComment(id)
	if err == nil {
		t.editComment(c, user, body)
	}
	return err
}

// DeleteComment removes anyone's comment of either kind, as user.
func (t *Thread) DeleteComment(id int64, user string) error {
	defer t.repo.hub.lock()()
	c, err := t.findComment(id)
	if err == nil {
		t.comments = slices.DeleteFunc(t.comments, func(other *Comment) bool { return other == c })
		t.announceComment(c, user, event{Action: "deleted"})
	}
	return err
}

// Comments lists the comments of both kinds, oldest first.
func (t *Thread) Comments() []Comment {
	defer t.repo.hub.lock()()
	copies := make([]Comment, len(t.comments))
	for i, c := range t.comments {
		copies[i] = c.clone()
	}
	return copies
}

func (t *Thread) findComment(id int64) (*Comment, error) {
	for _, c := range t.comments {
		if c.ID == id {
			return c, nil
		}
	}
	return nil, fmt.Errorf("%s has no comment %d", t.URL(), id)
}

func (t *Thread) addComment(c Comment) *Comment {
	now := t.repo.hub.now()
	c.ID, c.CreatedAt, c.UpdatedAt = t.repo.hub.nextID(), now, now
	t.comments = append(t.comments, &c)
	t.announceComment(&c, c.User, event{Action: "created"})
	return &c
}

func (t *Thread) editComment(c *Comment, user, body string) {
	changes := &github.EditChange{Body: &github.EditBody{From: new(c.Body)}}
	c.Body, c.UpdatedAt = body, t.repo.hub.now()
	c.Edits++
	t.announceComment(c, user, event{Action: "edited", Changes: changes})
}

func (t *Thread) announceComment(c *Comment, sender string, e event) {
	t.info.UpdatedAt = t.repo.hub.now()
	e.Comment = t.commentJSON(c)
	if c.kind() == review {
		e.Pull = t.pullJSON()
	} else {
		e.Issue = t.issueJSON()
	}
	t.repo.emit(string(c.kind()), sender, e)
}

// commentJSON has the fields of both kinds, since those of a review comment include nearly all the others.
type commentJSON struct {
	github.PullRequestComment
	IssueURL string      `json:"issue_url,omitempty"`
	App      *github.App `json:"performed_via_github_app,omitempty"`
}

func (t *Thread) commentJSON(c *Comment) *commentJSON {
	view := &commentJSON{PullRequestComment: github.PullRequestComment{
		ID:                new(c.ID),
		NodeID:            new(c.nodeID()),
		Body:              new(c.Body),
		User:              t.repo.hub.userJSON(c.User),
		AuthorAssociation: new(t.repo.association(c.User)),
		CreatedAt:         stamp(c.CreatedAt),
		UpdatedAt:         stamp(c.UpdatedAt),
	}}
	if c.kind() == review {
		t.addReviewFields(&view.PullRequestComment, c)
		return view
	}
	view.URL = new(fmt.Sprintf("%s/issues/comments/%d", t.repo.apiURL(), c.ID))
	view.HTMLURL = new(fmt.Sprintf("%s#issuecomment-%d", t.URL(), c.ID))
	view.IssueURL = t.apiURL("issues")
	if c.ByApp() {
		view.App = t.repo.hub.appJSON()
	}
	return view
}

func (k commentKind) of(t *Thread) []*Comment {
	return slices.DeleteFunc(slices.Clone(t.comments), func(c *Comment) bool { return c.kind() != k })
}

func (k commentKind) on(e endpoint) endpoint {
	return func(c *call) reply {
		for _, t := range c.repo.threads {
			if found, err := t.findComment(c.number("id")); err == nil && found.kind() == k {
				c.thread, c.comment = t, found
				return e(c)
			}
		}
		return notFound()
	}
}

func (k commentKind) list(c *call) reply {
	found := k.of(c.thread)
	if text := c.query("since"); text != "" {
		since, err := time.Parse(time.RFC3339, text)
		if err != nil {
			return failure(invalid("Comment", "since", "The since parameter needs to be in ISO 8601 format"))
		}
		found = slices.DeleteFunc(found, func(c *Comment) bool { return c.UpdatedAt.Before(since) })
	}
	return paged(c, found, c.thread.commentJSON)
}

func checkLength(resource, body string) error {
	if utf8.RuneCountInString(body) > MaxBody {
		return invalid(resource, "body", fmt.Sprintf("Body is too long (maximum is %d characters)", MaxBody))
	}
	return nil
}

func lockedReply() reply {
	return problem(http.StatusForbidden, "Unable to create comment because issue is locked.")
}

// withCommentBody passes on the request's text if the thread takes it.
func (c *call) withCommentBody(use func(body string) reply) reply {
	var input struct{ Body string }
	switch {
	case !c.decode(&input):
		return badJSON()
	case c.thread.info.Locked:
		return lockedReply()
	case strings.TrimSpace(input.Body) == "":
		return failure(invalid("IssueComment", "body", "Body cannot be blank"))
	}
	if err := checkLength("IssueComment", input.Body); err != nil {
		return failure(err)
	}
	return use(input.Body)
}

func getComment(c *call) reply { return ok(c.thread.commentJSON(c.comment)) }

func createIssueComment(c *call) reply {
	return c.withCommentBody(func(body string) reply {
		return created(c.thread.commentJSON(c.thread.addComment(Comment{User: BotLogin, Body: body})))
	})
}

func editComment(c *call) reply {
	return c.withCommentBody(func(body string) reply {
		c.thread.editComment(c.comment, BotLogin, body)
		return getComment(c)
	})
}
