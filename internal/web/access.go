package web

import (
	"errors"
	"net/http"
	"net/url"

	"wbbot/internal/web/signin"
)

func signInPath(returnTo string) string { return "/auth/signin?return=" + url.QueryEscape(returnTo) }

func signInNotice(r *request) *notice {
	return &notice{http.StatusUnauthorized, "Sign in", "wbbot shows you the runs of the repositories that you can read on GitHub. " +
		"If GitHub answers 404, the App is private, and only members of the account that owns it can sign in.",
		signInPath(r.URL.RequestURI()), "Sign in with GitHub"}
}

func (s *Site) signIn(r *request) error {
	address, err := s.auth.Begin(r.w, r.Request, r.URL.Query().Get("return"))
	if errors.Is(err, signin.ErrNoClient) {
		return &notice{status: http.StatusServiceUnavailable, Title: "Signing in is not set up",
			Text: "Whoever runs the server needs to set WBBOT_GITHUB_CLIENT_ID and WBBOT_GITHUB_CLIENT_SECRET, and to give the App the callback URL " +
				s.Settings.PublicURL + signin.CallbackPath + "."}
	} else if err != nil {
		return err
	}
	return r.redirect(address)
}

func (s *Site) signedIn(r *request) error {
	address, err := s.auth.Finish(r.w, r.Request)
	if failure, failed := errors.AsType[*signin.Failure](err); failed {
		s.Log.Warn("a sign-in failed", "cause", failure.Cause)
		// Retry at the public URL: a sign-in that began at another address set its cookie for the wrong host.
		return &notice{failure.Status, "You are not signed in", failure.Cause, s.Settings.PublicURL + signInPath(failure.ReturnTo), "Try again"}
	} else if err != nil {
		return err
	}
	return r.redirect(address)
}

func (s *Site) signOut(r *request) error {
	if err := s.auth.SignOut(r.Context()); err != nil {
		return err
	}
	return r.redirect("/")
}

// requireSignIn is for pages that need someone signed in.
func (s *Site) requireSignIn(handle func(*request) error) func(*request) error {
	return func(r *request) (err error) {
		if _, err := s.GitHub.Identity(r.Context()); err != nil {
			return err
		}
		if r.viewer, err = s.auth.Viewer(r.Context()); err != nil {
			return err
		}
		return handle(r)
	}
}
