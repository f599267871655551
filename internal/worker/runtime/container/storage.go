package container

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"wbbot/internal/worker/runtime"
)

const (
	storagesFolder = "storages"
	scratchFolder  = "scratch" // in a storage, while it pulls or builds
)

// Storage is the place of one image. With podman it is a whole storage of its own, so that a build can
// neither read nor change any other image, and deleting the folder frees all that it took.
type Storage struct {
	engine *Engine
	Key    string
}

// Storage returns the storage of a key, which is a few hexadecimal digits. It need not exist.
func (e *Engine) Storage(key string) Storage { return Storage{e, key} }

// Storages lists those that have a folder, except the engine's own.
func (e *Engine) Storages() (all []Storage, err error) {
	entries, err := os.ReadDir(e.path(storagesFolder))
	for _, entry := range entries {
		if s := e.Storage(entry.Name()); s != e.own() {
			all = append(all, s)
		}
	}
	return all, err
}

// Path returns the storage's folder, or a path in it. Callers may keep files of their own there.
func (s Storage) Path(names ...string) string {
	return s.engine.path(storagesFolder, s.Key, filepath.Join(names...))
}

// own is the storage for the engine's own use.
func (e *Engine) own() Storage { return Storage{e, "own"} }

func (s Storage) tag() string { return "localhost/" + s.engine.id() + ":" + s.Key }

// Remove deletes the storage with its image.
func (s Storage) Remove(ctx context.Context) error {
	if err := s.engine.remove(ctx, s); err != nil {
		return err
	}
	return os.RemoveAll(s.Path())
}

// Image is an image that the engine has.
type Image struct {
	ID      string   `json:"Id"`
	Digests []string `json:"RepoDigests"` // each as NAME@DIGEST, if it was pulled
	Bytes   int64    `json:"Size"`
	Config  struct{ Env []string }
}

// Inspect looks for an image by its ID or reference.
func (s Storage) Inspect(ctx context.Context, name string) (Image, error) {
	out, err := s.call(ctx, nil, "image", "inspect", "--", name)
	if err != nil {
		return Image{}, err
	}
	var found [1]Image
	if err := json.Unmarshal(out, &found); err != nil || found[0].ID == "" {
		return Image{}, fmt.Errorf("%s does not describe the image %s: %.200q", s.engine.Engine, name, out)
	}
	return found[0], nil
}

// Job is what a pull or a build is allowed.
type Job struct {
	Proxy  http.Handler // its only way to the network
	Limits runtime.Limits
	Output io.Writer // for all that it prints
}

// Pull fetches an image by a reference that names its registry.
func (s Storage) Pull(ctx context.Context, reference string, job Job) (Image, error) {
	job.Limits = job.Limits.OrDefaults()
	if err := s.engine.pull(ctx, s, reference, job); err != nil {
		return Image{}, err
	}
	return s.Inspect(ctx, reference)
}

// Build builds a Dockerfile in a folder, with no cache of layers.
func (s Storage) Build(ctx context.Context, dockerfile, folder string, job Job) (Image, error) {
	job.Limits = job.Limits.OrDefaults()
	if err := s.engine.build(ctx, s, dockerfile, folder, job); err != nil {
		return Image{}, err
	}
	return s.Inspect(ctx, s.tag())
}

// Import makes an image from a tar of its files. Each change is an instruction of a Dockerfile, such as ENV.
func (s Storage) Import(ctx context.Context, files io.Reader, changes ...string) (Image, error) {
	args := []string{"import"}
	for _, change := range changes {
		args = append(args, "--change", change)
	}
	if _, err := s.call(ctx, files, append(args, "-", s.tag())...); err != nil {
		return Image{}, err
	}
	return s.Inspect(ctx, s.tag())
}

// Forget deletes one image of the storage, such as the one that a tag led to before it moved.
func (s Storage) Forget(ctx context.Context, id string) error {
	if s.engine.Engine == Docker { // others on the machine may use a pulled image
		return nil
	}
	_, err := s.call(ctx, nil, "rmi", "--", id)
	return err
}

// emptyImage returns an image without files, in which wbbot itself can run.
func (s Storage) emptyImage(ctx context.Context) (Image, error) {
	if image, err := s.Inspect(ctx, s.tag()); err == nil {
		return image, nil
	}
	var files bytes.Buffer
	archive := tar.NewWriter(&files)
	if err := errors.Join(archive.WriteHeader(&tar.Header{Name: "tmp/", Mode: 0o1777}), archive.Close()); err != nil {
		return Image{}, err
	}
	return s.Import(ctx, &files)
}

// prepareCommand returns a command of the engine that ends with ctx or with the worker.
func (s Storage) prepareCommand(ctx context.Context, args ...string) (cmd *exec.Cmd, release func(), err error) {
	if cmd, release, err = runtime.GroupCommand(ctx, slices.Concat(s.engine.command(s), args)...); err == nil {
		cmd.Env, cmd.Dir, cmd.WaitDelay = s.engine.env(), s.engine.dir, outputGrace
	}
	return cmd, release, err
}

// call runs a brief command of the engine, and returns what it prints. Its error has the engine's own words.
func (s Storage) call(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("%s %s did not end within %s", s.engine.Engine, args[0], patience))
	defer cancel()
	cmd, release, err := s.prepareCommand(ctx, args...)
	if err != nil {
		return nil, err
	}
	defer release()
	var said runtime.Tail
	cmd.Stdin, cmd.Stderr = stdin, &said
	out, err := cmd.Output()
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), errors.New(strings.TrimPrefix(cmp.Or(said.String(), err.Error()), "Error: ")))
	}
	return out, nil
}

const proxySocket = "proxy.sock"

// serveProxy serves a job's proxy on a socket in a folder, until stop is called.
func serveProxy(ctx context.Context, dir string, proxy http.Handler) (stop func(), err error) {
	socket, err := listenIn(dir, proxySocket)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	server := &http.Server{Handler: proxy, ErrorLog: log.New(io.Discard, "", 0), BaseContext: func(net.Listener) context.Context { return ctx }}
	go func() { _ = server.Serve(socket) }() // until it is stopped
	return func() { cancel(); _ = server.Close() }, nil
}
