package localhub

import (
	"cmp"
	"fmt"

	"github.com/google/go-github/v62/github"
)

// ReviewComment starts a review thread as a person, on a line of the head that the pull request's diff shows.
func (t *Thread) ReviewComment(user, path string, line int, body string) (Comment, error) {
	defer t.repo.hub.lock()()
	placed, err := t.place(t.info.HeadSHA, []Comment{{User: user, Body: body, Path: path, Line: line}})
	if err != nil {
		return Comment{}, err
	}
	return *t.addComment(placed[0]), nil
}

// Resolve marks as resolved the review thread that holds the given comment.
func (t *Thread) Resolve(comment int64) error {
	defer t.repo.hub.lock()()
	c, err := t.findReviewComment(comment)
	if err == nil {
		c, err = t.findComment(cmp.Or(c.InReplyTo, c.ID))
	}
	if err == nil {
		c.Resolved = true
		t.repo.hub.notify()
	}
	return err
}

func (t *Thread) findReviewComment(id int64) (*Comment, error) {
	c, err := t.findComment(id)
	if err == nil && c.kind() != review {
		return nil, fmt.Errorf("comment %d is not a review comment", id)
	}
	return c, err
}

// Reply answers, as a person, in the review thread that holds the given comment.
func (t *Thread) Reply(to int64, user, body string) (Comment, error) {
	defer t.repo.hub.lock()()
	parent, err := t.findReviewComment(to)
	if err != nil {
		return Comment{}, err
	}
	return *t.addReply(parent, user, body), nil
}

func (t *Thread) addReply(to *Comment, user, body string) *Comment {
	return t.addComment(Comment{
		User: user, Body: body, InReplyTo: cmp.Or(to.InReplyTo, to.ID),
		Path: to.Path, StartLine: to.StartLine, Line: to.Line, Side: to.Side, DiffHunk: to.DiffHunk, CommitID: to.CommitID,
		Outdated: to.Outdated, drift: to.drift,
	})
}

// lines gives the comment's range in the head, or nils if it is outdated.
func (c Comment) lines() (start, end *int) {
	if !c.Outdated && c.StartLine != 0 {
		start = new(c.StartLine + c.drift)
	}
	if !c.Outdated {
		end = new(c.Line + c.drift)
	}
	return start, end
}

func (t *Thread) addReviewFields(view *github.PullRequestComment, c *Comment) {
	view.Path, view.DiffHunk, view.Side = new(c.Path), new(c.DiffHunk), new(c.Side)
	view.StartLine, view.Line = c.lines()
	view.OriginalLine, view.OriginalCommitID, view.CommitID = new(c.Line), new(c.CommitID), new(t.info.HeadSHA)
	if c.Outdated {
		view.CommitID = view.OriginalCommitID
	}
	if c.StartLine != 0 {
		view.OriginalStartLine, view.StartSide = new(c.StartLine), view.Side
	}
	if c.ReviewID != 0 {
		view.PullRequestReviewID = new(c.ReviewID)
	}
	view.URL = new(fmt.Sprintf("%s/pulls/comments/%d", t.repo.apiURL(), c.ID))
	view.HTMLURL = new(fmt.Sprintf("%s#discussion_r%d", t.URL(), c.ID))
	view.PullRequestURL = new(t.apiURL("pulls"))
	if c.InReplyTo != 0 {
		view.InReplyTo = new(c.InReplyTo)
	}
}

// createReply serves both of GitHub's forms: the target in the path, or as in_reply_to.
func createReply(c *call) reply {
	var input struct {
		InReplyTo int64 `json:"in_reply_to"`
	}
	if !c.decode(&input) {
		return badJSON()
	}
	parent, err := c.thread.findReviewComment(cmp.Or(c.number("id"), input.InReplyTo))
	if err != nil {
		return notFound()
	}
	if parent.InReplyTo != 0 {
		return failure(invalid("PullRequestReviewComment", "in_reply_to", "Replies to replies are not supported"))
	}
	return c.withCommentBody(func(body string) reply {
		return created(c.thread.commentJSON(c.thread.addReply(parent, BotLogin, body)))
	})
}
