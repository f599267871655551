package rest

import (
	"net/http"

	"wbbot/internal/localhub/apps"
	"wbbot/internal/localhub/endpoint"
	"wbbot/internal/localhub/state"
)

// Register adds the routes of the REST API.
func Register(r endpoint.Router) {
	appRoutes(r)
	threadRoutes(r)
	codeRoutes(r)
}

func appRoutes(r endpoint.Router) {
	r.API("GET", "/app", endpoint.AsApp(getApp))
	r.API("GET", "/app/installations", endpoint.AsApp(listInstallations))
	r.API("GET", "/app/installation-requests", endpoint.AsApp(listInstallationRequests))
	r.API("POST", "/app/installations/{id}/access_tokens", endpoint.AsApp(createToken))
	r.API("GET", "/app/hook/config", endpoint.AsApp(getHookConfig))
	r.API("GET", "/app/hook/deliveries", endpoint.AsApp(listDeliveries))
	r.API("GET", "/app/hook/deliveries/{id}", onDelivery(getDelivery))
	r.API("POST", "/app/hook/deliveries/{id}/attempts", onDelivery(attemptDelivery))
	r.API("GET", "/repos/{owner}/{repo}/installation", endpoint.AsApp(getRepoInstallation))
	r.API("GET", "/installation/repositories", endpoint.AsInstallation(listInstalledRepos))
	r.API("DELETE", "/installation/token", endpoint.AsInstallation(revokeToken))

	r.API("GET", "/users/{user}", getUser)
	r.API("GET", "/user", endpoint.AsUser(getSignedInUser))
	r.API("GET", "/user/installations", endpoint.AsUser(listUserInstallations))
	r.API("GET", "/user/installations/{id}/repositories", endpoint.AsUser(listUserRepos))

	r.Repo("GET", "", getRepo, apps.Metadata)
	r.Repo("GET", "/collaborators/{user}/permission", getPermission, apps.Metadata)
}

// lists picks a thread's list by the last segment of the path. A route for each would conflict with /comments/{id} in http.ServeMux.
func lists(byName map[string]endpoint.Func) endpoint.Func {
	return func(c *endpoint.Call) endpoint.Reply {
		if list := byName[c.PathValue("list")]; list != nil {
			return list(c)
		}
		return endpoint.NotFound()
	}
}

func threadRoutes(r endpoint.Router) {
	r.Repo("GET", "/issues", listIssues, apps.Issues)
	r.Repo("POST", "/issues", createIssue, apps.Issues)
	r.Repo("GET", "/issues/{number}", onThread(getIssue), apps.Issues, apps.PullRequests)
	r.Repo("PATCH", "/issues/{number}", onThread(editIssue), apps.Issues, apps.PullRequests)
	r.Repo("GET", "/issues/{number}/{list}", onThread(lists(map[string]endpoint.Func{"comments": listComments(state.IssueComment)})), apps.Issues, apps.PullRequests)
	r.Repo("POST", "/issues/{number}/comments", onThread(createIssueComment), apps.Issues, apps.PullRequests)
	r.Repo("GET", "/issues/comments/{id}", onComment(state.IssueComment, getComment), apps.Issues, apps.PullRequests)
	r.Repo("PATCH", "/issues/comments/{id}", onComment(state.IssueComment, editComment), apps.Issues, apps.PullRequests)
	r.Repo("DELETE", "/issues/comments/{id}", onComment(state.IssueComment, deleteComment), apps.Issues, apps.PullRequests)
	r.Repo("POST", "/issues/comments/{id}/reactions", onComment(state.IssueComment, createReaction), apps.Issues, apps.PullRequests)

	pullLists := map[string]endpoint.Func{"comments": listComments(state.ReviewComment), "files": listPullFiles, "reviews": listReviews}
	r.Repo("GET", "/pulls", listPulls, apps.PullRequests)
	r.Repo("POST", "/pulls", createPull, apps.PullRequests)
	r.Repo("GET", "/pulls/{number}", onPull(getPull), apps.PullRequests, apps.Contents)
	r.Repo("PATCH", "/pulls/{number}", onPull(editPull), apps.PullRequests)
	r.Repo("PUT", "/pulls/{number}/update-branch", onPull(updateBranch), apps.Contents)
	r.Repo("GET", "/pulls/{number}/{list}", onPull(lists(pullLists)), apps.PullRequests)
	r.Repo("POST", "/pulls/{number}/reviews", onPull(createReview), apps.PullRequests)
	r.Repo("GET", "/pulls/{number}/reviews/{id}", onPull(getReview), apps.PullRequests)
	r.Repo("GET", "/pulls/{number}/reviews/{id}/comments", onPull(listCommentsOfReview), apps.PullRequests)
	r.Repo("POST", "/pulls/{number}/comments", onPull(createReply), apps.PullRequests)
	r.Repo("POST", "/pulls/{number}/comments/{id}/replies", onPull(createReply), apps.PullRequests)
	r.Repo("GET", "/pulls/comments/{id}", onComment(state.ReviewComment, getComment), apps.PullRequests)
	r.Repo("PATCH", "/pulls/comments/{id}", onComment(state.ReviewComment, editComment), apps.PullRequests)
	r.Repo("POST", "/pulls/comments/{id}/reactions", onComment(state.ReviewComment, createReaction), apps.PullRequests)
}

// needsCommits answers as GitHub does for a repository that has no commit yet.
func needsCommits(e endpoint.Func) endpoint.Func {
	return func(c *endpoint.Call) endpoint.Reply {
		if len(c.Repo.Tips) == 0 {
			return endpoint.Problem(http.StatusConflict, "Git Repository is empty.")
		}
		return e(c)
	}
}

func codeRoutes(r endpoint.Router) {
	r.Repo("GET", "/compare/{range...}", compareCommits, apps.Contents)
	r.Repo("GET", "/commits/{ref...}", needsCommits(getCommit), apps.Contents)
	r.Repo("GET", "/commits/{sha}/branches-where-head", listBranchesAtCommit, apps.Contents)
	r.Repo("GET", "/contents/{path...}", getContents, apps.Contents)
	r.Repo("GET", "/rules/branches/{branch...}", listBranchRules, apps.Metadata)

	r.Repo("POST", "/git/blobs", createBlob, apps.Contents)
	r.Repo("POST", "/git/trees", createTree, apps.Contents)
	r.Repo("GET", "/git/trees/{sha}", getTree, apps.Contents)
	r.Repo("POST", "/git/commits", createCommit, apps.Contents)
	r.Repo("GET", "/git/commits/{sha}", getGitCommit, apps.Contents)
	r.Repo("GET", "/git/ref/{ref...}", needsCommits(getRef), apps.Contents)
	r.Repo("POST", "/git/refs", createRef, apps.Contents)
	r.Repo("PATCH", "/git/refs/{ref...}", updateRef, apps.Contents)
	r.Repo("DELETE", "/git/refs/{ref...}", deleteRef, apps.Contents)

	r.Repo("POST", "/check-runs", createCheck, apps.Checks)
	r.Repo("GET", "/check-runs/{id}", onCheck(getCheck), apps.Checks)
	r.Repo("PATCH", "/check-runs/{id}", onCheck(updateCheck), apps.Checks)
	r.Repo("GET", "/check-runs/{id}/annotations", onCheck(listAnnotations), apps.Checks)
	r.Repo("GET", "/commits/{ref}/check-runs", listChecks, apps.Checks)
	r.Repo("GET", "/commits/{ref}/status", getCombinedStatus, apps.Statuses)
	r.Repo("GET", "/actions/jobs/{id}/logs", redirectToJobLog, apps.Actions)
	r.Route("GET /job-logs/{key}", getJobLog)
	r.Route("GET /storage/user/{id}", getUpload)
}
