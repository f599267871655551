package snapshot

import (
	"context"
	"errors"
	"os"

	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/runtime"
)

// A small part is copied. A large one becomes a layer of an overlay or, without overlays, is copied ahead of time: the
// snapshot has a spare of it, which the next run takes with a rename.

// Target is a box in which no process has run yet.
type Target struct {
	*runtime.Box
	// Plain forbids overlays, as in a box of which a snapshot will be taken.
	Plain bool
}

// IsLarge reports whether a copy would take longer than a run should wait.
func (s *Store) IsLarge(size Size) bool {
	return size.Files >= s.large.Files || size.Bytes >= s.large.Bytes
}

// RestoreBase puts a snapshot's base in an empty workspace, if it has one and that is quicker than a checkout.
func (s *Store) RestoreBase(ctx context.Context, from *Snapshot, to Target) (restored bool, err error) {
	switch {
	case !from.HasBase():
		return false, nil
	case s.canOverlay(to):
		return true, to.AddLayers(ctx, map[runtime.Folder]string{runtime.Workspace: from.path(base)})
	default:
		return s.takeSpare(ctx, from, base, to, runtime.Workspace)
	}
}

// HasBase reports whether the snapshot has the files of its commit.
func (s *Snapshot) HasBase() bool { return s.Parts[base].Files > 0 }

// Restore replaces a box's HOME, and adds the ignored files to its checkout. A file that the checkout has stays as it is.
func (s *Store) Restore(ctx context.Context, from *Snapshot, to Target) error {
	if err := errors.Join(os.RemoveAll(to.Outside(runtime.Home)), os.Mkdir(to.Outside(runtime.Home), 0o700)); err != nil {
		return err
	}
	layers := map[runtime.Folder]string{}
	for p, folder := range map[part]runtime.Folder{home: runtime.Home, ignored: runtime.Workspace} {
		var err error
		var done bool
		switch {
		case !s.IsLarge(from.Parts[p]):
		case s.canOverlay(to):
			layers[folder], done = from.path(p), true
		default:
			done, err = s.takeSpare(ctx, from, p, to, folder)
		}
		if !done && err == nil {
			err = merge(ctx, from.path(p), to.Outside(folder), clone)
		}
		if err != nil {
			return err
		}
	}
	return to.AddLayers(ctx, layers)
}

func (s *Store) canOverlay(to Target) bool {
	return !to.Plain && to.Traits().Overlays && s.hasOverlays()
}

func (s *Snapshot) spare(p part) string { return s.path("spare-" + p) }

func (s *Snapshot) hasSpare(p part) bool {
	_, err := os.Stat(s.spare(p))
	return err == nil
}

// takeSpare moves a part's spare, if there is one, into a folder of a box, and has the next one made.
func (s *Store) takeSpare(ctx context.Context, from *Snapshot, p part, to Target, folder runtime.Folder) (taken bool, err error) {
	if from.isShared && !to.Plain {
		defer s.makeSpare(from, p)
	}
	own := s.newPath()
	if os.Rename(from.spare(p), own) != nil {
		return false, nil // there is none yet, or another run has it
	}
	defer s.discard(own)
	return true, merge(ctx, own, to.Outside(folder), move)
}

func (s *Store) makeSpare(of *Snapshot, p part) {
	if _, begun := s.copying.LoadOrStore(of.spare(p), true); begun {
		return
	}
	s.background.Go(func() {
		defer s.copying.Delete(of.spare(p))
		made := s.newPath()
		defer s.discard(made)
		err := clone(s.ctx, of.path(p), made)
		if err == nil && p == base {
			err = checkout.RefreshBase(s.ctx, made)
		}
		if err == nil {
			err = publish(made, of.spare(p))
		}
		if _, gone := os.Stat(of.dir); err != nil && gone == nil && s.ctx.Err() == nil {
			s.logger.Warn("cannot copy a snapshot ahead of time", "error", err)
		}
	})
}
