package localhub

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"github.com/google/go-github/v62/github"
)

// ReviewComment starts a review thread as a person, on a line of the head that the pull request's diff shows.
func (t *Thread) ReviewComment(user, path string, line int, body string) (Comment, error) {
	defer t.repo.hub.lock()()
	if !t.isPull() {
		return Comment{}, errors.New("an issue takes no review comments")
	}
	hunk, err := t.hunkEndingAt(path, line)
	if err != nil {
		return Comment{}, err
	}
	return *t.addComment(Comment{User: user, Body: body, Path: path, Line: line, DiffHunk: hunk, CommitID: t.info.HeadSHA}), nil
}

// Reply answers, as a person, in the review thread that holds the given comment.
func (t *Thread) Reply(to int64, user, body string) (Comment, error) {
	defer t.repo.hub.lock()()
	parent, err := t.findComment(to)
	if err != nil {
		return Comment{}, err
	}
	if parent.kind() != review {
		return Comment{}, fmt.Errorf("comment %d is not a review comment", to)
	}
	return *t.addReply(parent, user, body), nil
}

func (t *Thread) addReply(to *Comment, user, body string) *Comment {
	return t.addComment(Comment{
		User: user, Body: body, InReplyTo: cmp.Or(to.InReplyTo, to.ID),
		Path: to.Path, Line: to.Line, DiffHunk: to.DiffHunk, CommitID: to.CommitID,
	})
}

// hunkEndingAt is GitHub's diff_hunk: the hunk that shows the line, cut after it.
func (t *Thread) hunkEndingAt(path string, line int) (string, error) {
	diff, err := t.repo.diff(t.info.BaseSHA, t.info.HeadSHA)
	if err != nil {
		return "", err
	}
	files, _, err := gitdiff.Parse(strings.NewReader(diff))
	if err != nil {
		return "", err
	}
	for _, file := range files {
		if file.NewName != path {
			continue
		}
		for _, hunk := range file.TextFragments {
			if text, found := cutAfter(hunk, int64(line)); found {
				return text, nil
			}
		}
	}
	return "", fmt.Errorf("line %d of %s is not part of the diff", line, path)
}

func cutAfter(hunk *gitdiff.TextFragment, line int64) (text string, found bool) {
	lines, at := []string{strings.TrimSpace(hunk.Header())}, hunk.NewPosition
	for _, l := range hunk.Lines {
		lines = append(lines, strings.TrimSuffix(l.String(), "\n"))
		if !l.New() {
			continue
		}
		if at == line {
			return strings.Join(lines, "\n"), true
		}
		at++
	}
	return "", false
}

func (t *Thread) addReviewFields(view *github.PullRequestComment, c *Comment) {
	view.Path, view.DiffHunk, view.Side = new(c.Path), new(c.DiffHunk), new("RIGHT")
	view.Line, view.OriginalLine = new(c.Line), new(c.Line)
	view.CommitID, view.OriginalCommitID = new(c.CommitID), new(c.CommitID)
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
	parent, err := c.thread.findComment(cmp.Or(c.number("id"), input.InReplyTo))
	if err != nil || parent.kind() != review {
		return notFound()
	}
	if parent.InReplyTo != 0 {
		return failure(invalid("PullRequestReviewComment", "in_reply_to", "Replies to replies are not supported"))
	}
	return c.withCommentBody(func(body string) reply {
		return created(c.thread.commentJSON(c.thread.addReply(parent, BotLogin, body)))
	})
}
