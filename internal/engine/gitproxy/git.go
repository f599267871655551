package gitproxy

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"time"
)

var noUserConfig = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}

// git is the program, with the options and variables of each command.
type git struct{ options, env []string }

// output leaves git's own words out of its error, since they may hold the server's paths.
func (g git) output(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(g.options, args)...)
	cmd.Env = slices.Concat(g.env, noUserConfig, []string{"PATH=" + os.Getenv("PATH"), "GIT_TERMINAL_PROMPT=0"})
	cmd.WaitDelay = time.Second // its helpers may outlive it
	out, err := cmd.Output()
	return string(out), err
}
