package runtime

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	goruntime "runtime"
	"syscall"
	"time"

	"github.com/pbnjay/memory"
	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"
)

// Limits bound a confined process together with all that it starts.
type Limits struct {
	Tasks  int     // processes and threads
	Memory int64   // bytes
	Disk   int64   // bytes, in its writable folders
	CPUs   float64 // only in a container
}

// OrDefaults fills in the limits that are zero.
func (l Limits) OrDefaults() Limits {
	cpus := float64(goruntime.NumCPU())
	return Limits{
		Tasks:  cmp.Or(l.Tasks, 2048),
		Memory: cmp.Or(l.Memory, max(int64(memory.TotalMemory()/2), 2<<30)),
		Disk:   cmp.Or(l.Disk, 20<<30),
		CPUs:   cmp.Or(l.CPUs, max(cpus/2, min(cpus, 2))),
	}
}

// OutOfMemory returns the error of a process that was ended for the memory that it used.
func (l Limits) OutOfMemory() error {
	return fmt.Errorf("the run passed the sandbox's limit of %d MiB of memory", l.Memory>>20)
}

// AllWritten returns the host's folders that hold what a process writes.
func (b *Box) AllWritten(p Process) (dirs []string) {
	for _, folder := range p.Writable {
		dirs = append(dirs, b.Written(folder))
	}
	return dirs
}

// Watch measures what a process has started, and the host's folders to which they write, until ctx ends or they pass a limit.
func (l Limits) Watch(ctx context.Context, pid int, dirs ...string) error {
	watchers, ctx := errgroup.WithContext(ctx)
	watchers.Go(func() error { return poll(ctx, func() error { return l.checkProcesses(pid) }) })
	watchers.Go(func() error { return l.WatchDisk(ctx, dirs...) })
	return watchers.Wait()
}

// WatchDisk is [Limits.Watch] where the kernel sees to processes and memory.
func (l Limits) WatchDisk(ctx context.Context, dirs ...string) error {
	return poll(ctx, func() error {
		var used int64
		for _, dir := range dirs {
			used += DiskUsed(dir)
		}
		if used > l.Disk {
			return fmt.Errorf("the run passed the sandbox's limit of %d MiB of files", l.Disk>>20)
		}
		return nil
	})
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

// DiskUsed returns the bytes that are allocated to a folder, as far as it can be read.
func DiskUsed(dir string) (bytes int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			bytes += allocated(entry)
		}
		return nil
	})
	return bytes
}

func allocated(entry fs.DirEntry) int64 {
	info, err := entry.Info()
	if err != nil {
		return 0
	}
	return info.Sys().(*syscall.Stat_t).Blocks * 512
}

func (l Limits) checkProcesses(root int) error {
	family := Descendants(root)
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
