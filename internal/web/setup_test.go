package web_test

import (
	"context"
	"database/sql"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"wbbot/internal/bot/bottest"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/web"
)

// newSetup starts a server that has no App, and returns the set-up link. The App is installed nowhere.
func newSetup(t *testing.T, owners string) (w *bottest.World, link string) {
	t.Parallel()
	w = bottest.New(t, bottest.Options{Env: []string{
		"WBBOT_OWNERS=" + owners, "WBBOT_GITHUB_APP_ID=", "WBBOT_GITHUB_PRIVATE_KEY=", "WBBOT_GITHUB_WEBHOOK_SECRET=",
	}})
	w.Hub.UninstallApp("acme")
	site := must(web.New(t.Context(), w.Bot()))
	w.Routes.Handle("/", site.Handler())
	return w, must(site.SetupLink(t.Context()))
}

var handover = regexp.MustCompile(`(?s)action="([^"]*)">.*name="manifest" value="([^"]*)"`)

func submitted(link, query string) string {
	return strings.Replace(link, "/setup?", "/setup/create?", 1) + "&" + query
}

// createApp submits the set-up form, confirms on GitHub, and returns the address that GitHub sends the browser to.
func (v visitor) createApp(link, query string) string {
	form := handover.FindStringSubmatch(v.expect(submitted(link, query), http.StatusOK).body)
	stays := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response := must(stays.PostForm(html.UnescapeString(form[1]), url.Values{
		"manifest": {html.UnescapeString(form[2])}, "login": {bottest.Admin}, "confirm": {"yes"},
	}))
	defer response.Body.Close()
	return response.Header.Get("Location")
}

func TestTheOperatorChoosesWhoMayUseTheApp(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		owners, choice, says string
		public               bool
	}{
		{"", "", `value="private" checked`, false},
		{"acme", "public", `id="public" checked`, true},
		{"acme,other", "", "<code>other</code>", true},
		{"acme,other", "private", "the App must be public", false},
	} {
		t.Run(c.owners+" "+c.choice, func(t *testing.T) {
			w, link := newSetup(t, c.owners)
			operator, query := newVisitor(t), "org=acme&visibility="+c.choice
			operator.expect(link+"&"+query, http.StatusOK, c.says, "Outside collaborators")
			operator.expect(operator.createApp(link, query), http.StatusOK)

			signsIn := func(login string) bool { return newVisitor(t).signIn(w, login, "/").String() == w.URL+"/" }
			member, collaborator := signsIn(bottest.Admin), signsIn(bottest.Writer)
			installed := must(w.Hub.CreateRepo("other/app", nil)).InstallationID() != 0
			if !member || collaborator != c.public || installed != c.public {
				t.Errorf("a member signs in: %t; a collaborator: %t; another account installs it: %t", member, collaborator, installed)
			}
		})
	}
}

func TestTheOrganizationAsPeopleTypeIt(t *testing.T) {
	w, link := newSetup(t, "")
	operator := newVisitor(t)
	for typed, path := range map[string]string{"": "", " ": "", "acme": "/organizations/acme", " @acme ": "/organizations/acme", w.Hub.URL() + "/acme/": "/organizations/acme"} {
		operator.expect(submitted(link, "org="+url.QueryEscape(typed)), http.StatusOK, `action="`+w.Hub.URL()+path+"/settings/apps/new?")
	}
	operator.expect(submitted(link, "visibility=public&org=Acme+%3CInc%3E"), http.StatusBadRequest,
		"“Acme &lt;Inc&gt;” is not an organization’s name", `value="Acme &lt;Inc&gt;"`, `id="public" checked`)
	operator.expect(w.URL+"/setup/create?token=guess", http.StatusForbidden)
}

func TestAReloadDuringTheExchangeSavesTheApp(t *testing.T) {
	w, link := newSetup(t, "")
	operator := newVisitor(t)
	back := operator.createApp(link, "org=acme")

	// GitHub has used up the code when the browser drops its request and makes another.
	first, drop := context.WithCancel(t.Context())
	reloading := make(chan struct{})
	w.Routes.HandleFunc("GET /reload", func(reply http.ResponseWriter, r *http.Request) {
		close(reloading)
		http.Redirect(reply, r, back, http.StatusFound)
	})
	w.Hub.Inject(hubtest.Fault{Path: "/app-manifests/*/conversions", After: func() { drop(); <-reloading }})
	if response, err := operator.Do(must(http.NewRequestWithContext(first, http.MethodGet, back, nil))); err == nil {
		response.Body.Close()
		t.Fatal("the first request was not dropped")
	}
	operator.expect(w.URL+"/reload", http.StatusOK, "The App is ready")
	if app := must(w.Bot().GitHub.Identity(t.Context())); string(app.PrivateKey) != string(w.Hub.App().PEM) {
		t.Error("the App's key is not the saved one")
	}
}

func TestTheKeyOutlivesAFailureToSaveIt(t *testing.T) {
	w, link := newSetup(t, "")
	operator := newVisitor(t)
	back := operator.createApp(link, "org=acme")
	rename := func(from, to string) {
		must(0, w.Bot().DB.Tx(t.Context(), func(tx *sql.Tx) error {
			_, err := tx.Exec("ALTER TABLE " + from + " RENAME TO " + to)
			return err
		}))
	}
	w.Hub.Inject(hubtest.Fault{Path: "/app-manifests/*/conversions", After: func() { rename("github_app", "away") }})
	failed := operator.expect(back, http.StatusBadGateway, "The App was not saved")
	rename("away", "github_app")
	operator.expect(failed.next(), http.StatusOK, "The App is ready")
}

func TestThePageAfterSetUpTellsHowFarTheAppIsInstalled(t *testing.T) {
	w, link := newSetup(t, "")
	operator := newVisitor(t)
	operator.expect(w.URL+"/setup/installed", http.StatusOK, "has no GitHub App yet")
	back := operator.createApp(link, "org=acme&visibility=public")
	var install string
	for _, address := range []string{back, back, w.URL + "/setup/installed?installation_id=1&setup_action=install", w.URL + "/setup/installed?setup_action=request"} {
		install = operator.expect(address, http.StatusOK, "The App is ready", "/installations/new").next()
	}

	approve := w.Hub.HoldInstallation("acme")
	waiting := operator.expect(install, http.StatusOK, "Waiting for approval")
	operator.expect(w.URL+"/setup/installed", http.StatusOK, "Waiting for approval")
	approve()
	operator.expect(waiting.next(), http.StatusOK, "You are all set", "/installations/new")

	strangers := must(w.Hub.CreateRepo("other/app", nil)).InstallationID()
	operator.expect(fmt.Sprint(w.URL, "/setup/installed?installation_id=", strangers), http.StatusOK, "Installed, but not served", "WBBOT_OWNERS")

	w.Hub.Inject(hubtest.Fault{Path: "/app/installations", Status: http.StatusServiceUnavailable})
	operator.expect(w.URL+"/setup/installed", http.StatusBadGateway, "Try again")
	before := len(w.Hub.Requests("GET", "/app/installations"))
	for range 100 {
		operator.ask(http.MethodGet, w.URL+"/setup/installed")
	}
	if made := len(w.Hub.Requests("GET", "/app/installations")) - before; made > 20 {
		t.Errorf("a visitor caused %d of the App's requests", made)
	}
}
