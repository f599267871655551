package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"wbbot/internal/worker/git"
	"wbbot/internal/workerapi"
)

// fetchesAtOnce bounds the requests that one checkout has under way.
const fetchesAtOnce = 4

// fetchedSubmodule is a submodule whose objects are in the box, or why they are not.
type fetchedSubmodule struct {
	repository
	history history
	objects string // a folder in [Borrowed]
	err     error
}

// fillSubmodules warns of those that it cannot fill, and leaves their folders empty.
func (b *builder) fillSubmodules(ctx context.Context, parent repository, entries []git.Entry) {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e git.Entry) bool {
		return !e.IsSubmodule() || e.Stage != git.Resolved && e.Stage != git.Ours || b.start.Withholds(path.Join(parent.folder, e.Path))
	})
	all := make([]fetchedSubmodule, len(entries))
	var fetching errgroup.Group
	fetching.SetLimit(fetchesAtOnce)
	for i, entry := range entries {
		s := &all[i]
		s.worktree = worktree{b.box, path.Join(parent.folder, entry.Path)}
		if b.allowance.submodules++; b.allowance.submodules > b.allowance.Submodules {
			s.err = fmt.Errorf("a checkout gets at most %d", b.allowance.Submodules)
			continue
		}
		s.objects = fmt.Sprint("submodule-", b.allowance.submodules)
		fetching.Go(func() error { s.err = b.fetchSubmodule(ctx, parent.remote, entry, s); return nil })
	}
	_ = fetching.Wait() // each has its own error
	for i, s := range all {
		if s.err == nil {
			s.err = b.fillSubmodule(ctx, s)
		}
		if s.err == nil {
			s.err = parent.git().Run(ctx, "config", "--add", "submodule.active", ":(literal)"+entries[i].Path)
		}
		if s.err != nil {
			b.unfilled = append(b.unfilled, fmt.Sprintf("The submodule %.200q is empty: %v.", s.folder, s.err))
		}
	}
}

func (b *builder) fetchSubmodule(ctx context.Context, parent workerapi.Remote, entry git.Entry, s *fetchedSubmodule) (err error) {
	ctx, cancel := b.allowance.bound(ctx)
	defer cancel()
	if s.remote, err = parent.Submodule(ctx, entry.Path); err != nil {
		return err
	}
	return b.source.use(ctx, s.remote, func(dir mirror) error {
		s.mirror = dir
		err := b.allowance.meter(ctx, dir.path("objects"), func(ctx context.Context) (err error) {
			s.history, err = dir.fetchHistory(ctx, s.remote, entry.ID, nil, nil)
			return cmp.Or(context.Cause(ctx), err)
		})
		if isAbsent(err) {
			return fmt.Errorf("its repository does not have the commit %.12s", entry.ID)
		} else if err != nil {
			return err
		}
		// Links in the box let a run read the objects of its own submodules, and of no other mirror.
		return linkAll(dir.path("objects"), filepath.Join(b.box.Outside(Borrowed), s.objects))
	})
}

// linkAll makes a copy of a folder whose files are hard links.
func linkAll(from, to string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, name), 0o700)
		default:
			return os.Link(filepath.Join(from, name), filepath.Join(to, name))
		}
	})
}

func (b *builder) fillSubmodule(ctx context.Context, s fetchedSubmodule) error {
	if err := b.checkRoom(ctx, s); err != nil {
		return err
	}
	before := b.start.Submodules
	entries, err := b.checkOutSubmodule(ctx, s)
	if err == nil {
		err = b.complete(ctx, s.repository, entries)
	}
	filled := Submodule{Path: s.folder, Commit: s.history.commit.ID, Objects: s.objects, Index: s.objects + ".index"}
	if err == nil {
		err = s.copyIndex(filepath.Join(b.box.Outside(PrivateGit), filled.Index))
	}
	if err != nil {
		b.start.Submodules = before // without those in it
		return errors.Join(err, os.RemoveAll(s.path()), os.Mkdir(s.path(), 0o700))
	}
	b.start.Submodules = append(b.start.Submodules, filled)
	return nil
}

// checkRoom checks that a submodule's folder is free, and spends the size of its files.
func (b *builder) checkRoom(ctx context.Context, s fetchedSubmodule) error {
	ctx, cancel := b.allowance.bound(ctx)
	defer cancel()
	if !b.top.isEmptyFolder(s.folder) {
		return errors.New("something else is in its place")
	}
	listing, err := s.mirror.git().List(ctx, "ls-tree", "-r", "-l", "-z", s.history.commit.ID)
	if err != nil {
		return err
	}
	const bytesOfAnyFile = 512
	var total int64
	for _, line := range listing {
		about, _, _ := strings.Cut(line, "\t")
		size, _ := strconv.ParseInt(about[strings.LastIndexByte(about, ' ')+1:], 10, 64) // a submodule has none
		total += max(size, bytesOfAnyFile)
	}
	return b.allowance.spend(total)
}

// isEmptyFolder is false for one that is reached through a link.
func (w worktree) isEmptyFolder(name string) bool {
	for above := name; above != "."; above = path.Dir(above) {
		if info, err := os.Lstat(w.path(above)); err != nil || !info.IsDir() {
			return false
		}
	}
	inside, err := os.ReadDir(w.path(name))
	return err == nil && len(inside) == 0
}

func (b *builder) checkOutSubmodule(ctx context.Context, s fetchedSubmodule) (entries []git.Entry, err error) {
	if err := s.create(ctx, s.history, path.Join(string(Borrowed), s.objects)); err != nil {
		return nil, err
	}
	if err := s.git().Run(ctx, "checkout", "--quiet", "--detach", s.history.commit.ID); err != nil {
		return nil, err
	}
	if entries, err = s.git().Index(ctx); err != nil {
		return nil, err
	}
	return entries, s.settle(ctx, entries)
}

// pinObjects has the submodules find their objects by absolute paths, which hold when git moves one. The host's git can then no longer use them.
func (b *builder) pinObjects() (err error) {
	for _, s := range b.start.Submodules {
		objects := filepath.Join(b.box.Inside(Borrowed), s.Objects)
		err = errors.Join(err, writeFile(b.top.path(s.Path, ".git", "objects", "info", "alternates"), objects+"\n"))
	}
	return err
}

// absent is how servers say that they have no such commit.
var absent = regexp.MustCompile(`not our ref|unadvertised object|couldn't find remote ref`)

func isAbsent(err error) bool {
	failure, failed := errors.AsType[*git.Error](err)
	return failed && absent.MatchString(failure.Said)
}

// SubmoduleHas reports whether the repository of the submodule at a path has a commit.
func (m *Mirrors) SubmoduleHas(ctx context.Context, parent workerapi.Remote, path, commit string) (bool, error) {
	remote, err := parent.Submodule(ctx, path)
	if err != nil {
		return false, err
	}
	var found Commit
	err = m.use(ctx, remote, func(dir mirror) error {
		return m.Limits.begin().meter(ctx, dir.path("objects"), func(ctx context.Context) (err error) {
			found, err = dir.fetchCommit(ctx, remote, commit)
			return err
		})
	})
	if isAbsent(err) {
		return false, nil
	}
	return found.ID == commit, err
}
