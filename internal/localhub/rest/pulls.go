package rest

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/google/go-github/v62/github"

	"wbbot/internal/localhub/apps"
	"wbbot/internal/localhub/endpoint"
	"wbbot/internal/localhub/gitcli"
	"wbbot/internal/localhub/state"
)

func onPull(e endpoint.Func) endpoint.Func {
	return onThread(func(c *endpoint.Call) endpoint.Reply {
		if !c.Thread.IsPull() {
			return endpoint.NotFound()
		}
		return e(c)
	})
}

func getPull(c *endpoint.Call) endpoint.Reply {
	info := c.Thread.Info
	if c.Accepts("diff") {
		return diffReply(c.Repo, info.BaseSHA, info.HeadSHA)
	}
	names, err := c.Repo.Git().Diff(info.BaseSHA, info.HeadSHA, "--name-only", "-z")
	if err != nil {
		return endpoint.ServerError(err)
	}
	view := c.Thread.PullJSON()
	view.Comments, view.ReviewComments = new(len(state.IssueComment.Of(c.Thread))), new(len(state.ReviewComment.Of(c.Thread)))
	view.ChangedFiles = new(strings.Count(names, "\x00"))
	return endpoint.OK(view)
}

func listPulls(c *endpoint.Call) endpoint.Reply {
	// GitHub ignores a head that lacks its "owner:".
	owner, head, byHead := strings.Cut(c.Query("head"), ":")
	found := matchingThreads(c, func(t *state.Thread) bool {
		return t.IsPull() && cmp.Or(c.Query("base"), t.Info.Base) == t.Info.Base &&
			(!byHead || strings.EqualFold(owner, t.HeadRepo.Owner) && head == t.Info.Head)
	})
	return endpoint.Paged(c, found, func(t *state.Thread) *state.PullJSON {
		view := t.PullJSON()
		view.Merged = nil // lists tell a merge only by merged_at
		return view
	})
}

func createPull(c *endpoint.Call) endpoint.Reply {
	var input github.NewPullRequest
	if !c.Decode(&input) {
		return endpoint.BadJSON()
	}
	p := state.NewPull{
		Author: apps.BotLogin, Title: input.GetTitle(), Body: input.GetBody(),
		Head: input.GetHead(), Base: input.GetBase(), Draft: input.GetDraft(),
	}
	if err := checkThreadText("PullRequest", p.Title, p.Body); err != nil {
		return endpoint.Failure(err)
	}
	if p.Base == "" {
		return endpoint.Failure(state.Invalid("PullRequest", "base", "base is missing"))
	}
	if owner, branch, found := strings.Cut(p.Head, ":"); found {
		if p.From, p.Head = c.Hub.FindRepo(owner, c.Repo.Name), branch; !c.Token.Sees(p.From) {
			return endpoint.Failure(state.Invalid("PullRequest", "head", "There is no repository of "+owner))
		}
	}
	t, err := c.Repo.OpenPull(p)
	if err != nil {
		return endpoint.Failure(err)
	}
	return endpoint.Created(t.PullJSON())
}

func editPull(c *endpoint.Call) endpoint.Reply { return editThread(c, "PullRequest", getPull) }

// updateBranch merges at once, where GitHub takes a moment.
func updateBranch(c *endpoint.Call) endpoint.Reply {
	var input github.PullRequestBranchUpdateOptions
	if !c.Decode(&input) {
		return endpoint.BadJSON()
	}
	info, repo := c.Thread.Info, c.Repo
	switch {
	case c.Thread.HeadRepo != repo || repo.Protected[info.Head]:
		return endpoint.Problem(http.StatusForbidden, "user doesn't have permission to update head repository")
	case cmp.Or(input.GetExpectedHeadSHA(), info.HeadSHA) != info.HeadSHA:
		return endpoint.Unprocessable("expected head sha didn't match current head ref.")
	}
	merge, err := repo.Git().Merge(gitcli.NewCommit{
		Branch: info.Head, Parent: info.HeadSHA, Committer: apps.BotLogin, When: c.Hub.Now(), Message: "Merge branch '" + info.Base + "' into " + info.Head,
	}, repo.Tips[info.Base])
	if err != nil {
		return endpoint.Unprocessable("merge conflict between base and head")
	}
	repo.Signed[merge] = true
	if err := repo.SyncBranches(apps.BotLogin); err != nil {
		return endpoint.ServerError(err)
	}
	return endpoint.JSON(http.StatusAccepted, github.PullRequestBranchUpdateResponse{Message: new("Updating pull request branch."), URL: c.Thread.IssueJSON().HTMLURL})
}

func listPullFiles(c *endpoint.Call) endpoint.Reply {
	const maxListedFiles = 3000 // where GitHub's list stops
	files, err := gitcli.ParseDiff(c.Repo.Git().Diff(c.Thread.Info.BaseSHA, c.Thread.Info.HeadSHA))
	if err != nil {
		return endpoint.ServerError(err)
	}
	return endpoint.Paged(c, files[:min(len(files), maxListedFiles)], fileJSON)
}
