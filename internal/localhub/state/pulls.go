package state

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/go-github/v62/github"

	"wbbot/internal/localhub/gitcli"
)

// NewPull describes a pull request to open.
type NewPull struct {
	Author, Title, Body string
	// Head is a branch of From.
	Head string
	// From is a fork. Default: the repository itself.
	From *Repo
	// Base defaults to DefaultBranch.
	Base  string
	Draft bool
}

// OpenPull opens a pull request. It fails where GitHub would.
func (r *Repo) OpenPull(p NewPull) (*Thread, error) {
	from, base := cmp.Or(p.From, r), cmp.Or(p.Base, DefaultBranch)
	info := ThreadInfo{
		Author: p.Author, Title: p.Title, Body: p.Body, Draft: p.Draft,
		Head: p.Head, HeadSHA: from.Tips[p.Head], Base: base, BaseSHA: r.Tips[base],
	}
	switch {
	case info.HeadSHA == "":
		return nil, Invalid("PullRequest", "head", "There is no branch "+p.Head)
	case info.BaseSHA == "":
		return nil, Invalid("PullRequest", "base", "There is no branch "+base)
	case slices.ContainsFunc(r.Threads, func(t *Thread) bool { return t.isOpenFrom(from, p.Head) && t.Info.Base == base }):
		return nil, Invalid("PullRequest", "", fmt.Sprintf("A pull request already exists for %s:%s.", from.Owner, p.Head))
	}
	if from != r {
		if err := r.Git().Fetch(from.Dir(), gitcli.BranchPrefix+p.Head); err != nil {
			return nil, err
		}
	}
	switch r.Git().MergeBase(info.BaseSHA, info.HeadSHA) {
	case "":
		return nil, Invalid("PullRequest", "", fmt.Sprintf("The %s branch has no history in common with %s", p.Head, base))
	case info.HeadSHA:
		return nil, Invalid("PullRequest", "", fmt.Sprintf("No commits between %s and %s", base, p.Head))
	}
	if _, err := r.Git().Run("update-ref", pullRef(len(r.Threads)+1), info.HeadSHA); err != nil {
		return nil, err
	}
	return r.AddThread(info, from), nil
}

func pullRef(number int) string { return fmt.Sprintf("refs/pull/%d/head", number) }

func (t *Thread) isOpenFrom(r *Repo, branch string) bool {
	return !t.Info.Closed && t.HeadRepo == r && t.Info.Head == branch
}

// updatePulls follows a branch that has moved or gone.
func (r *Repo) updatePulls(branch, pusher string) error {
	tip := r.Tips[branch]
	for _, target := range r.Hub.Repos {
		for _, t := range target.Threads {
			switch from := t.isOpenFrom(r, branch); {
			case tip == "" && (from || target == r && t.Info.Base == branch):
				t.SetClosed(pusher, true)
			case from:
				if err := target.Git().Fetch(r.Dir(), gitcli.BranchPrefix+branch+":"+pullRef(t.Number)); err != nil {
					return err
				}
				before := t.Info.HeadSHA
				t.Info.HeadSHA, t.Info.BaseSHA = tip, target.Tips[t.Info.Base]
				if err := t.trackComments(); err != nil {
					return err
				}
				t.Emit(pusher, Event{Action: "synchronize", Before: before, After: tip})
			}
		}
	}
	return nil
}

// PullJSON is a pull request. Unlike go-github's type, it writes null for the repository of a deleted fork.
type PullJSON struct {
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
		Label: new(r.Owner + ":" + branch), Ref: &branch, SHA: &sha, User: r.Hub.UserJSON(r.Owner),
	}}
	if !r.Deleted {
		end.Repo = r.JSON().Repository
	}
	return end
}

// PullJSON is the pull request as the API and events show it.
func (t *Thread) PullJSON() *PullJSON {
	issue := t.IssueJSON()
	view := &github.PullRequest{
		ID: issue.ID, Number: issue.Number, Title: issue.Title, Body: issue.Body, State: issue.State,
		Locked: issue.Locked, User: issue.User, AuthorAssociation: issue.AuthorAssociation,
		CreatedAt: issue.CreatedAt, UpdatedAt: issue.UpdatedAt, ClosedAt: issue.ClosedAt,
		URL: new(t.apiURL("pulls")), IssueURL: issue.URL, HTMLURL: issue.HTMLURL,
		Labels: issue.Labels, Draft: issue.Draft, Merged: new(t.Info.Merged),
	}
	if t.Info.Merged {
		view.MergedAt, view.MergeCommitSHA = issue.ClosedAt, new(t.Info.MergeSHA)
	}
	return &PullJSON{
		PullRequest: view,
		Head:        t.HeadRepo.pullEndJSON(t.Info.Head, t.Info.HeadSHA),
		Base:        t.Repo.pullEndJSON(t.Info.Base, t.Info.BaseSHA),
	}
}
