// Package bwrap is the runtime that confines processes with bubblewrap.
//
// A process has no network, and sees only the system's programs and the folders that it is given, within [Limits].
// It is never root, and its system calls are filtered.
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

	"wbbot/internal/worker/runtime"
	"wbbot/internal/worker/runtime/syscalls"
)

// Runtime is a [runtime.Runtime].
type Runtime struct {
	Paths      []string // read-only folders beyond the system's
	Executable string   // on the PATH as wbbot
	Limits     Limits   // each has a default
}

// filterFile is the file in the box from which bubblewrap reads the filter on system calls.
const filterFile = "seccomp"

// Traits describes the runtime.
func (r Runtime) Traits() runtime.Traits {
	return runtime.Traits{Description: "bubblewrap", Sandboxed: true, Overlays: true, MemoryBytes: uint64(r.Limits.OrDefaults().Memory)}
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

// Inside puts each folder at the root.
func (Runtime) Inside(_ *runtime.Box, folder runtime.Folder) string { return "/" + string(folder) }

// OpenGateway relays a port in the sandbox's own network.
func (Runtime) OpenGateway(box *runtime.Box) (runtime.Gateway, error) {
	return runtime.RelayGateway(box)
}

// Run runs a process in a sandbox of its own.
func (r Runtime) Run(ctx context.Context, box *runtime.Box, p runtime.Process) error {
	bwrap, err := exec.LookPath("bwrap")
	filter, unassembled := syscalls.Program()
	if err := errors.Join(err, unassembled, box.WriteEtc(), box.Provide(filterFile, filter), box.Provide(mavenSettings, []byte("<settings/>\n"))); err != nil {
		return err
	}
	// bubblewrap takes the filter only as a descriptor.
	filtered := []string{"/bin/sh", "-c", `exec "$@" 4<"$0"`, box.Outside(filterFile), bwrap, "--seccomp", "4"}
	limits := r.Limits.OrDefaults()
	written := box.AllWritten(p) // here, since the watcher may outlast the box
	return box.Launch(ctx, p, runtime.Launch{
		Command:    slices.Concat(filtered, r.confinement(), r.mounts(box, p), []string{"--"}, prelude(limits), p.Args),
		OwnProgram: runtime.OwnProgramFolder,
		Watch:      func(ctx context.Context, pid int) error { return limits.Watch(ctx, pid, written...) },
	})
}

// confinement returns the arguments of bubblewrap that every box shares.
// It lacks --new-session because [runtime.GroupCommand] starts a session, whose process group it must be able to kill.
func (r Runtime) confinement() []string {
	uid, gid := runtime.Account()
	scratch := fmt.Sprint(r.Limits.OrDefaults().Memory / 4)
	args := []string{
		"--unshare-user", "--disable-userns", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-net",
		"--die-with-parent", "--cap-drop", "ALL", "--hostname", runtime.Hostname, "--uid", fmt.Sprint(uid), "--gid", fmt.Sprint(gid),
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
	args := []string{"--ro-bind", r.Executable, runtime.OwnProgramFolder + "/wbbot"}
	for _, file := range runtime.EtcFiles {
		args = append(args, "--ro-bind", box.Outside(file), "/etc/"+string(file))
	}
	if _, err := os.Stat(mavenFolder); err == nil {
		args = append(args, "--ro-bind", box.Outside(mavenSettings), mavenFolder+"/settings.xml")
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
