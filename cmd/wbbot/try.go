package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"wbbot/config"
	"wbbot/internal/bot"
	"wbbot/internal/cli/try"
	"wbbot/internal/worker/runtime/bwrap"
)

func tryCommand() *cobra.Command {
	o := try.Options{Environ: os.Environ(), Interactive: term.IsTerminal(int(os.Stdin.Fd())), CheckSandbox: bwrap.Runtime{}.Check}
	cmd := &cobra.Command{
		Use:   "try",
		Short: "Play a pull request in the terminal, with no account, key or network",
		Long: "Plays a pull request against a local stand-in for GitHub. Each line of stdin is a further comment;\n" +
			"when stdin ends, the obvious reply is played. Exits 0 only if the run completed.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
			o.Stdin, o.Stdout = cmd.InOrStdin(), cmd.OutOrStdout()
			o.Serve = func(ctx context.Context, s config.Settings, listener net.Listener, started func(*bot.Bot)) error {
				return serve(ctx, s, listener, log, func(up running) { started(up.bot) })
			}
			err := try.Run(cmd.Context(), o)
			if errors.Is(err, try.ErrIncomplete) { // the thread has said why
				return exitCode(1)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&o.Repo, "repo", "", "a git repository to play on, which is only read (default: a bundled sample)")
	cmd.Flags().StringVar(&o.Base, "base", "", "the pull request's base (default: the main branch, or else the commit before the head)")
	cmd.Flags().StringVar(&o.Head, "head", "", "the pull request's head (default: HEAD, with its uncommitted changes)")
	cmd.Flags().StringVar(&o.Workbench, "workbench", "", "the folder of a Workbench to play, as ./FOLDER")
	cmd.Flags().StringVar(&o.Org, "org", "", "an organization's config for --repo to inherit, or a clone of OWNER/.github")
	cmd.Flags().StringVar(&o.Comment, "comment", "", "the first comment (default: one that runs --workbench, or else \""+try.DefaultComment+"\")")
	cmd.Flags().BoolVar(&o.Web, "web", false, "also serve the web pages, where you can answer and apply, until Ctrl-C")
	return cmd
}
