package runtime

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wbbot/internal/worker/supervisor"
)

// stragglerGrace is how long a process's children may hold its output open after it has ended.
const stragglerGrace = 5 * time.Second

// Launch is how a [Runtime] starts a process on this machine.
type Launch struct {
	Command    []string // the process's own, inside whatever confines it
	OwnProgram string   // the folder, as the process sees it, that holds this program
	// Watch, if set, is told the ID of the started command. If it returns an error, the process is ended with that.
	Watch func(ctx context.Context, pid int) error
}

// Environ returns all of a process's variables. ownProgram is as in [Launch].
func (b *Box) Environ(p Process, ownProgram string) []string {
	path := strings.Join(slices.Concat([]string{ownProgram}, p.Path, b.runtime.SearchPath()), string(filepath.ListSeparator))
	return append([]string{"PATH=" + path, "HOME=" + b.Inside(Home), "LANG=C.UTF-8"}, p.Env...)
}

// Launch runs a command for p, with p's environment and streams, to its end. It is for runtimes; others call [Box.Run].
func (b *Box) Launch(ctx context.Context, p Process, launch Launch) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	cmd, release, err := GroupCommand(ctx, b.Enter(launch.Command)...)
	if err != nil {
		return err
	}
	defer release()
	cmd.Dir = b.Outside(Workspace)
	cmd.Env = b.Environ(p, launch.OwnProgram)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = p.Stdin, p.Stdout, p.Stderr
	cmd.WaitDelay = stragglerGrace
	if err = cmd.Start(); err == nil {
		if launch.Watch != nil {
			go func() { stop(launch.Watch(ctx, cmd.Process.Pid)) }()
		}
		err = cmd.Wait()
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case cmd.ProcessState != nil && !cmd.ProcessState.Success():
		return Exit(supervisor.ExitStatus(cmd.ProcessState))
	case errors.Is(err, exec.ErrWaitDelay):
		return nil
	default:
		return err
	}
}
