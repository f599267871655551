// Package images gets the image of a run, and keeps it for later runs.
//
// A pulled image is shared by all repositories. A built one belongs to one, and is found by a hash of all that went into it.
package images

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/distribution/reference"

	"wbbot/internal/worker/cache"
	"wbbot/internal/worker/egress"
	"wbbot/internal/worker/runtime"
	"wbbot/internal/worker/runtime/container"
)

const (
	// pinnedFor is how long a tag keeps its digest before the registry is asked again.
	pinnedFor = 24 * time.Hour
	unusedFor = 30 * 24 * time.Hour

	recordFile = "image.json" // in a storage; its time is that of the image's last use
)

// Store is a worker's images.
type Store struct {
	Engine *container.Engine
	Hosts  egress.Hosts // beyond these, a pull or a build reaches only public addresses
	Now    func() time.Time

	turns sync.Map // for each key, a channel that is full while a run is at its image
}

// Run is the run that wants an image.
type Run struct {
	Limits runtime.Limits
	Hold   func(item string) error      // keeps an item of the cache for the run
	Record func(heading, detail string) // adds to its transcript
}

// record says that a storage has its image.
type record struct {
	ID      string    `json:"id"`
	Pinned  string    `json:"pinned,omitempty"`  // NAME@DIGEST, if it was pulled
	Earlier string    `json:"earlier,omitempty"` // the ID of the image that the tag led to before, which a run may still use
	Bytes   int64     `json:"bytes"`
	Made    time.Time `json:"made"`
}

// Pull returns the runtime for an image's reference.
func (s *Store) Pull(ctx context.Context, name string, run Run) (runtime.Runtime, error) {
	full, err := reference.ParseDockerRef(name)
	if err != nil {
		return nil, fmt.Errorf("%q is not the name of an image: %w", name, err)
	}
	_, byDigest := full.(reference.Digested)
	return s.use(ctx, keyOf("pull", full.String()), run, func(storage container.Storage, kept record) (record, error) {
		if kept.ID != "" && (byDigest || s.Now().Sub(kept.Made) < pinnedFor) {
			run.Record("used the image "+kept.Pinned, "")
			return kept, nil
		}
		var said runtime.Tail
		image, err := storage.Pull(ctx, full.String(), s.job(run, &said))
		if err != nil && kept.ID != "" && ctx.Err() == nil {
			run.Record("used the image "+kept.Pinned+", as its tag could not be pulled again", said.Long())
			return kept, nil
		} else if err != nil {
			return kept, failure("pull the image "+name, err, &said, run)
		}
		pulled := record{ID: image.ID, Pinned: pinned(full, image), Earlier: kept.Earlier, Bytes: image.Bytes, Made: s.Now()}
		if kept.ID != image.ID {
			if pulled.Earlier = kept.ID; kept.Earlier != "" && kept.Earlier != image.ID {
				_ = storage.Forget(ctx, kept.Earlier) // or it goes with the storage
			}
		}
		run.Record("pulled the image "+pulled.Pinned, "")
		return pulled, nil
	})
}

func pinned(name reference.Named, image container.Image) string {
	if _, byDigest := name.(reference.Digested); byDigest || len(image.Digests) == 0 {
		return name.String()
	}
	_, digest, _ := strings.Cut(image.Digests[0], "@")
	return name.String() + "@" + digest
}

// Build returns the runtime for a recipe. No two owners share an image.
func (s *Store) Build(ctx context.Context, owner string, recipe Recipe, run Run) (runtime.Runtime, error) {
	files := recipe.inputs()
	return s.use(ctx, keyOf("build", owner, recipe.Dockerfile, files), run, func(storage container.Storage, kept record) (record, error) {
		if kept.ID != "" {
			run.Record("used the image that was built from "+recipe.Name, "")
			return kept, nil
		}
		input := storage.Path("input")
		defer os.RemoveAll(input)
		dockerfile, folder := filepath.Join(input, "Dockerfile"), filepath.Join(input, "context")
		if err := errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(dockerfile, recipe.Dockerfile, 0o600), recipe.Write(ctx, folder, files)); err != nil {
			return kept, fmt.Errorf("gather the files for %s: %w", recipe.Name, err)
		}
		var said runtime.Tail
		image, err := storage.Build(ctx, dockerfile, folder, s.job(run, &said))
		if err != nil {
			return kept, failure("build the image from "+recipe.Name, err, &said, run)
		}
		run.Record("built the image from "+recipe.Name, said.Long())
		return record{ID: image.ID, Bytes: image.Bytes, Made: s.Now()}, nil
	})
}

func (s *Store) job(run Run, output *runtime.Tail) container.Job {
	anyHost := func(context.Context, egress.Target) (bool, error) { return true, nil }
	return container.Job{Proxy: egress.Proxy{Hosts: s.Hosts, Permit: anyHost}, Limits: run.Limits, Output: output}
}

func failure(operation string, err error, said *runtime.Tail, run Run) error {
	run.Record("could not "+operation, said.Long())
	if _, exited := runtime.Exited(err); exited {
		return fmt.Errorf("cannot %s: %s", operation, said)
	}
	return fmt.Errorf("cannot %s: %w", operation, err)
}

func keyOf(parts ...any) string {
	encoded, _ := json.Marshal(parts) // plain values always encode
	return fmt.Sprintf("%.12x", sha256.Sum256(encoded))
}

func itemOf(storage container.Storage) string { return "image " + storage.Key }

// use lets one run at a time obtain a key's image. obtain gets a zero record if the storage has none.
func (s *Store) use(ctx context.Context, key string, run Run, obtain func(container.Storage, record) (record, error)) (runtime.Runtime, error) {
	storage := s.Engine.Storage(key)
	if err := run.Hold(itemOf(storage)); err != nil {
		return nil, err
	}
	turn, _ := s.turns.LoadOrStore(key, make(chan struct{}, 1))
	select {
	case turn.(chan struct{}) <- struct{}{}:
		defer func() { <-turn.(chan struct{}) }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	kept, image, err := find(ctx, storage)
	if err != nil {
		return nil, err
	}
	made, err := obtain(storage, kept)
	if err != nil && kept.ID == "" {
		err = errors.Join(err, storage.Remove(context.WithoutCancel(ctx)))
	}
	if err == nil && made.ID != kept.ID {
		image, err = storage.Inspect(ctx, made.ID)
	}
	if err == nil {
		err = save(storage, made)
	}
	if err != nil {
		return nil, err
	}
	return storage.Runtime(ctx, image, run.Limits)
}

// find returns what a storage has. One that is unfinished, or has lost its image, is emptied.
func find(ctx context.Context, storage container.Storage) (record, container.Image, error) {
	if kept, _ := load(storage); kept.ID != "" {
		if image, err := storage.Inspect(ctx, kept.ID); err == nil || ctx.Err() != nil {
			return kept, image, err
		}
	}
	return record{}, container.Image{}, errors.Join(storage.Remove(ctx), os.MkdirAll(storage.Path(), 0o700))
}

// load returns zero values for a storage without a whole record.
func load(storage container.Storage) (kept record, used time.Time) {
	info, absent := os.Stat(storage.Path(recordFile))
	saved, _ := os.ReadFile(storage.Path(recordFile))
	if absent != nil || json.Unmarshal(saved, &kept) != nil {
		return record{}, used
	}
	return kept, info.ModTime()
}

func save(storage container.Storage, made record) error {
	encoded, err := json.Marshal(made)
	draft := storage.Path(recordFile + ".new")
	if err := errors.Join(err, os.WriteFile(draft, encoded, 0o600)); err != nil {
		return err
	}
	return os.Rename(draft, storage.Path(recordFile))
}

// Items lists the images, for the bound on the worker's cache. A store without an engine has none.
func (s *Store) Items(context.Context) (items []cache.Item, err error) {
	if s.Engine == nil {
		return nil, nil
	}
	storages, err := s.Engine.Storages()
	for _, storage := range storages {
		kept, used := load(storage)
		if kept.Earlier != "" {
			kept.Bytes *= 2
		}
		items = append(items, cache.Item{Name: itemOf(storage), Bytes: kept.Bytes, Used: used, Expired: s.Now().Sub(used) > unusedFor, Remove: storage.Remove})
	}
	return items, err
}
