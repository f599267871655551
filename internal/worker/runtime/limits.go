package runtime

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"
	"time"

	"github.com/pbnjay/memory"
)

// Limits bound a confined process together with all that it starts.
type Limits struct {
	Tasks  int   // processes and threads
	Memory int64 // bytes
	Disk   int64 // bytes, in its writable folders
}

// OrDefaults fills in the limits that are zero.
func (l Limits) OrDefaults() Limits {
	return Limits{
		Tasks:  cmp.Or(l.Tasks, 2048),
		Memory: cmp.Or(l.Memory, max(int64(memory.TotalMemory()/2), 2<<30)),
		Disk:   cmp.Or(l.Disk, 20<<30),
	}
}

// OutOfMemory returns the error of a process that was ended for the memory that it used.
func (l Limits) OutOfMemory() error {
	return fmt.Errorf("the run passed the sandbox's limit of %d MiB of memory", l.Memory>>20)
}

// WatchDisk measures a box's folders until ctx ends or they pass the limit.
func (l Limits) WatchDisk(ctx context.Context, box *Box, folders []Folder) error {
	return Poll(ctx, func() error {
		var used int64
		for _, folder := range folders {
			used += DiskUsed(box.Written(folder))
		}
		if used > l.Disk {
			return fmt.Errorf("the run passed the sandbox's limit of %d MiB of files", l.Disk>>20)
		}
		return nil
	})
}

// Poll measures until ctx ends or a measurement fails. It takes a twentieth of a core at most,
// unless the machine is so slow that a run would go unwatched for long.
func Poll(ctx context.Context, measure func() error) error {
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
