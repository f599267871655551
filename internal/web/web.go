// Package web serves the set-up flow, and the pages of runs, Workbenches, schedules and workers. docs/web.md is their manual.
//
// Pages are rendered on the server and load nothing from other sites. A run is shown only to people who can read its
// repository on GitHub; others get a 404. Acting on it, its transcript, and runs that were started with keys are for those
// in the repository's `who` (who.go). Whatever an agent wrote is escaped, or rendered as harmless Markdown.
package web

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"wbbot/internal/bot"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/web/signin"
)

//go:embed templates static
var files embed.FS

// Site is the web pages of one bot.
type Site struct {
	*bot.Bot
	// Engine is the embedded engine, and nil on the hosted platform.
	Engine Engine

	who   whoCache
	auth  *signin.Authenticator
	pages map[string]*template.Template

	installChecks *rate.Limiter
}

// New prepares the pages.
func New(ctx context.Context, b *bot.Bot) (*Site, error) {
	auth, err := signin.Open(ctx, b.DB, b.GitHub, b.Settings.PublicURL, b.Now)
	if err != nil {
		return nil, err
	}
	s := &Site{Bot: b, auth: auth, pages: map[string]*template.Template{}, installChecks: newInstallChecks()}
	names, err := fs.Glob(files, "templates/*.html")
	for _, name := range names {
		s.pages[path.Base(name)] = template.Must(template.New("").Funcs(s.helpers()).ParseFS(files, "templates/layout.html", "templates/parts/*.html", name))
	}
	return s, err
}

// Handler serves every route that is not the API's.
func (s *Site) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /static/{name}", http.FileServerFS(files))
	for pattern, handle := range map[string]func(*request) error{
		"GET /setup":                     s.setup,
		"GET /setup/create":              s.createApp,
		"GET /setup/created":             s.appCreated,
		"GET " + installedPath:           s.appInstalled,
		"GET /auth/signin":               s.signIn,
		"GET " + signin.CallbackPath:     s.signedIn,
		"POST /auth/signout":             s.signOut,
		"GET /{$}":                       s.requireSignIn(s.runList),
		"GET /schedules":                 s.requireSignIn(s.scheduleList),
		"GET /workbenches":               s.requireSignIn(s.workbenchList),
		"GET /workers":                   s.requireSignIn(s.workerList),
		"GET /runs/{id}":                 s.withRun(s.runPage),
		"POST /runs/{id}":                s.withRun(s.act),
		updateRoute:                      s.withRun(s.runUpdate),
		"GET /runs/{id}/transcript":      s.withRun(s.transcript),
		"GET /runs/{id}/patch":           s.withRun(s.patch),
		"GET /runs/{id}/diff/{file}":     s.withRun(s.fileDiff),
		"GET /runs/{id}/files/{path...}": s.withRun(s.returnedFile),
		"/":                              func(*request) error { return errNotFound },
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.answer(&request{Request: r, w: w}, handle) })
	}
	policy := "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; frame-ancestors 'none'; form-action 'self' " + s.GitHub.WebURL()
	// Every change is a POST, which a browser that says it comes from another site may not make.
	protected := http.NewCrossOriginProtection().Handler(s.auth.Wrap(mux))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		protected.ServeHTTP(w, r)
	})
}

// request is one request, and who made it.
type request struct {
	*http.Request
	w      http.ResponseWriter
	viewer signin.Viewer
}

func (r *request) redirect(to string) error {
	http.Redirect(r.w, r.Request, to, http.StatusSeeOther)
	return nil
}

// notice is a page that only says something. As an error, it is the page to answer with.
type notice struct {
	status      int
	Title, Text string
	Link, Label string
}

func (n *notice) Error() string { return n.Title }

var errNotFound = &notice{http.StatusNotFound, "Not found", "There is nothing here, or nothing that you have access to.", "/", "See your runs"}

// tryAgain is for a failure that may pass. Its link repeats the request's address, but not a form that was posted to it.
func tryAgain(r *request, status int, text string) *notice {
	return &notice{status, "Try again", text, "/" + strings.TrimLeft(r.URL.RequestURI(), `/\`), "Try again"}
}

func (s *Site) answer(r *request, handle func(*request) error) {
	err := handle(r)
	told, isNotice := errors.AsType[*notice](err)
	limit, isLimited := errors.AsType[*ghapp.LimitError](err)
	switch {
	case err == nil || r.Context().Err() != nil:
		return
	case isNotice:
	case errors.Is(err, ghapp.ErrSignedOut):
		told, r.viewer = signInNotice(r), signin.Viewer{}
	case errors.Is(err, ghapp.ErrNoApp):
		told = &notice{status: http.StatusOK, Title: "Almost there",
			Text: "wbbot is running, but has no GitHub App yet. Run wbbot setup on the server for the link that creates one."}
	case isLimited:
		s.Log.Warn("GitHub's rate limit holds up a page", "route", r.Pattern, "until", limit.Until)
		r.w.Header().Set("Retry-After", limit.Until.UTC().Format(http.TimeFormat))
		told = tryAgain(r, http.StatusTooManyRequests, "wbbot must ask GitHub what you may see, and has hit its rate limit. That lifts at "+limit.Until.UTC().Format(time.TimeOnly)+" UTC.")
	case ghapp.IsTemporary(err):
		s.Log.Error("cannot serve a page", "route", r.Pattern, "error", ghapp.Message(err))
		told = tryAgain(r, http.StatusBadGateway, "GitHub, or another service that this page needs, did not answer as it should. The server's log says more.")
	default:
		s.Log.Error("cannot serve a page", "route", r.Pattern, "error", ghapp.Message(err))
		told = &notice{status: http.StatusBadGateway, Title: "Something went wrong", Text: "The server's log says what. Try again in a moment."}
	}
	if r.Method == http.MethodPost && (isLimited || errors.Is(err, ghapp.ErrSignedOut) || ghapp.IsTemporary(err)) { // access is checked first
		told.Text = "Nothing was done. " + told.Text
	}
	if err := show(s, r, told.status, "notice.html", told.Title, told); err != nil {
		http.Error(r.w, told.Title, told.status)
	}
}

// page is what every template is given.
type page[Content any] struct {
	Title, Path, Login string
	HasWorkers         bool
	Content            Content
}

func show[Content any](s *Site, r *request, status int, name, title string, content Content) error {
	return execute(r, status, s.pages[name].Lookup("layout"), page[Content]{title, r.URL.Path, r.viewer.Login, s.Engine != nil, content})
}

func execute[Data any](r *request, status int, t *template.Template, data Data) error {
	var html bytes.Buffer
	if err := t.Execute(&html, data); err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.w.WriteHeader(status)
	_, _ = html.WriteTo(r.w) // nothing can be said to a browser that has gone
	return nil
}
