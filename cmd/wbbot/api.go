package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"wbbot/config"
	"wbbot/fixtures"
	"wbbot/internal/cli/console"
	"wbbot/internal/workbenches"
)

// apiCommands are the clients of the API, and its keys.
func apiCommands() []*cobra.Command {
	clients := []*cobra.Command{mcpCommand(), runCommand(), pushCommand(), runsCommand(), logsCommand(), cancelCommand()}
	for _, cmd := range clients {
		cmd.Long = cmp.Or(cmd.Long, cmd.Short+".") + `

It calls the API at WBBOT_URL with WBBOT_KEY. Without WBBOT_URL it calls the hosted
platform if WORKBENCHES_KEY is set, and otherwise the server at WBBOT_ADDR.`
	}
	return append(clients, keyCommand())
}

func withConsole(run func(cmd *cobra.Command, args []string, c console.Console) error) func(*cobra.Command, []string) error {
	return withSettings(func(cmd *cobra.Command, args []string, s config.Settings) error {
		c, err := console.Open(s, cmd.OutOrStdout())
		if err != nil {
			return err
		}
		return run(cmd, args, c)
	})
}

func pushCommand() *cobra.Command {
	var bundled bool
	cmd := &cobra.Command{
		Use:   "push {DIR | --bundled}",
		Short: "Store a Workbench's folder as a new version",
		Args: func(_ *cobra.Command, args []string) error {
			if bundled && len(args) == 0 || !bundled && len(args) == 1 {
				return nil
			}
			return errors.New("push takes one folder, or --bundled")
		},
		RunE: withConsole(func(cmd *cobra.Command, args []string, c console.Console) error {
			if bundled {
				return c.PushBundled(cmd.Context(), fixtures.Workbenches())
			}
			return c.Push(cmd.Context(), args[0])
		}),
	}
	cmd.Flags().BoolVar(&bundled, "bundled", false, "store the bundled agents, for an organization on the hosted platform")
	return cmd
}

func runsCommand() *cobra.Command {
	var filter workbenches.RunFilter
	var limit int
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List runs, newest first",
		Args:  cobra.NoArgs,
		RunE: withConsole(func(cmd *cobra.Command, _ []string, c console.Console) error {
			return c.Runs(cmd.Context(), filter, limit)
		}),
	}
	cmd.Flags().StringVar(&filter.Project, "project", "", "only those of this project")
	cmd.Flags().StringVar((*string)(&filter.Status), "status", "", "only those with this status")
	cmd.Flags().IntVar(&limit, "limit", workbenches.DefaultPageSize, "how many at most")
	return cmd
}

func logsCommand() *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:   "logs ID",
		Short: "Print a run's transcript, given its ID or its details link",
		Args:  cobra.ExactArgs(1),
		RunE: withConsole(func(cmd *cobra.Command, args []string, c console.Console) error {
			return c.Logs(cmd.Context(), args[0], follow)
		}),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the run ends")
	return cmd
}

func cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cancel ID",
		Short: "Stop a run",
		Args:  cobra.ExactArgs(1),
		RunE: withConsole(func(cmd *cobra.Command, args []string, c console.Console) error {
			return c.Cancel(cmd.Context(), args[0])
		}),
	}
}
