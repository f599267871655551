package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"wbbot/config"
	"wbbot/internal/cli/server"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/web/signin"
)

const setupLinkFormat = "To create the GitHub App, open %s\n"

func setupCommand() *cobra.Command {
	var reset bool
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Print the link that creates the GitHub App",
		Long: "Prints the link that creates the GitHub App. Run it with the server's settings and user; the server may be running.\n\n" +
			"With --reset it first forgets the App that /setup saved, with its key, and ends every set-up link and sign-in. Runs and costs are kept.",
		Args: cobra.NoArgs,
		RunE: withSettings(func(cmd *cobra.Command, _ []string, s config.Settings) error {
			ctx := cmd.Context()
			db, err := server.OpenDatabase(ctx, s)
			if err != nil {
				return err
			}
			defer db.Close()
			github, err := ghapp.Open(ctx, db, s.GitHub, s.Owners, time.Now)
			if err != nil {
				return err
			}
			auth, err := signin.Open(ctx, db, github, cmp.Or(s.PublicURL, config.LocalURL(s.Addr)), time.Now)
			if err != nil {
				return err
			}
			app, err := github.Identity(ctx)
			switch {
			case err != nil && !errors.Is(err, ghapp.ErrNoApp):
				return err
			case reset:
				if err := auth.Reset(ctx); err != nil {
					return err
				}
			case err == nil:
				return fmt.Errorf("this server has its App, %s; wbbot setup --reset forgets it", cmp.Or(app.Slug, fmt.Sprint(app.ID)))
			}
			if app.Slug != "" {
				fmt.Fprintf(cmd.OutOrStdout(), "Forgot the App %s of %s. It is still on GitHub, where you can delete it: %s\n", app.Slug, app.Owner, app.PageURL)
			}
			link, err := auth.SetupLink()
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), setupLinkFormat, link)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&reset, "reset", false, "forget the saved App, and start over")
	return cmd
}
