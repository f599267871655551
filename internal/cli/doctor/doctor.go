// Package doctor checks a server's set-up, and says how to mend what is wrong.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"wbbot/config"
	"wbbot/internal/cli/server"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/repoconfig"
	"wbbot/internal/store"
	"wbbot/internal/workbenches"
)

// Report prints findings as they come.
type Report struct {
	out    io.Writer
	failed bool
	works  []string // the parts that were found to
}

func (r *Report) line(mark, part, text string) {
	fmt.Fprintf(r.out, "%-4s  %-12s  %s\n", mark, part, strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", 20)))
}

// OK says that a part works.
func (r *Report) OK(part, detail string) {
	r.works = append(r.works, part)
	r.line("ok", part, detail)
}

// Warn says that something optional will not work.
func (r *Report) Warn(part, fix string) { r.line("warn", part, fix) }

// Fail says that the server cannot do its job.
func (r *Report) Fail(part, fix string) {
	r.failed = true
	r.line("FAIL", part, fix)
}

// Options say what to examine.
type Options struct {
	Out     io.Writer
	Environ []string // holds the settings
	// CheckEngine checks the embedded engine's parts, or only those that a worker has.
	CheckEngine func(ctx context.Context, s config.Settings, forWorker bool, r *Report)
	// Worker is set on a machine that is not the server, and has no database.
	Worker bool

	// Repo, if set, is the owner/name of a repository on which to try GitHub out.
	Repo string
	// Yes allows the writes to Repo. Without it, the question is read from Terminal, which may be nil.
	Yes      bool
	Terminal io.Reader
}

// patience bounds the checks of the set-up together, and each trial on a repository.
const patience = time.Minute

// Examine checks the settings and all that they lead to, and reports whether nothing failed.
func Examine(ctx context.Context, o Options) bool {
	r := &Report{out: o.Out}
	s, err := config.Load(o.Environ)
	if err != nil {
		r.Fail("settings", err.Error())
		return false
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if o.Worker {
		r.server(limited, s.Client)
		o.CheckEngine(limited, s, true, r)
		r.cache(limited, s)
		return !r.failed
	}
	s.PublicURL = cmp.Or(s.PublicURL, config.LocalURL(s.Addr))
	r.OK("settings", "public at "+s.PublicURL)

	var app *ghapp.App
	var configs *repoconfig.Store
	if db, err := server.OpenDatabase(limited, s); err != nil {
		r.Fail("database", err.Error()+"\nCheck that it is up, and that this user may write to it.")
	} else {
		defer db.Close()
		app, configs = r.database(limited, s, db)
	}
	if app != nil {
		r.github(limited, s, app)
	}
	if s.IsHosted() {
		r.hosted(limited, s)
	} else {
		r.outcomes(limited, s)
		o.CheckEngine(limited, s, false, r)
		r.cache(limited, s)
		r.secrets(s.Engine)
	}
	if o.Repo != "" && app != nil {
		r.repository(ctx, s, app, configs, o)
	}
	return !r.failed
}

// database returns the App and the stored configs, or nil if their tables cannot be made.
func (r *Report) database(ctx context.Context, s config.Settings, db *store.DB) (app *ghapp.App, configs *repoconfig.Store) {
	app, err := ghapp.Open(ctx, db, s.GitHub, s.Owners, time.Now)
	if err == nil {
		configs, err = repoconfig.Open(ctx, db, app, time.Now)
	}
	if err != nil {
		r.Fail("database", err.Error()+"\nwbbot must be able to create tables there.")
		return nil, nil
	}
	r.OK("database", map[bool]string{true: "PostgreSQL", false: s.Database()}[db.Shared()])
	return app, configs
}

func (r *Report) github(ctx context.Context, s config.Settings, app *ghapp.App) {
	described, err := app.Describe(ctx)
	if errors.Is(err, ghapp.ErrNoApp) {
		r.Warn("app", "There is none, so only MCP works. To create one, open the link that wbbot serve prints when it starts.")
		return
	} else if err != nil {
		r.Fail("app", "GitHub does not accept it: "+ghapp.Message(err)+
			"\nThe API is taken to be at "+s.GitHub.API()+".\nCheck WBBOT_GITHUB_URL and WBBOT_GITHUB_API_URL, that the ID and the private key are of one App, and this machine's clock.")
		return
	}
	r.OK("app", described.Slug+", owned by "+described.Owner.Login)
	const where = ` under "Permissions & events" in the App's settings`
	if lacking := described.Access.Lacks(ghapp.NeededAccess); len(lacking) > 0 {
		r.Fail("permissions", "Add "+strings.Join(lacking, ", ")+where+", then accept them on each installation.")
	} else {
		r.OK("permissions", "all that it needs")
	}
	unsubscribed := func(wanted []string) []string {
		return slices.DeleteFunc(slices.Clone(wanted), func(e string) bool { return slices.Contains(described.Events, e) })
	}
	if missing := unsubscribed(ghapp.NeededEvents); len(missing) > 0 {
		r.Fail("events", "Subscribe to "+strings.Join(missing, ", ")+where+".")
	} else {
		r.OK("events", "all that it needs")
	}
	if lacking := described.Access.Lacks(ghapp.StatusAccess); len(lacking) > 0 {
		r.Warn("statuses", "Agents are not told of failed commit statuses. Add "+strings.Join(lacking, ", ")+where+", then accept it on each installation.")
	}
	if missing := unsubscribed(ghapp.StatusEvents); len(missing) > 0 {
		r.Warn("statuses", "A failed commit status starts no run. Subscribe to "+strings.Join(missing, ", ")+where+".")
	}
	r.webhook(ctx, s, app)
	r.installations(ctx, s, app)
	if identity, err := app.Identity(ctx); err == nil && identity.ClientID == "" {
		r.Warn("sign-in", "Nobody can open the run pages. Set WBBOT_GITHUB_CLIENT_ID and WBBOT_GITHUB_CLIENT_SECRET.")
	}
}

func (r *Report) webhook(ctx context.Context, s config.Settings, app *ghapp.App) {
	wanted := s.PublicURL + "/webhooks/github"
	switch address, err := app.WebhookURL(ctx); {
	case err != nil || address == "":
		r.Fail("webhook", "The App has no active webhook. In its settings, give it the URL "+wanted+".")
	case !app.CanCall(address):
		r.Warn("webhook", "GitHub cannot call "+address+". Put a reverse proxy or a tunnel in front, and give the App its address.")
	case address != wanted:
		r.Warn("webhook", "GitHub delivers to "+address+", not to "+wanted+". Unless that leads here, change it or WBBOT_PUBLIC_URL.")
	default:
		r.OK("webhook", address)
	}
}

func (r *Report) installations(ctx context.Context, s config.Settings, app *ghapp.App) {
	installations, err := app.Installations(ctx)
	if err = cmp.Or(err, app.Identify(ctx)); err != nil {
		r.Fail("installed", "GitHub does not list the installations: "+ghapp.Message(err))
		return
	}
	if len(installations) == 0 {
		r.Fail("installed", `Nowhere. Choose "Install App" in the App's settings.`)
		return
	}
	absent := slices.Clone(s.Owners)
	for _, in := range installations {
		listedAs := r.installation(ctx, app, in)
		absent = slices.DeleteFunc(absent, func(name string) bool {
			return strings.EqualFold(name, listedAs) || strings.EqualFold(name, in.Account.Login)
		})
	}
	for _, name := range absent {
		r.Warn("installed", "Not on "+name+", which is in WBBOT_OWNERS. Only its owner can install a private App: "+
			`to let others, choose "Make public" under "Advanced" in the App's settings.`)
	}
}

// installation checks one installation, and returns the name under which WBBOT_OWNERS has its account.
func (r *Report) installation(ctx context.Context, app *ghapp.App, in ghapp.Installation) (listedAs string) {
	served, err := app.Serves(ctx, in.Account)
	if served && err == nil {
		listedAs, err = app.ListedAs(ctx, in.Account)
		err = cmp.Or(err, app.Reach(ctx, in.ID))
	}
	on := "On " + in.Account.Login
	switch lacking := in.Access.Lacks(ghapp.NeededAccess); {
	case errors.Is(err, ghapp.ErrAddressRefused):
		r.Fail("installed", on+", whose IP allow list keeps this machine out. Add its address to that list.")
	case err != nil:
		r.Fail("installed", on+", where it cannot act: "+ghapp.Message(err))
	case !served:
		r.Warn("installed", on+", which is ignored. To serve it, add it to WBBOT_OWNERS, and list any renamed account under its new name.")
	case len(lacking) > 0:
		r.Fail("installed", on+", without "+strings.Join(lacking, ", ")+". Accept the App's permissions in that account's settings.")
	case listedAs != "" && !strings.EqualFold(listedAs, in.Account.Login):
		r.Warn("installed", on+", which was renamed and is still served. In WBBOT_OWNERS, replace "+listedAs+" with its new name.")
	default:
		r.OK("installed", "on "+in.Account.Login)
	}
	return listedAs
}

func (r *Report) hosted(ctx context.Context, s config.Settings) {
	client, err := workbenches.NewClient(s.Hosted.URL, string(s.Hosted.Key), workbenches.WithRetries(1, 0))
	var profile workbenches.Profile
	if err == nil {
		profile, err = client.Profile(ctx)
	}
	missing := slices.DeleteFunc([]string{"catalog:read", "runs:read", "runs:write"}, func(scope string) bool { return slices.Contains(profile.Scopes, scope) })
	switch {
	case err != nil:
		r.Fail("platform", err.Error()+"\nCheck WORKBENCHES_KEY and WORKBENCHES_URL.")
	case len(missing) > 0:
		r.Fail("platform", "WORKBENCHES_KEY lacks "+strings.Join(missing, ", ")+". Make a key that has them.")
	default:
		r.OK("platform", "hosted, as "+profile.Organization.Slug)
	}
}

func (r *Report) outcomes(ctx context.Context, s config.Settings) {
	store, err := server.OpenBlobs(ctx, s)
	if err == nil {
		if err = store.Put(ctx, "doctor", strings.NewReader("")); err == nil {
			err = store.Delete(ctx, "doctor")
		}
	}
	if err != nil {
		r.Fail("outcomes", err.Error()+"\nCheck WBBOT_BLOB_URL, and that this user may write there.")
	} else {
		r.OK("outcomes", "can be stored")
	}
}
