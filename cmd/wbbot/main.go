// Command wbbot puts Workbenches to work on GitHub. This package is flags and wiring.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"wbbot/config"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	err := root().ExecuteContext(ctx)
	if code, quiet := errors.AsType[exitCode](err); quiet {
		os.Exit(int(code))
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "wbbot:", err)
		os.Exit(1)
	}
}

// exitCode ends the program with nothing more to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

func root() *cobra.Command {
	cmd := &cobra.Command{
		Use:           "wbbot",
		Short:         "Put Workbenches to work from GitHub comments, schedules and MCP",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	cmd.AddCommand(serveCommand(), workerCommand(), tryCommand(), initCommand(), checkCommand(), costCommand(), doctorCommand(), versionCommand())
	cmd.AddCommand(setupCommand(), migrateCommand(), restoredCommand())
	cmd.AddCommand(apiCommands()...)
	cmd.AddCommand(inRunCommands()...)
	return cmd
}

// withSettings gives a command the settings from the environment.
func withSettings(run func(cmd *cobra.Command, args []string, s config.Settings) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		settings, err := config.Load(os.Environ())
		if err != nil {
			return err
		}
		return run(cmd, args, settings)
	}
}
