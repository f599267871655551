package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"wbbot/config"
	"wbbot/internal/doctor"
	"wbbot/internal/engine/sandbox"
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and say how to mend it",
		Long:  "Checks the settings, database, GitHub App, platform, sandbox and agents. Run it with the server's environment and user.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !doctor.Examine(cmd.Context(), cmd.OutOrStdout(), os.Environ(), checkEngine) {
				return exitCode(1)
			}
			return nil
		},
	}
}

func checkEngine(ctx context.Context, _ config.Settings, report *doctor.Report) {
	if err := sandbox.Check(ctx); err != nil {
		report.Fail("sandbox", err.Error())
	} else {
		report.OK("sandbox", "bubblewrap works")
	}
}
