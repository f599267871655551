package checkout

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
)

// Limits bound what is fetched and written for the submodules and the LFS files of one checkout, together.
type Limits struct {
	Bytes      int64
	Time       time.Duration
	Submodules int
}

var defaultLimits = Limits{Bytes: 2 << 30, Time: 5 * time.Minute, Submodules: 100}

// allowance is what is left of the [Limits].
type allowance struct {
	Limits
	deadline   time.Time
	spent      atomic.Int64
	submodules int
}

func (l Limits) begin() *allowance { return &allowance{Limits: l, deadline: time.Now().Add(l.Time)} }

func (a *allowance) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithDeadlineCause(ctx, a.deadline, fmt.Errorf("submodules and LFS files took more than %s", a.Time))
}

// spend takes bytes if that many are left.
func (a *allowance) spend(bytes int64) error {
	if bytes <= a.Bytes {
		if a.spent.Add(bytes) <= a.Bytes {
			return nil
		}
		a.spent.Add(-bytes)
	}
	return fmt.Errorf("submodules and LFS files would pass %s", humanize.IBytes(uint64(a.Bytes)))
}

// meter calls fetch, and spends what a folder grows by meanwhile. Git has no limit of its own on a fetch.
func (a *allowance) meter(ctx context.Context, folder string, fetch func(context.Context) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	first := folderSize(folder)
	counted, done := first, make(chan error, 1)
	go func() { done <- fetch(ctx) }()
	for poll := time.Tick(250 * time.Millisecond); ; {
		select {
		case err := <-done:
			if err == nil {
				return a.spend(folderSize(folder) - counted)
			}
			a.spent.Add(first - counted) // what was fetched is thrown away
			return err
		case <-poll:
			size := folderSize(folder)
			if err := a.spend(size - counted); err != nil {
				stop(err)
			} else {
				counted = size
			}
		}
	}
}

func folderSize(folder string) (bytes int64) {
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil { // git renames files as it goes
				bytes += info.Size()
			}
		}
		return nil
	})
	return bytes
}
