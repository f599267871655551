// Package try plays a pull request in the terminal: the real server, engine and
// git code against a stand-in for GitHub. It needs no account and no network,
// and only reads the repository that it is given.
package try

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wbbot/config"
	"wbbot/internal/bot"
	"wbbot/internal/localhub"
)

// DefaultComment is the first comment, unless another or a Workbench is given.
const DefaultComment = "/wb run acme/code-review"

// you is the person at the terminal.
const you = "you"

// Options say what to run, and on which repository.
type Options struct {
	Repo, Base, Head string // Repo is empty for the bundled sample
	Workbench        string // a folder
	Org              string // an organization's config, or a clone that has it
	Comment          string
	Web              bool

	Environ     []string
	Stdin       io.Reader
	Interactive bool // Stdin is a terminal
	Stdout      io.Writer

	// CheckSandbox says why runs cannot be confined here, if they cannot.
	CheckSandbox func(context.Context) error
	// Serve runs the real server until ctx ends, and calls started once it is up.
	Serve func(ctx context.Context, s config.Settings, listener net.Listener, started func(*bot.Bot)) error
}

// ErrIncomplete means that the last run did not complete.
var ErrIncomplete = errors.New("the run did not complete")

// Run takes a thread from the first comment to the commit. It leaves a bare repository behind, and prints its path
// last.
func Run(ctx context.Context, o Options) error {
	dir, err := os.MkdirTemp("", "wbbot-try-")
	if err != nil {
		return err
	}
	hub, err := localhub.Start(localhub.Options{Dir: dir})
	if err != nil {
		return err
	}
	defer hub.Close()
	// The pull request is taken as already open, so that the repository's own triggers spend nothing.
	hub.Hold()
	s, err := newScenario(ctx, hub, o)
	if err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	s.repo.Grant(you, localhub.Admin)
	s.repo.GrantEveryone(localhub.Admin) // whatever name is typed at the sign-in, it is the same person
	data := filepath.Join(dir, "server")
	defer removeAll(data)
	var d *driver
	err = serve(ctx, hub, s, data, o, func(ctx context.Context, b *bot.Bot) error {
		d = &driver{Options: o, scenario: s, hub: hub, bot: b, past: len(hub.Held()), screen: newScreen(o.Stdout, o.Web)}
		return d.drive(ctx)
	})
	if d == nil { // nothing ran, so there is nothing to look at
		return errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

// removeAll also removes read-only folders, such as those of Go's module cache in a snapshot.
func removeAll(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir) // what is left is in a temporary folder
}

// serve runs the server until drive returns.
func serve(ctx context.Context, hub *localhub.Hub, s scenario, data string, o Options, drive func(context.Context, *bot.Bot) error) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	settings, err := settle(ctx, hub, s, data, config.LocalURL(listener.Addr().String()), o)
	if err != nil {
		return err
	}
	hub.SetWebhookURL(settings.PublicURL + "/webhooks/github")
	hub.SetCallbackURLs(settings.PublicURL + "/auth/callback")

	// The server outlasts Ctrl-C, so that the driver can still read how things stand.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	started, served := make(chan *bot.Bot, 1), make(chan error, 1)
	go func() {
		served <- o.Serve(serving, settings, listener, func(b *bot.Bot) { started <- b })
		interrupt()
	}()
	select {
	case b := <-started:
		err = drive(ctx, b)
	case <-ctx.Done():
		err = ErrIncomplete
	}
	stop()
	return cmp.Or(<-served, err)
}

// Only what concerns agents is taken from the environment: nothing here may reach a real GitHub or database.
var inherited = []string{
	"ANTHROPIC_", "OPENROUTER_", "OPENAI_", "WBBOT_MODEL", "WBBOT_EFFORT", "WBBOT_PRICES",
	"WBBOT_MAX_", "WBBOT_RUNTIME", "WBBOT_SANDBOX_", "WBBOT_SECRET_", "WBBOT_REPO_SECRETS", "WBBOT_CONTAINER_ENGINE", "WBBOT_CACHE_GB",
}

func settle(ctx context.Context, hub *localhub.Hub, played scenario, data, publicURL string, o Options) (config.Settings, error) {
	s, err := config.Load(slices.DeleteFunc(slices.Clone(o.Environ), func(variable string) bool {
		return !slices.ContainsFunc(inherited, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	}))
	if err != nil {
		return s, err
	}
	app := hub.App()
	s.DataDir, s.PublicURL, s.Drain, s.Owners = data, publicURL, 0, []string{owner}
	s.GitHub = config.GitHub{
		URL: hub.URL(), AppID: app.ID, PrivateKey: config.Secret(app.PEM), WebhookSecret: config.Secret(app.WebhookSecret),
		ClientID: app.ClientID, ClientSecret: config.Secret(app.ClientSecret),
	}
	s.Engine.RepoSecrets = withGrants(s.Engine.RepoSecrets, played.workbench)
	if s.Engine.Runtime == "host" {
		return s, nil
	}
	if fault := o.CheckSandbox(ctx); fault != nil {
		if played.hasCommands {
			return s, fmt.Errorf("the repository's config has an environment or verify commands, and there is no sandbox to run them in: %w", fault)
		}
		if o.Workbench != "" {
			return s, fmt.Errorf("there is no sandbox to run the Workbench in: %w", fault)
		}
		if dropped, err := played.dropOwnWorkbenches(ctx); err != nil {
			return s, err
		} else if dropped {
			fmt.Fprint(o.Stdout, "The repository's own Workbenches are left out, since they would run unconfined.\n\n")
		}
		fmt.Fprintf(o.Stdout, "There is no sandbox: %v\nSo the bundled script runs on this machine, unconfined, and no agent runs.\n\n", fault)
		s.Engine = config.Engine{Org: s.Engine.Org, Slots: s.Engine.Slots, Runtime: "host", ContainerEngine: "none"} // without a key, no agent can start
	}
	return s, nil
}
