package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"wbbot/internal/worker/cache"
)

// unusedFor is far longer than a run can last, so no run still borrows a pruned mirror's objects.
const unusedFor = 14 * 24 * time.Hour

// Prune deletes the mirrors, and the objects of Git LFS, that no run has used for two weeks.
func (m *Mirrors) Prune(ctx context.Context) error {
	entries, err := os.ReadDir(m.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		err = errors.Join(err, m.prune(ctx, mirror(filepath.Join(m.dir, entry.Name()))))
	}
	return err
}

func (m *Mirrors) prune(ctx context.Context, dir mirror) error {
	release, err := m.lock(ctx, dir)
	if err != nil {
		return err
	}
	defer release()
	objects, _ := os.ReadDir(dir.path(lfsFolder)) // most have none
	for _, object := range objects {
		err = errors.Join(err, removeIfUnused(dir.path(lfsFolder, object.Name())))
	}
	return errors.Join(err, removeIfUnused(dir.path()))
}

func removeIfUnused(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist): // a download that has since got its name
		return nil
	case err != nil || time.Since(info.ModTime()) < unusedFor:
		return err
	default:
		return os.RemoveAll(path)
	}
}

func (m mirror) item() string { return "mirror " + filepath.Base(string(m)) }

// Items lists the mirrors, for the bound on the worker's cache.
func (m *Mirrors) Items(context.Context) (items []cache.Item, err error) {
	entries, _ := os.ReadDir(m.dir) // absent until the first fetch
	for _, entry := range entries {
		dir := mirror(filepath.Join(m.dir, entry.Name()))
		if info, err := entry.Info(); err == nil {
			items = append(items, cache.Item{Name: dir.item(), Bytes: folderSize(dir.path()), Used: info.ModTime(), Remove: func(ctx context.Context) error {
				release, err := m.lock(ctx, dir)
				if err != nil {
					return err
				}
				defer release()
				return os.RemoveAll(dir.path())
			}})
		}
	}
	return items, nil
}
