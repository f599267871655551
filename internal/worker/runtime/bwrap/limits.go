package bwrap

import (
	"context"
	"fmt"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"wbbot/internal/worker/runtime"
)

// Limits bound a confined process. Passing one ends it, with all that it started.
// /tmp and /dev/shm each hold a quarter as much again as its memory.
type Limits = runtime.Limits

// prelude goes before a command. It has the kernel cap the number of processes, which can grow faster than we measure,
// and kill the run rather than the worker when memory runs out. Shells differ in ulimit's flag for processes.
func prelude(l Limits) []string {
	script := fmt.Sprintf(`{ ulimit -c 0; ulimit -u %[1]d || ulimit -p %[1]d; echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null; exec "$@"`, 2*l.Tasks)
	return []string{"/bin/sh", "-c", script, "sh"}
}

// watch measures a process until ctx ends or it passes a limit.
func watch(ctx context.Context, l Limits, pid int, box *runtime.Box, writable []runtime.Folder) error {
	watchers, ctx := errgroup.WithContext(ctx)
	watchers.Go(func() error { return runtime.Poll(ctx, func() error { return checkProcesses(l, pid) }) })
	watchers.Go(func() error { return l.WatchDisk(ctx, box, writable) })
	return watchers.Wait()
}

func checkProcesses(l Limits, root int) error {
	family := runtime.Descendants(root)
	tasks, resident := 0, int64(0)
	for _, process := range family {
		tasks, resident = tasks+process.NumThreads, resident+int64(process.ResidentMemory())
	}
	switch {
	case tasks > l.Tasks:
		return fmt.Errorf("the run passed the sandbox's limit of %d processes and threads", l.Tasks)
	case resident > l.Memory && proportionalMemory(family) > l.Memory:
		return l.OutOfMemory()
	default:
		return nil
	}
}

// proportionalMemory counts a shared page once, which is slow.
func proportionalMemory(family []procfs.ProcStat) (bytes int64) {
	for _, member := range family {
		process, err := procfs.NewProc(member.PID)
		if err != nil {
			continue
		}
		if rollup, err := process.ProcSMapsRollup(); err == nil {
			bytes += int64(rollup.Pss)
		} else {
			bytes += int64(member.ResidentMemory())
		}
	}
	return bytes
}
