// Package bwrap is the runtime that confines processes with bubblewrap.
//
// A process has no network, and sees only the system's programs and the folders that it is given, within [Limits].
package bwrap

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	goruntime "runtime"
	"slices"

	"wbbot/internal/worker/inside"
	"wbbot/internal/worker/runtime"
)

// Runtime is a [runtime.Runtime].
type Runtime struct {
	Paths      []string // read-only folders beyond the system's
	Executable string   // on the PATH as wbbot
	Limits     Limits   // each has a default
}

const programFolder = "/run/wbbot/bin"

// Files in the box that stand in for the host's in /etc.
const (
	passwd = "passwd"
	hosts  = "hosts"
)

// Traits describes the runtime.
func (r Runtime) Traits() runtime.Traits {
	return runtime.Traits{Description: "bubblewrap", Sandboxed: true, Overlays: true, MemoryBytes: uint64(r.Limits.orDefaults().Memory)}
}

// Check tries bubblewrap. Its error says how to make it work.
func (Runtime) Check(ctx context.Context) error {
	const orHost = "or set WBBOT_RUNTIME=host to run Workbenches unconfined"
	if goruntime.GOOS != "linux" {
		return fmt.Errorf("the sandbox needs Linux: run wbbot there, %s", orHost)
	}
	if _, err := exec.LookPath("bwrap"); err != nil {
		return fmt.Errorf("the sandbox needs bubblewrap 0.8 or later: install it (apt install bubblewrap), %s", orHost)
	}
	trial := exec.CommandContext(ctx, "bwrap", append(Runtime{}.confinement(), "/bin/sh", "-c", ":")...)
	trial.Env = []string{}
	if said, err := trial.CombinedOutput(); err != nil {
		return fmt.Errorf("bubblewrap cannot make a sandbox here (%s): it must be 0.8 or later, and be allowed to create "+
			"user namespaces (by AppArmor on Ubuntu, by the seccomp profile in a container); allow that, %s",
			cmp.Or(string(bytes.TrimSpace(said)), err.Error()), orHost)
	}
	return nil
}

// writeEtc gives the box an account and a host name.
func writeEtc(box *runtime.Box) error {
	account := fmt.Appendf(nil, "agent:x:%d:%d::/%s:/bin/sh\n", os.Getuid(), os.Getgid(), runtime.Home)
	return errors.Join(
		os.WriteFile(box.Outside(passwd), account, 0o600),
		os.WriteFile(box.Outside(hosts), []byte("127.0.0.1 localhost sandbox\n::1 localhost\n"), 0o600),
	)
}

// Inside puts each folder at the root.
func (Runtime) Inside(_ *runtime.Box, folder runtime.Folder) string { return "/" + string(folder) }

// OpenGateway wraps the process in wbbot relay, which passes a port in the sandbox's own network on to the box's socket.
func (Runtime) OpenGateway(box *runtime.Box) (runtime.Gateway, error) {
	listener, socket, err := box.Listen()
	const address, direct = "http://" + inside.RelayAddress, "localhost,127.0.0.1,::1"
	return runtime.Gateway{Listener: listener, URL: address, Wrapper: []string{"wbbot", "relay"}, IsProxy: true, Env: []string{
		inside.SocketVariable + "=" + socket,
		"HTTPS_PROXY=" + address, "https_proxy=" + address, "HTTP_PROXY=" + address, "http_proxy=" + address, "NO_PROXY=" + direct, "no_proxy=" + direct,
	}}, err
}

// Run runs a process in a sandbox of its own.
func (r Runtime) Run(ctx context.Context, box *runtime.Box, p runtime.Process) error {
	bwrap, err := exec.LookPath("bwrap")
	if err := errors.Join(err, writeEtc(box)); err != nil {
		return err
	}
	limits := r.Limits.orDefaults()
	return box.Launch(ctx, p, runtime.Launch{
		Command:    slices.Concat([]string{bwrap}, r.confinement(), r.mounts(box, p), []string{"--"}, limits.prelude(), p.Args),
		OwnProgram: programFolder,
		Watch:      func(ctx context.Context, pid int) error { return limits.watch(ctx, pid, box, p.Writable) },
	})
}

// confinement returns the arguments of bubblewrap that every box shares.
// It lacks --new-session because [runtime.GroupCommand] starts a session, whose process group it must be able to kill.
func (r Runtime) confinement() []string {
	scratch := fmt.Sprint(r.Limits.orDefaults().Memory / 4)
	args := []string{
		"--unshare-user", "--disable-userns", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-net",
		"--die-with-parent", "--cap-drop", "ALL", "--hostname", "sandbox",
		"--proc", "/proc", "--dev", "/dev", "--size", scratch, "--tmpfs", "/dev/shm", "--size", scratch, "--tmpfs", "/tmp",
		// The kernel lets root write its settings without any capability.
		"--ro-bind", "/proc/sys", "/proc/sys",
	}
	for _, path := range r.shown() {
		args = append(args, "--ro-bind-try", path, path)
	}
	return args
}

// mounts returns the arguments of bubblewrap that show a process its part of the box.
func (r Runtime) mounts(box *runtime.Box, p runtime.Process) []string {
	args := []string{
		"--ro-bind", r.Executable, programFolder + "/wbbot",
		"--ro-bind", box.Outside(passwd), "/etc/passwd", "--ro-bind", box.Outside(hosts), "/etc/hosts",
	}
	for _, path := range p.Programs {
		args = append(args, "--ro-bind", path, path)
	}
	for _, folder := range p.Writable {
		args = append(args, "--bind-try", box.Outside(folder), box.Inside(folder))
	}
	for _, folder := range p.ReadOnly {
		args = append(args, "--ro-bind-try", box.Outside(folder), box.Inside(folder))
	}
	if p.Socket {
		args = append(args, "--ro-bind", box.Outside(runtime.SocketFolder), box.Inside(runtime.SocketFolder))
	}
	// Files written to /dev or / would take memory without a bound.
	return append(args, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", box.Inside(runtime.Workspace))
}
