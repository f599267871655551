package ghapp_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"wbbot/config"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/ghref"
	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/store/storetest"
	"wbbot/internal/testenv"
	"wbbot/internal/testenv/wbbottest"
)

func must[T any](value T, err error) T {
	succeed(err)
	return value
}

func succeed(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func openApp(t *testing.T, env ...string) *ghapp.App {
	s := must(config.Load(env))
	return must(ghapp.Open(t.Context(), storetest.Open(t, storetest.Default(t)), s.GitHub, s.Owners, time.Now))
}

func TestNoFieldOfGitHubsFailsAReply(t *testing.T) {
	t.Parallel()
	ctx, hub := t.Context(), hubtest.New(t, hubtest.Options{EveryField: true})
	app, hosted := openApp(t, wbbottest.AppEnv(hub)...), must(hub.CreateRepo("acme/app", localhub.Files{"docs/a.txt": "a\n"}))
	hosted.SetProperty("teams", "billing", "search")
	hosted.Grant("ann", localhub.Write)
	base, head := hosted.Tip("main"), must(hosted.Commit("topic", "Add", localhub.Files{"b.txt": "b\n"}))

	succeed(app.Identify(ctx))
	must(app.WebhookURL(ctx))
	must(app.Installations(ctx))
	must(app.Payload(ctx, must(app.Attempts(ctx, time.Time{}))[0].ID))
	installation := must(app.InstallationOn(ctx, "acme", "app"))
	must(app.ReadToken(ctx, installation.ID, "app"))
	repo := app.Repo(must(app.InstalledRepos(ctx, installation.ID))[0].Repo)
	_, branch, err := repo.Current(ctx)
	equal(t, "default branch", must(branch, err), "main")

	ann := app.Person(hub.UserToken("ann"))
	equal(t, "login", must(ann.Login(ctx)), "ann")
	equal(t, "repositories", must(ann.RepoIDs(ctx)), []int64{hosted.ID()})
	equal(t, "access", must(ann.CanRead(ctx, repo.Repo)), true)
	equal(t, "role", must(repo.Role(ctx, "ann")), config.Write)

	content, _, err := repo.Read(ctx, must(repo.Folder(ctx, "docs", ""))[0].Path, "")
	equal(t, "file", string(must(content, err)), "a\n")
	equal(t, "merge base", must(repo.Compare(ctx, base, head)).MergeBase, base)
	equal(t, "ownership", must(repo.Owns(ctx, head, "main")), true)

	pull := must(repo.Propose(ctx, ghapp.Proposal{Head: "topic", Base: "main", Title: "Add"}))
	equal(t, "pull request", must(repo.OpenPullFrom(ctx, "topic")), pull)
	equal(t, "head", must(repo.Subject(ctx, pull, true)).Pull.HeadSHA, head)
	equal(t, "first path", must(repo.ChangedPaths(ctx, pull))[0], "b.txt")
	must(hosted.Commit("main", "Move on", localhub.Files{"pull_request_template.md": "Why?"}))
	equal(t, "template", must(repo.PullTemplate(ctx)), "Why?")
	equal(t, "identity", strings.Contains(must(repo.Identity(ctx, "ann")), "+ann@users.noreply."), true)
	issue := must(repo.OpenIssue(ctx, "Hello", "mark"))
	succeed(repo.Reopen(ctx, issue))
	must(repo.FindIssue(ctx, "mark"))
	equal(t, "title", must(repo.Subject(ctx, issue, false)).Title, "Hello")

	must(repo.PostReview(ctx, pull, head, "Review", []ghapp.Remark{{Path: "b.txt", Line: 1, Body: "Remark"}}))
	for _, reviewThread := range []int64{0, must(repo.ReviewThreads(ctx, pull))[0].Comments[0].ID} {
		posted := must(repo.Post(ctx, pull, reviewThread, "Reply"))
		succeed(repo.Edit(ctx, posted.Place, "Edited"))
		succeed(repo.React(ctx, posted.Place, ghapp.Eyes))
	}
	for kind, want := range map[ghref.PlaceKind]string{ghref.InConversation: "Edited", ghref.InReviewThread: "Remark", ghref.InReviewBody: "Review"} {
		equal(t, "first comment", must(repo.Comments(ctx, pull, kind, time.Time{}))[0].Body, want)
	}

	check := ghapp.Check{Name: "wbbot", Commit: head, ExternalID: "key", Status: "queued", Title: "Queued"}
	id := must(repo.PutCheck(ctx, must(repo.PutCheck(ctx, 0, check)), check))
	equal(t, "check", must(repo.FindCheck(ctx, check)), id)
	must(hosted.FailJob(head, "test", "FAIL\n", localhub.Annotation{Path: "b.txt", StartLine: 1, Message: "Wrong"}))
	equal(t, "annotations", must(repo.Annotations(ctx, must(repo.FailedChecks(ctx, head))[0].ID)), []string{"b.txt:1: Wrong"})
	succeed(repo.UpdateBranch(ctx, pull, head))
}

// front serves the hub under another address. Its paths come from route, where "" is one that it does not have.
func front(t *testing.T, hub *hubtest.Hub, route func(path string) string) string {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(hub.URL())))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path = route(r.URL.Path); r.URL.Path == "" {
			t.Errorf("%s went to the wrong host", r.RequestURI)
			http.NotFound(w, r)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// As on github.com and ghe.com, the API is at the root of a host that serves nothing else.
func TestAnAPIOnItsOwnHost(t *testing.T) {
	t.Parallel()
	ctx, hub := t.Context(), hubtest.New(t, hubtest.Options{})
	web := front(t, hub, func(path string) string {
		if strings.HasPrefix(path, "/api/") {
			return ""
		}
		return path
	})
	api := front(t, hub, func(path string) string {
		if path == "/graphql" {
			return "/api/graphql"
		}
		return "/api/v3" + path
	})
	app := openApp(t, "WBBOT_GITHUB_URL="+web, "WBBOT_GITHUB_API_URL="+api)

	form := url.Values{"confirm": {"yes"}, "manifest": {`{"url": "` + web + `", "redirect_url": "` + web + `", "hook_attributes": {"url": "` + web + `"},
		"default_permissions": {"contents": "write", "issues": "write"}}`}}
	created := must(http.DefaultTransport.RoundTrip(must(http.NewRequest(http.MethodPost, web+"/organizations/acme/settings/apps/new?"+form.Encode(), nil))))
	created.Body.Close()
	equal(t, "the App's owner", must(app.Adopt(ctx, must(created.Location()).Query().Get("code"))).Owner, "acme")
	hub.SetWebhookURL("")

	hosted := must(hub.CreateRepo("acme/app", localhub.Files{"a.txt": "a\n"}))
	repo := app.Repo(ghref.Repo{InstallationID: must(app.InstallationOn(ctx, "acme", "app")).ID, Owner: "acme", Name: "app"})
	issue := hosted.OpenIssue("ann", "Hello", "")
	succeed(repo.Minimize(ctx, must(repo.Post(ctx, issue.Number(), 0, "Hi")).NodeID))
	equal(t, "folded", issue.Comments()[0].Minimized, true)
	succeed(repo.Git().Delete(ctx, "refs/heads/old", must(hosted.Commit("old", "Add", localhub.Files{"b.txt": "b\n"}))))
	equal(t, "branches", hosted.Branches(), []string{"main"})
	equal(t, "who signed in", must(app.Person(hub.UserToken("ann")).Login(ctx)), "ann")
}

func TestANameIsReleasedOnceItsAccountNeedsItNoMore(t *testing.T) {
	t.Parallel()
	ctx, app := t.Context(), openApp(t, "WBBOT_GITHUB_URL=http://"+testenv.Nowhere(t), "WBBOT_OWNERS=Acme,acme-old")
	first, renamed, relisted := ghapp.Account{ID: 1, Login: "acme"}, ghapp.Account{ID: 1, Login: "apex"}, ghapp.Account{ID: 1, Login: "acme-old"}
	successor := ghapp.Account{ID: 2, Login: "ACME"}
	equal(t, "an enterprise", must(app.Serves(ctx, ghapp.Account{ID: 1})), false)
	for _, c := range []struct {
		installed []ghapp.Installation
		released  bool
	}{
		{[]ghapp.Installation{{Account: renamed}}, false},
		{[]ghapp.Installation{{Account: relisted}}, true},
		{nil, true},
	} {
		succeed(app.ReleaseNames(ctx, nil))
		equal(t, "the first", must(app.Serves(ctx, first)), true)
		succeed(app.ReleaseNames(ctx, c.installed))
		equal(t, "renamed, successor", []bool{must(app.Serves(ctx, renamed)), must(app.Serves(ctx, successor))}, []bool{!c.released, c.released})
	}
}
