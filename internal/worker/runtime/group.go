package runtime

import (
	"context"
	"os"
	"os/exec"
	"syscall"

	"github.com/prometheus/procfs"

	"wbbot/internal/worker/supervisor"
)

// GroupCommand prepares a command in a process group of its own. The whole
// group is killed when ctx ends, when release is called or when the worker dies.
func GroupCommand(ctx context.Context, args ...string) (cmd *exec.Cmd, release func(), err error) {
	watched, held, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	cmd = supervisor.Watched(ctx, watched, args)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error {
		// Agents start each command in a group of its own.
		for _, process := range Descendants(cmd.Process.Pid) {
			_ = syscall.Kill(process.PID, syscall.SIGKILL)
		}
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
	return cmd, func() { _, _ = watched.Close(), held.Close() }, nil
}

// Descendants returns all that a process has started. In a sandbox that includes orphans, since its first process adopts them.
func Descendants(root int) []procfs.ProcStat {
	all, _ := procfs.AllProcs() // only Linux has the list
	children := map[int][]procfs.ProcStat{}
	for _, process := range all {
		if stat, err := process.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], stat)
		}
	}
	family := children[root]
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i].PID]...)
		delete(children, family[i].PID) // a reused ID must not make a loop
	}
	return family
}
