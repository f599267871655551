package localhub_test

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-github/v62/github"
	"golang.org/x/oauth2"

	"wbbot/internal/localhub"
)

// site is where the hub sends the browser back to. Nothing is ever requested from it.
const site = "https://bot.example.com"

// visit opens a page, posting fields if there are any, and does not follow a redirect.
func (f *fixture) visit(address string, fields url.Values) (status int, page string, next *url.URL) {
	method := http.MethodGet
	if fields != nil {
		method = http.MethodPost
	}
	response, err := http.DefaultTransport.RoundTrip(must(http.NewRequest(method, address, strings.NewReader(fields.Encode()))))
	succeed(err)
	defer response.Body.Close()
	next, _ = response.Location()
	return response.StatusCode, string(must(io.ReadAll(response.Body))), next
}

// confirm submits the form of a page.
func (f *fixture) confirm(page, login string) *url.URL {
	fields := url.Values{"login": {login}}
	page, _, _ = strings.Cut(page, `<button id="decline"`)
	for _, field := range regexp.MustCompile(`name="(\w+)" value="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		fields.Set(field[1], html.UnescapeString(field[2]))
	}
	_, _, next := f.visit(f.hub.URL()+regexp.MustCompile(`action="([^"]*)"`).FindStringSubmatch(page)[1], fields)
	return next
}

func TestManifestFlow(t *testing.T) {
	f := newFixture(t)
	manifest := strings.ReplaceAll(`{"name": "Our bot", "url": "SITE", "redirect_url": "SITE/created", "setup_url": "SITE/installed",
		"hook_attributes": {"url": "SITE/hook"}, "default_permissions": {"issues": "write"}, "default_events": ["issues"]}`, "SITE", site)
	f.hub.Hold()
	status, _, _ := f.visit(f.hub.URL()+"/settings/apps/new", url.Values{"manifest": {strings.Replace(manifest, `["issues"]`, `["push"]`, 1)}})
	f.equal(status, http.StatusUnprocessableEntity)
	for path, account := range map[string]string{"/settings/apps/new": "octocat", "/organizations/widgets/settings/apps/new": "widgets"} {
		_, page, _ := f.visit(f.hub.URL()+path+"?state=s1", url.Values{"manifest": {manifest}})
		next := f.confirm(page, "")
		f.equal([]string{next.Path, next.Query().Get("state")}, []string{"/created", "s1"})
		made := got(f.client(nil).Apps.CompleteAppManifest(f.ctx, next.Query().Get("code")))
		f.equal([]string{made.GetOwner().GetLogin(), made.GetPEM(), made.GetClientSecret()}, []string{account, string(f.hub.App().PEM), f.hub.App().ClientSecret})
		f.refused(errOf(f.client(nil).Apps.CompleteAppManifest(f.ctx, next.Query().Get("code"))), 404, "")
		_, _, next = f.visit(made.GetHTMLURL()+"/installations/new", nil)
		f.equal([]string{next.Path, next.Query().Get("setup_action")}, []string{"/installed", "install"})
	}
	app := got(f.app.Apps.Get(f.ctx, ""))
	f.equal([]any{app.Events, app.Permissions}, []any{[]string{"issues"}, &github.InstallationPermissions{Issues: new("write"), Metadata: new("read")}})
	f.equal(got(f.app.Apps.GetHookConfig(f.ctx)).GetURL(), site+"/hook")
}

func TestSigningIn(t *testing.T) {
	f := newFixture(t)
	must(f.hub.CreateRepo("acme/secret", nil))
	f.repo.Grant("reader", localhub.Read)
	config := oauth2.Config{
		ClientID: f.hub.App().ClientID, ClientSecret: f.hub.App().ClientSecret, RedirectURL: site + "/callback",
		Endpoint: oauth2.Endpoint{AuthURL: f.hub.URL() + "/login/oauth/authorize", TokenURL: f.hub.URL() + "/login/oauth/access_token"},
	}
	verifier := oauth2.GenerateVerifier()
	start := config.AuthCodeURL("s1", oauth2.S256ChallengeOption(verifier))
	status, _, _ := f.visit(start, nil)
	f.equal(status, http.StatusBadRequest)
	f.hub.SetCallbackURLs(config.RedirectURL)
	_, page, _ := f.visit(start, nil)
	_, err := config.Exchange(f.ctx, f.confirm(page, "reader").Query().Get("code"), oauth2.VerifierOption("another"))
	f.equal(err != nil, true)
	back := f.confirm(page, "reader").Query()
	f.equal(back.Get("state"), "s1")
	reader := f.withToken(must(config.Exchange(f.ctx, back.Get("code"), oauth2.VerifierOption(verifier))).AccessToken)

	f.equal(got(reader.Users.Get(f.ctx, "")).GetLogin(), "reader")
	repos := got(reader.Apps.ListUserRepos(f.ctx, got(reader.Apps.ListUserInstallations(f.ctx, nil))[0].GetID(), nil)).Repositories
	f.equal([]any{len(repos), repos[0].Permissions["pull"], repos[0].Permissions["push"]}, []any{1, true, false})
	got(reader.Repositories.Get(f.ctx, owner, name))
	f.refused(errOf(reader.Repositories.Get(f.ctx, owner, "secret")), 404, "")
	f.equal(len(got(f.withToken(f.hub.UserToken("stranger")).Apps.ListUserInstallations(f.ctx, nil))), 0)
}

func TestAPrivateAppIsOnlyForItsOwner(t *testing.T) {
	f := newFixture(t)
	f.hub.SetCallbackURLs(site + "/callback")
	f.hub.AddMember(owner, "member")
	f.repo.Grant("collaborator", localhub.Write)
	f.hub.SetUserType("other", "Organization")
	install := fmt.Sprint(f.hub.URL(), "/github-apps/wbbot/installations/new/permissions?target_id=", got(f.api.Users.Get(f.ctx, "other")).GetID())
	signIn := func(login string) int {
		status, _, _ := f.visit(f.hub.URL()+"/login/oauth/authorize", url.Values{"client_id": {f.hub.App().ClientID}, "login": {login}})
		return status
	}

	f.hub.SetAppPublic(false)
	status, _, _ := f.visit(install, nil)
	f.equal([]int{signIn("member"), signIn("collaborator"), status}, []int{http.StatusFound, http.StatusNotFound, http.StatusNotFound})
	f.equal(must(f.hub.CreateRepo("other/app", nil)).InstallationID(), int64(0))

	f.hub.SetAppPublic(true)
	status, _, _ = f.visit(install, nil)
	f.equal([]int{signIn("collaborator"), status, len(got(f.app.Apps.ListInstallations(f.ctx, nil)))}, []int{http.StatusFound, http.StatusOK, 2})
}
