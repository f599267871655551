package localhub

import "net/http"

const apiRoot = "/api/v3"

func (h *Hub) routes() http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, answer func(*http.Request) reply) {
		mux.Handle(pattern, h.withFaults(answer))
	}
	api := func(method, path string, e endpoint) { handle(method+" "+apiRoot+path, h.rest(e)) }
	repo := func(method, path string, e endpoint, anyOf ...permission) {
		api(method, "/repos/{owner}/{repo}"+path, inRepo(e, anyOf...))
	}

	api("GET", "/app", asApp(getApp))
	api("GET", "/app/installations", asApp(listInstallations))
	api("POST", "/app/installations/{id}/access_tokens", asApp(createToken))
	api("GET", "/repos/{owner}/{repo}/installation", asApp(getRepoInstallation))
	api("GET", "/installation/repositories", asInstallation(listInstalledRepos))
	api("DELETE", "/installation/token", asInstallation(revokeToken))
	api("GET", "/repositories/{repoID}", inRepo(getRepo, metadata))

	repo("GET", "", getRepo, metadata)
	repo("GET", "/collaborators/{user}/permission", getPermission, metadata)

	repo("GET", "/issues", listIssues, issues)
	repo("POST", "/issues", createIssue, issues)
	repo("GET", "/issues/{number}", onThread(getIssue), issues, pullRequests)
	repo("PATCH", "/issues/{number}", onThread(editIssue), issues, pullRequests)
	// A literal "comments" in place of {list} would clash with the route after it.
	repo("GET", "/issues/{number}/{list}", onThread(conversation.list), issues, pullRequests)
	repo("GET", "/issues/comments/{id}", conversation.on(getComment), issues, pullRequests)
	repo("POST", "/issues/{number}/comments", onThread(createIssueComment), issues, pullRequests)
	repo("PATCH", "/issues/comments/{id}", conversation.on(editComment), issues, pullRequests)
	repo("POST", "/issues/comments/{id}/reactions", conversation.on(createReaction), issues, pullRequests)

	repo("GET", "/pulls", listPulls, pullRequests)
	repo("POST", "/pulls", createPull, pullRequests)
	repo("GET", "/pulls/{number}", onPull(getPull), pullRequests, contents)
	repo("GET", "/pulls/{number}/{list}", onPull(review.list), pullRequests)
	repo("GET", "/pulls/comments/{id}", review.on(getComment), pullRequests)
	repo("POST", "/pulls/{number}/comments", onPull(createReply), pullRequests)
	repo("POST", "/pulls/{number}/comments/{id}/replies", onPull(createReply), pullRequests)
	repo("PATCH", "/pulls/comments/{id}", review.on(editComment), pullRequests)
	repo("POST", "/pulls/comments/{id}/reactions", review.on(createReaction), pullRequests)

	repo("GET", "/compare/{range...}", compareCommits, contents)
	repo("GET", "/commits/{ref...}", getCommit, contents)
	repo("GET", "/git/ref/{ref...}", getRef, contents)
	repo("GET", "/contents/{path...}", getContents, contents)

	handle("GET /{owner}/{repo}/info/refs", h.advertiseRefs)
	handle("POST /{owner}/{repo}/"+uploadPack, h.serveFetch)
	handle("POST /{owner}/{repo}/"+receivePack, h.servePush)
	handle("/", func(*http.Request) reply { return notFound() })
	return mux
}
