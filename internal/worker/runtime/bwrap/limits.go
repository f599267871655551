package bwrap

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"
	"time"

	"github.com/pbnjay/memory"
	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"wbbot/internal/worker/runtime"
)

// Limits bound a confined process together with all that it starts. Passing one ends them all.
type Limits struct {
	Tasks  int   // processes and threads
	Memory int64 // bytes; /tmp and /dev/shm each hold a quarter as much again
	Disk   int64 // bytes, in its writable folders
}

// orDefaults fills in the limits that are zero.
func (l Limits) orDefaults() Limits {
	return Limits{
		Tasks:  cmp.Or(l.Tasks, 2048),
		Memory: cmp.Or(l.Memory, max(int64(memory.TotalMemory()/2), 2<<30)),
		Disk:   cmp.Or(l.Disk, 20<<30),
	}
}

// prelude goes before a command. It has the kernel cap the number of processes, which can grow faster than we measure,
// and kill the run rather than the worker when memory runs out. Shells differ in ulimit's flag for processes.
func (l Limits) prelude() []string {
	script := fmt.Sprintf(`{ ulimit -c 0; ulimit -u %[1]d || ulimit -p %[1]d; echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null; exec "$@"`, 2*l.Tasks)
	return []string{"/bin/sh", "-c", script, "sh"}
}

// watch measures a process until ctx ends or it passes a limit.
func (l Limits) watch(ctx context.Context, pid int, box *runtime.Box, writable []runtime.Folder) error {
	watchers, ctx := errgroup.WithContext(ctx)
	watchers.Go(func() error { return poll(ctx, func() error { return l.checkProcesses(pid) }) })
	watchers.Go(func() error { return poll(ctx, func() error { return l.checkDisk(box, writable) }) })
	return watchers.Wait()
}

// poll measures until ctx ends or a measurement fails. It takes a twentieth of a core at most,
// unless the machine is so slow that a run would go unwatched for long.
func poll(ctx context.Context, measure func() error) error {
	const shortestPause, longestPause = 250 * time.Millisecond, 30 * time.Second
	for pause := shortestPause; ; {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil
		}
		began := time.Now()
		if err := measure(); err != nil {
			return err
		}
		pause = min(max(shortestPause, 20*time.Since(began)), longestPause)
	}
}

func (l Limits) checkProcesses(root int) error {
	family := runtime.Descendants(root)
	tasks, resident := 0, int64(0)
	for _, process := range family {
		tasks, resident = tasks+process.NumThreads, resident+int64(process.ResidentMemory())
	}
	switch {
	case tasks > l.Tasks:
		return fmt.Errorf("the run passed the sandbox's limit of %d processes and threads", l.Tasks)
	case resident > l.Memory && proportionalMemory(family) > l.Memory:
		return fmt.Errorf("the run passed the sandbox's limit of %d MiB of memory", l.Memory>>20)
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

func (l Limits) checkDisk(box *runtime.Box, folders []runtime.Folder) error {
	var used int64
	for _, folder := range folders {
		_ = filepath.WalkDir(box.Written(folder), func(_ string, entry fs.DirEntry, err error) error {
			if err == nil {
				used += allocated(entry)
			}
			return nil
		})
	}
	if used > l.Disk {
		return fmt.Errorf("the run passed the sandbox's limit of %d MiB of files", l.Disk>>20)
	}
	return nil
}

func allocated(entry fs.DirEntry) int64 {
	info, err := entry.Info()
	if err != nil {
		return 0
	}
	return info.Sys().(*syscall.Stat_t).Blocks * 512
}
