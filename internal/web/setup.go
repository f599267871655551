package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"wbbot/internal/github/ghapp"
	"wbbot/internal/web/signin"
)

const installedPath = "/setup/installed"

// SetupLink returns the address that creates the App, or "" if there is one.
func (s *Site) SetupLink(ctx context.Context) (string, error) {
	if _, err := s.GitHub.Identity(ctx); !errors.Is(err, ghapp.ErrNoApp) {
		return "", err
	}
	return s.auth.SetupLink()
}

var errSetupDone = &notice{http.StatusGone, "Set-up is done",
	"This server has its GitHub App. To start over with another, run wbbot setup --reset on the server.", installedPath, "See whether it is installed"}

// checkSetupToken lets the holder of a valid token into the set-up, until an App exists.
func (s *Site) checkSetupToken(r *request, purpose signin.Purpose, token string) error {
	if _, err := s.GitHub.Reload(r.Context()); !errors.Is(err, ghapp.ErrNoApp) {
		return cmp.Or[error](err, errSetupDone)
	}
	valid, err := s.auth.IsValidToken(purpose, token)
	if err == nil && !valid {
		return &notice{status: http.StatusForbidden, Title: "This needs the set-up link",
			Text: "Open the whole link that wbbot serve printed when it started. The command wbbot setup prints a new one."}
	}
	return err
}

// setupForm is the operator's choices, and what they need to know to make them.
type setupForm struct {
	Token, Org           string
	Public               bool
	PublicURL, GitHubURL string
	Unreachable, BadOrg  bool
	Owners               []string
}

var accountName = regexp.MustCompile(`^[\w-]{1,39}$`)

func (s *Site) readSetupForm(r *request) (setupForm, error) {
	query := r.URL.Query()
	f := setupForm{Token: query.Get("token"), PublicURL: s.Settings.PublicURL, GitHubURL: s.GitHub.WebURL(), Owners: s.Settings.Owners}
	f.Org = strings.Trim(strings.TrimPrefix(strings.TrimSpace(query.Get("org")), f.GitHubURL), "@/")
	f.BadOrg, f.Unreachable = f.Org != "" && !accountName.MatchString(f.Org), !s.GitHub.CanCall(f.PublicURL)
	// A private App is the safe default, but it cannot serve two accounts.
	f.Public = query.Get("visibility") == "public" || query.Get("visibility") == "" && len(f.Owners) > 1
	return f, s.checkSetupToken(r, signin.OpenSetup, f.Token)
}

func (s *Site) setup(r *request) error {
	f, err := s.readSetupForm(r)
	if err != nil {
		return err
	}
	return show(s, r, http.StatusOK, "setup.html", "Set up wbbot", f)
}

type manifest struct {
	Name        string `json:"name"`
	URL         string `json:"url"`
	Description string `json:"description"`
	Hook        struct {
		URL string `json:"url"`
	} `json:"hook_attributes"`
	RedirectURL  string       `json:"redirect_url"`
	CallbackURLs []string     `json:"callback_urls"`
	SetupURL     string       `json:"setup_url"`
	Public       bool         `json:"public"`
	Permissions  ghapp.Access `json:"default_permissions"`
	Events       []string     `json:"default_events"`
}

// createApp hands the browser on to GitHub. That takes a page of its own: GitHub wants a POST, to an address that
// depends on the organization that was typed.
func (s *Site) createApp(r *request) error {
	f, err := s.readSetupForm(r)
	if err != nil {
		return err
	} else if f.BadOrg {
		return show(s, r, http.StatusBadRequest, "setup.html", "Set up wbbot", f)
	}
	state, err := s.auth.IssueToken(signin.FinishSetup, time.Hour) // GitHub's own limit
	if err != nil {
		return err
	}
	action := f.GitHubURL
	if f.Org != "" {
		action += "/organizations/" + url.PathEscape(f.Org)
	}
	encoded, err := json.Marshal(newManifest(f))
	if err != nil {
		return err
	}
	return show(s, r, http.StatusOK, "handover.html", "On to GitHub", struct{ Org, Action, Manifest string }{f.Org, action + "/settings/apps/new?state=" + state, string(encoded)})
}

func newManifest(f setupForm) manifest {
	m := manifest{
		Name: "wbbot-" + strings.ToLower(rand.Text()[:6]), // names are unique across GitHub; its page lets one change it
		URL:  f.PublicURL, Description: "Runs Workbenches when you comment /wb.",
		RedirectURL: f.PublicURL + "/setup/created", SetupURL: f.PublicURL + installedPath, CallbackURLs: []string{f.PublicURL + signin.CallbackPath},
		Public: f.Public, Permissions: maps.Clone(ghapp.NeededAccess),
		Events: slices.Concat([]string{"check_run", "check_suite"}, ghapp.OptionalEvents, ghapp.StatusEvents, ghapp.NeededEvents),
	}
	maps.Copy(m.Permissions, ghapp.StatusAccess)
	m.Hook.URL = f.PublicURL + "/webhooks/github"
	return m
}

// appCreated saves the App, and leads to a page that can be reloaded. So does a reload of this one.
func (s *Site) appCreated(r *request) error {
	if err := s.checkSetupToken(r, signin.FinishSetup, r.URL.Query().Get("state")); errors.Is(err, errSetupDone) {
		return r.redirect(installedPath)
	} else if err != nil {
		return err
	}
	switch app, err := s.GitHub.Adopt(r.Context(), r.URL.Query().Get("code")); {
	case err == nil:
		s.Log.Info("saved the GitHub App", "app", app.Slug, "owner", app.Owner)
	case !errors.Is(err, ghapp.ErrAppExists):
		s.Log.Error("cannot save the GitHub App", "error", err)
		return &notice{http.StatusBadGateway, "The App was not saved",
			"It failed with: " + err.Error() + ". If trying again does not help, delete the App on GitHub, and start over from the set-up link.",
			r.URL.RequestURI(), "Try again"}
	}
	return r.redirect(installedPath)
}
