package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wbbot/internal/worker/runtime"
	"wbbot/internal/worker/supervisor"
)

// Runtime is a [runtime.Runtime] for one image.
type Runtime struct {
	storage Storage
	image   Image
	limits  runtime.Limits
	contents
}

// contents is what was found in an image.
type contents struct {
	programs []string // on its PATH
	loaders  []string // its dynamic loaders, by their paths
}

// Runtime looks into an image of the storage, and returns the runtime for it. Limits that are zero have their defaults.
func (s Storage) Runtime(ctx context.Context, image Image, limits runtime.Limits) (Runtime, error) {
	r := Runtime{storage: s, image: image, limits: limits.OrDefaults()}
	if known, found := s.engine.probed.Load(image.ID); found {
		r.contents = known.(contents)
		return r, nil
	}
	var err error
	if r.contents, err = r.probe(ctx); err == nil {
		s.engine.probed.Store(image.ID, r.contents)
	}
	return r, err
}

// listing needs nothing but a shell. It prints names of programs, and paths of loaders.
const listing = `
	for folder; do for file in "$folder"/*; do [ -f "$file" ] && [ -x "$file" ] && echo "${file##*/}"; done; done
	for file in /lib*/ld-*.so.*; do [ -x "$file" ] && echo "$file"; done
	true`

func (r Runtime) probe(ctx context.Context) (found contents, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("the image's /bin/sh does not answer"))
	defer cancel()
	c, err := r.storage.start(ctx, r.image.ID, confined(r.limits), nil)
	if err != nil {
		return found, err
	}
	defer c.stop()
	var said runtime.Tail
	out := boundedText{room: 1 << 20}
	command := supervisor.Command{Args: append([]string{"/bin/sh", "-c", listing, "sh"}, r.SearchPath()...)}
	if status, err := supervisor.Run(ctx, c.control, command, supervisor.Streams{Stdout: &out, Stderr: &said}); err != nil {
		return found, err
	} else if status != 0 {
		return found, fmt.Errorf("the image needs a /bin/sh that works on this machine: %s", &said)
	}
	found.programs = []string{"wbbot"}
	for line := range strings.Lines(out.String()) {
		if line = strings.TrimSuffix(line, "\n"); filepath.IsAbs(line) {
			found.loaders = append(found.loaders, line)
		} else {
			found.programs = append(found.programs, line)
		}
	}
	slices.Sort(found.programs)
	found.programs = slices.Compact(found.programs)
	return found, nil
}

// boundedText keeps the start of what it is given.
type boundedText struct {
	kept []byte
	room int
}

func (b *boundedText) Write(p []byte) (int, error) {
	b.kept = append(b.kept, p[:min(len(p), b.room-len(b.kept))]...)
	return len(p), nil
}

func (b *boundedText) String() string { return string(b.kept) }

// Traits describes the runtime.
func (r Runtime) Traits() runtime.Traits {
	return runtime.Traits{Description: r.storage.engine.Engine, Sandboxed: true, MemoryBytes: uint64(r.limits.Memory), Image: r.image.ID, Programs: r.programs}
}

// Check starts a container of the image.
func (r Runtime) Check(ctx context.Context) error {
	_, err := r.probe(ctx)
	return err
}

// Hides fails for a path among the programs and libraries that the worker lends.
func (r Runtime) Hides(paths ...string) error { return r.storage.engine.Hides(paths...) }

// Inside puts each folder at the root.
func (Runtime) Inside(_ *runtime.Box, folder runtime.Folder) string { return "/" + string(folder) }

// OpenGateway relays a port in the container's own network.
func (Runtime) OpenGateway(box *runtime.Box) (runtime.Gateway, error) {
	return runtime.RelayGateway(box)
}

// Run runs a process in a container of its own.
func (r Runtime) Run(ctx context.Context, box *runtime.Box, p runtime.Process) error {
	borrowed, err := r.borrow(p.Programs)
	if err := errors.Join(err, box.WriteEtc()); err != nil {
		return err
	}
	c, err := r.storage.start(ctx, r.image.ID, slices.Concat(confined(r.limits), mounts(box, p), borrowed), nil)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	written := box.AllWritten(p) // here, since the watcher may outlast the box
	go func() { stop(r.limits.WatchDisk(ctx, written...)) }()
	command := supervisor.Command{Args: p.Args, Env: append(r.variables(box), box.Environ(p, runtime.OwnProgramFolder)...)}
	status, err := supervisor.Run(ctx, c.control, command, supervisor.Streams{Stdin: p.Stdin, Stdout: p.Stdout, Stderr: p.Stderr})
	if status == killed && ranOutOfMemory(ctx, c) {
		err = r.limits.OutOfMemory()
	}
	if c.stop(); errors.Is(err, supervisor.ErrGone) {
		return fmt.Errorf("%w, perhaps at its limit of %d processes or %d MiB of memory: %s", err, r.limits.Tasks, r.limits.Memory>>20, c.complaint())
	}
	return cmp.Or(err, runtime.Exit(status))
}

// mounts returns the options that show a process its part of the box.
func mounts(box *runtime.Box, p runtime.Process) (options []string) {
	for _, file := range runtime.EtcFiles {
		options = append(options, mount(box.Outside(file), "/etc/"+string(file), readOnly)...)
	}
	show := func(mode access, folders ...runtime.Folder) {
		for _, folder := range folders {
			options = append(options, mount(box.Outside(folder), box.Inside(folder), mode)...)
		}
	}
	show(writable, p.Writable...)
	show(readOnly, p.ReadOnly...)
	if p.Socket {
		show(readOnly, runtime.SocketFolder)
	}
	return append(options, "--workdir", box.Inside(runtime.Workspace))
}

// killed is the exit status after SIGKILL.
const killed = 137

var outOfMemory = regexp.MustCompile(`(?m)^oom_kill [1-9]`)

// ranOutOfMemory asks the container's control group, of either version.
func ranOutOfMemory(ctx context.Context, c *container) bool {
	const script = `for file in memory.events memory/memory.oom_control; do while read -r line; do echo "$line"; done </sys/fs/cgroup/$file; done`
	var out runtime.Tail
	_, _ = supervisor.Run(ctx, c.control, supervisor.Command{Args: []string{"/bin/sh", "-c", script}}, supervisor.Streams{Stdout: &out}) // one of them is absent
	return outOfMemory.MatchString(out.String())
}
