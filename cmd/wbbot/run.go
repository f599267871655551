package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"wbbot/internal/cli/console"
	"wbbot/internal/cli/launch"
)

func runCommand() *cobra.Command {
	o := launch.Options{Interactive: term.IsTerminal(int(os.Stdin.Fd()))}
	cmd := &cobra.Command{
		Use:   "run WORKBENCH|DIR [TASK]",
		Short: "Start a run, follow it, and answer its questions",
		Long: "Starts a run of a Workbench, or of a folder as it is, and follows it. Each line of stdin answers one question.\n" +
			"Ctrl-C cancels the run. Exits 0 only if it completed.",
		Args: cobra.MinimumNArgs(1),
		RunE: withConsole(func(cmd *cobra.Command, args []string, c console.Console) error {
			o.Workbench, o.Task = args[0], strings.Join(args[1:], " ")
			o.Stdin, o.Stderr = cmd.InOrStdin(), cmd.ErrOrStderr()
			err := launch.Run(cmd.Context(), c, o)
			if errors.Is(err, launch.ErrIncomplete) {
				return exitCode(1)
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&o.Repo, "repo", "", "the repository to work on, as OWNER/NAME")
	cmd.Flags().StringVar(&o.Ref, "ref", "", "the branch, tag or commit to start from (default: the default branch)")
	cmd.Flags().StringVar(&o.Worker, "worker", "", "the slug of the worker to run on")
	cmd.Flags().BoolVar(&o.JSON, "json", false, "print only the result, as JSON")
	return cmd
}
