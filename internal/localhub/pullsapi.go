package localhub

import (
	"cmp"
	"strings"

	"github.com/google/go-github/v62/github"
)

// pullJSON and pullEndJSON spell out the null of a deleted fork, which go-github would omit.
type pullJSON struct {
	*github.PullRequest
	Head pullEndJSON `json:"head"`
	Base pullEndJSON `json:"base"`
}

type pullEndJSON struct {
	github.PullRequestBranch
	Repo *github.Repository `json:"repo"`
}

func (r *Repo) pullEndJSON(branch, sha string) pullEndJSON {
	end := pullEndJSON{PullRequestBranch: github.PullRequestBranch{
		Label: new(r.owner + ":" + branch), Ref: &branch, SHA: &sha, User: r.hub.userJSON(r.owner),
	}}
	if !r.deleted {
		end.Repo = r.json()
	}
	return end
}

func (t *Thread) pullJSON() *pullJSON {
	issue := t.issueJSON()
	view := &github.PullRequest{
		ID: issue.ID, Number: issue.Number, Title: issue.Title, Body: issue.Body, State: issue.State,
		Locked: issue.Locked, User: issue.User, AuthorAssociation: issue.AuthorAssociation,
		CreatedAt: issue.CreatedAt, UpdatedAt: issue.UpdatedAt, ClosedAt: issue.ClosedAt,
		URL: new(t.apiURL("pulls")), IssueURL: issue.URL, HTMLURL: issue.HTMLURL,
		Labels: issue.Labels, Draft: issue.Draft, Merged: new(t.info.Merged),
	}
	if t.info.Merged {
		view.MergedAt, view.MergeCommitSHA = issue.ClosedAt, new(t.info.MergeSHA)
	}
	return &pullJSON{
		PullRequest: view,
		Head:        t.headRepo.pullEndJSON(t.info.Head, t.info.HeadSHA),
		Base:        t.repo.pullEndJSON(t.info.Base, t.info.BaseSHA),
	}
}

func onPull(e endpoint) endpoint {
	return onThread(func(c *call) reply {
		if !c.thread.isPull() {
			return notFound()
		}
		return e(c)
	})
}

func getPull(c *call) reply {
	info := c.thread.info
	if c.accepts("diff") {
		return diffReply(c.repo, info.BaseSHA, info.HeadSHA)
	}
	names, err := c.repo.diff(info.BaseSHA, info.HeadSHA, "--name-only", "-z")
	if err != nil {
		return serverError(err)
	}
	view := c.thread.pullJSON()
	view.Comments, view.ReviewComments = new(len(conversation.of(c.thread))), new(len(review.of(c.thread)))
	view.ChangedFiles = new(strings.Count(names, "\x00"))
	return ok(view)
}

func listPulls(c *call) reply {
	// GitHub ignores a head that lacks its "owner:".
	owner, head, byHead := strings.Cut(c.query("head"), ":")
	found := c.threads(func(t *Thread) bool {
		return t.isPull() && cmp.Or(c.query("base"), t.info.Base) == t.info.Base &&
			(!byHead || strings.EqualFold(owner, t.headRepo.owner) && head == t.info.Head)
	})
	return paged(c, found, func(t *Thread) *pullJSON {
		view := t.pullJSON()
		view.Merged = nil // lists tell a merge only by merged_at
		return view
	})
}

func createPull(c *call) reply {
	var input github.NewPullRequest
	if !c.decode(&input) {
		return badJSON()
	}
	p := NewPull{
		Author: BotLogin, Title: input.GetTitle(), Body: input.GetBody(),
		Head: input.GetHead(), Base: input.GetBase(), Draft: input.GetDraft(),
	}
	if err := checkThreadText("PullRequest", p.Title, p.Body); err != nil {
		return failure(err)
	}
	if p.Base == "" {
		return failure(invalid("PullRequest", "base", "base is missing"))
	}
	if owner, branch, found := strings.Cut(p.Head, ":"); found {
		if p.From, p.Head = c.hub.findRepo(owner, c.repo.name), branch; !c.token.sees(p.From) {
			return failure(invalid("PullRequest", "head", "There is no repository of "+owner))
		}
	}
	t, err := c.repo.openPull(p)
	if err != nil {
		return failure(err)
	}
	return created(t.pullJSON())
}

func editPull(c *call) reply { return c.editThread("PullRequest", getPull) }
