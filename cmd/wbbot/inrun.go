package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"wbbot/internal/cli/codereview"
	"wbbot/internal/worker/inside"
	"wbbot/internal/worker/lfs"
	"wbbot/internal/worker/supervisor"
)

// inRunCommands are called within a run. Their arguments are text, never flags.
func inRunCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use:                "ask QUESTION [OPTION...]",
		Short:              "Within a run: ask a person, and print the answer",
		Args:               cobra.MinimumNArgs(1),
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			answer, err := inside.Ask(cmd.Context(), args[0], args[1:])
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), answer)
			}
			return err
		},
	}, {
		Use:                "permit ACTION RESOURCE",
		Short:              "Within a run: ask for a permission, and exit 0 if it is given",
		Args:               cobra.ExactArgs(2),
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			allowed, err := inside.Permit(cmd.Context(), args[0], args[1])
			if err == nil && !allowed {
				return exitCode(1)
			}
			return err
		},
	}, {
		Use:                "relay PROGRAM [ARGUMENT...]",
		Hidden:             true,
		Args:               cobra.MinimumNArgs(1),
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			status, err := inside.Relay(cmd.Context(), args)
			if err != nil {
				return err
			}
			return exitCode(status)
		},
	}, {
		Use:                supervisor.Name + " [SOCKET]",
		Hidden:             true,
		Args:               cobra.MaximumNArgs(1),
		DisableFlagParsing: true,
		RunE:               func(_ *cobra.Command, args []string) error { return supervisor.Serve(args) },
	}, {
		Use:                lfs.FilterCommand + " FOLDER [FOLDER]",
		Hidden:             true,
		Args:               cobra.RangeArgs(1, 2),
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			return lfs.Filter(args, cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}, {
		Use:                "code-review",
		Hidden:             true,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			return exitCode(codereview.Main(cmd.Context(), args, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()))
		},
	}}
}
