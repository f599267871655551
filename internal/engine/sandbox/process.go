package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

// Process is a program to run in a box's [Workspace].
type Process struct {
	Args               []string
	Env                []string // beyond PATH, HOME and LANG
	Writable, ReadOnly []Folder // all that it sees of the box; absent ones are left out
	Socket             bool     // whether it can reach what [Box.Listen] opened
	Stdin              io.Reader
	Stdout, Stderr     io.Writer
}

// lifeline runs its arguments beside a watcher, which kills the whole process
// group once the server's end of descriptor 3 closes, even if the server was killed.
const lifeline = `(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-`

// stragglerGrace is how long an unconfined process's children may hold its output open.
const stragglerGrace = 5 * time.Second

// Run runs p to its end. An exit status other than zero is an [*exec.ExitError].
func (b *Box) Run(ctx context.Context, p Process) error {
	watched, held, err := os.Pipe()
	if err != nil {
		return err
	}
	defer watched.Close()
	defer held.Close()

	args, ownPrograms := p.Args, b.Outside(programs)
	if b.config.Confined {
		bwrap, err := exec.LookPath("bwrap")
		if err != nil {
			return err
		}
		args, ownPrograms = slices.Concat([]string{bwrap}, b.config.confinement(), b.mounts(p), []string{"--"}, p.Args), programFolder
	}
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", lifeline, "sh"}, args...)...)
	cmd.Dir = b.Outside(Workspace)
	cmd.Env = append([]string{b.config.pathVariable(ownPrograms), "HOME=" + b.Inside(Home), "LANG=C.UTF-8"}, p.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = p.Stdin, p.Stdout, p.Stderr
	cmd.ExtraFiles = []*os.File{watched}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = stragglerGrace
	err = cmd.Run()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrWaitDelay):
		return nil
	default:
		return err
	}
}

func (b *Box) mounts(p Process) []string {
	args := []string{"--ro-bind", b.config.Executable, programFolder + "/wbbot", "--ro-bind", b.Outside(accounts), "/etc/passwd"}
	for _, folder := range p.Writable {
		args = append(args, "--bind-try", b.Outside(folder), b.Inside(folder))
	}
	for _, folder := range p.ReadOnly {
		args = append(args, "--ro-bind-try", b.Outside(folder), b.Inside(folder))
	}
	if p.Socket {
		args = append(args, "--ro-bind", b.Outside(socketLink), b.Inside(socketLink))
	}
	return append(args, "--chdir", b.Inside(Workspace))
}
