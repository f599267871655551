package main

import (
	"github.com/spf13/cobra"

	"wbbot/internal/cli/starter"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a first config for a repository",
		Long: "Writes a commented .github/wbbot.yml for the repository at DIR, by default the current folder: set-up and verify\n" +
			"commands for Go, Node, Python, Rust and Maven, and the dev container's image. It overwrites nothing.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return starter.Write(cmd.Context(), append(args, ".")[0], cmd.OutOrStdout())
		},
	}
}
