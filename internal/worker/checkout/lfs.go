package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"wbbot/internal/worker/git"
	"wbbot/internal/worker/lfs"
	"wbbot/internal/worker/runtime"
	"wbbot/internal/workerapi"
)

// lfsFolder holds the objects of Git LFS, in a mirror and in [Borrowed].
const lfsFolder = "lfs"

// FetchedLFS is the objects of Git LFS that a checkout was given, as its processes see them.
func FetchedLFS(box *runtime.Box) lfs.Store {
	return lfs.Store(filepath.Join(box.Inside(Borrowed), lfsFolder))
}

// fillLFS replaces pointers by their content. What it cannot get stays a pointer, with a warning.
func (b *builder) fillLFS(ctx context.Context, r repository, entries []git.Entry) error {
	var pointers map[string]workerapi.LFSObject
	var err error
	if hasAttributes(entries) {
		if pointers, err = b.findPointers(ctx, r); err != nil {
			return err
		}
	}
	// From here on, git needs wbbot on its PATH, as it has in the box.
	own := lfs.Store(filepath.Join(b.box.Inside(runtime.Home), ".cache", "wbbot-lfs"))
	if err := r.configure(fmt.Sprintf("[filter \"lfs\"]\n\tprocess = %s\n\trequired = true\n", configValue(lfs.FilterProcess(FetchedLFS(b.box), own)))); err != nil {
		return err
	}
	if len(pointers) == 0 {
		return nil
	}
	filled := b.fetchLFS(ctx, r, pointers)
	if len(filled) == 0 {
		return nil
	}
	if err := r.remove(filled); err != nil {
		return err
	}
	confined := git.InBox(b.box, runtime.Workspace, Objects, Borrowed).With("-C", cmp.Or(r.folder, "."))
	if err := confined.WithInput(git.Join(filled)).Run(ctx, "checkout-index", "--index", "-z", "--stdin"); err != nil {
		for _, name := range filled {
			b.notePointer(r, name, err)
		}
		_ = os.Remove(r.path(".git", "index.lock")) // if git was killed
		return r.keepAsStored(ctx, filled)
	}
	return nil
}

// findPointers returns the objects of the LFS files, by path.
func (b *builder) findPointers(ctx context.Context, r repository) (map[string]workerapi.LFSObject, error) {
	entries, err := r.git().Index(ctx, ":(attr:filter=lfs)")
	if err != nil {
		return nil, err
	}
	pointers := map[string]workerapi.LFSObject{}
	var plain []string // committed without Git LFS, against their attributes
	for _, entry := range entries {
		if !entry.IsFile() || entry.Stage != git.Resolved || entry.Hidden {
			continue
		}
		head, err := readHead(r.path(), entry.Path)
		switch object, isPointer := lfs.Parse(head); {
		case err != nil:
			b.notePointer(r, entry.Path, err)
		case isPointer:
			pointers[entry.Path] = object
		case lfs.IsPointer(head):
			b.notePointer(r, entry.Path, errors.New("its pointer is not in the usual form"))
		case len(head) > 0:
			plain = append(plain, entry.Path)
		}
	}
	return pointers, r.keepAsStored(ctx, plain)
}

func readHead(dir, name string) ([]byte, error) {
	file, _, err := runtime.OpenRegular(dir, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, lfs.MaxPointerBytes+1))
}

// notePointer notes an LFS file that stays a pointer.
func (b *builder) notePointer(r repository, name string, reason error) {
	b.pointers = append(b.pointers, fmt.Sprintf("%.200q: %v", path.Join(r.folder, name), reason))
}

// fetchLFS puts objects in the box, by way of the mirror. It returns the paths whose objects are there.
func (b *builder) fetchLFS(ctx context.Context, r repository, pointers map[string]workerapi.LFSObject) (filled []string) {
	cache, borrowed := lfs.Store(r.mirror.path(lfsFolder)), lfs.Store(filepath.Join(b.box.Outside(Borrowed), lfsFolder))
	// The smallest go first, so that a limit costs the fewest files.
	paths := slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(pointers))), func(x, y string) int { return cmp.Compare(pointers[x].Size, pointers[y].Size) })
	var admitted []string
	var wanted []workerapi.LFSObject
	seen := map[workerapi.LFSObject]bool{}
	for _, name := range paths {
		object := pointers[name]
		if err := b.allowance.spend(object.Size); err != nil {
			b.notePointer(r, name, err)
			continue
		}
		if admitted = append(admitted, name); !seen[object] && !cache.Has(object) {
			wanted, seen[object] = append(wanted, object), true
		}
	}
	failure := cmp.Or(b.downloadLFS(ctx, r.remote, wanted, cache), errors.New("the repository's LFS storage does not have it"))
	for _, name := range admitted {
		err := failure
		if object := pointers[name]; cache.Has(object) {
			err = lend(cache, borrowed, object)
		}
		if err != nil {
			b.notePointer(r, name, err)
		} else {
			filled = append(filled, name)
		}
	}
	return filled
}

func (b *builder) downloadLFS(ctx context.Context, remote workerapi.Remote, objects []workerapi.LFSObject, cache lfs.Store) error {
	ctx, cancel := b.allowance.bound(ctx)
	defer cancel()
	var downloads errgroup.Group
	downloads.SetLimit(fetchesAtOnce)
	for batch := range slices.Chunk(objects, min(len(objects)/fetchesAtOnce+1, workerapi.MaxLFSBatch)) {
		downloads.Go(func() error {
			return remote.DownloadLFS(ctx, batch, func(_ string, content io.Reader) error {
				_, err := cache.Put(content)
				return err
			})
		})
	}
	if err := downloads.Wait(); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// lend links an object into a box, and marks it as used.
func lend(cache, borrowed lfs.Store, object workerapi.LFSObject) error {
	if err := errors.Join(os.MkdirAll(string(borrowed), 0o700), os.Chtimes(cache.Path(object), time.Time{}, time.Now())); err != nil {
		return err
	}
	if err := os.Link(cache.Path(object), borrowed.Path(object)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
