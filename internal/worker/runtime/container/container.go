package container

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"wbbot/internal/worker/runtime"
	"wbbot/internal/worker/supervisor"
)

const (
	// liveFolder has a folder for each container, named KEY-RANDOM after its storage, with the socket to its supervisor.
	liveFolder    = "live"
	controlFolder = "/run/wbbot/control"
	controlSocket = "control.sock"

	outputGrace = time.Second
	// stopGrace is how long a container may take to end by itself, before the engine is told to remove it.
	stopGrace = 20 * time.Second
)

// container is one that is running.
type container struct {
	storage Storage
	id      string
	control *net.UnixConn
	kill    context.CancelFunc // the engine's command
	ended   chan struct{}

	// These are read only once it has ended.
	failure error
	said    runtime.Tail
}

func (c *container) name() string { return c.storage.engine.id() + "-" + c.id }
func (c *container) dir() string  { return c.storage.engine.path(liveFolder, c.id) }

// start starts a container, and waits until its supervisor has connected. The wrapper is a subcommand of wbbot that starts the supervisor.
func (s Storage) start(ctx context.Context, image string, options, wrapper []string) (*container, error) {
	c := &container{storage: s, id: s.Key + "-" + strings.ToLower(rand.Text()[:10]), ended: make(chan struct{})}
	listener, err := listenIn(c.dir(), controlSocket)
	if err != nil {
		return nil, fmt.Errorf("open a container's socket: %w", err)
	}
	program := s.engine.loans.wbbot
	if len(wrapper) > 0 {
		program = slices.Concat(program, wrapper, program)
	}
	c.launch(slices.Concat(
		[]string{"run", "--name", c.name(), "--entrypoint", program[0]}, isolation(), s.engine.confinement(), s.engine.loans.mounts(),
		mount(c.dir(), controlFolder, readOnly), options,
		[]string{image}, program[1:], []string{supervisor.Name, filepath.Join(controlFolder, controlSocket)},
	))
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("%s started no container within %s", s.engine.Engine, patience))
	defer cancel()
	go func() {
		select {
		case <-ctx.Done():
		case <-c.ended:
		}
		_ = listener.Close()
	}()
	if c.control, err = listener.AcceptUnix(); err != nil {
		c.stop()
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("%s cannot start a container: %s", s.engine.Engine, c.complaint()))
	}
	return c, nil
}

// startEmpty starts a container that has nothing but wbbot.
func (e *Engine) startEmpty(ctx context.Context, options, wrapper []string) (*container, error) {
	image, err := e.own().emptyImage(ctx)
	if err != nil {
		return nil, err
	}
	return e.own().start(ctx, image.ID, options, wrapper)
}

func (c *container) launch(args []string) {
	var ctx context.Context
	ctx, c.kill = context.WithCancel(context.Background()) // an engine that is killed half-way would leave the container behind
	go func() {
		defer close(c.ended)
		cmd, release, err := c.storage.prepareCommand(ctx, args...)
		if c.failure = err; err == nil {
			defer release()
			cmd.Stdout, cmd.Stderr = &c.said, &c.said
			c.failure = cmd.Run()
		}
	}()
}

// stop returns once all the container's processes have ended, and it is removed.
func (c *container) stop() {
	if c.control != nil {
		_ = c.control.Close() // which ends the supervisor
	}
	defer c.kill()
	defer time.AfterFunc(stopGrace, c.kill).Stop()
	if <-c.ended; c.failure == nil {
		_ = os.RemoveAll(c.dir()) // or the next start of the worker does
	} else {
		c.remove(context.Background())
	}
}

// complaint says why a stopped container ended by itself.
func (c *container) complaint() string {
	return strings.TrimPrefix(cmp.Or(c.said.String(), fmt.Sprint(cmp.Or(c.failure, errors.New("it gave no reason")))), "Error: ")
}

// remove is for a container that may not have removed itself.
func (c *container) remove(ctx context.Context) {
	_, _ = c.storage.call(ctx, nil, "rm", "--force", "--volumes", c.name()) // mostly it has
	_ = os.RemoveAll(c.dir())
}

// removeLeftovers deletes the containers of a worker that was killed. Their processes ended with it, or never began.
func (e *Engine) removeLeftovers(ctx context.Context) {
	entries, _ := os.ReadDir(e.path(liveFolder)) // it has just been made
	for _, entry := range entries {
		key, _, _ := strings.Cut(entry.Name(), "-")
		(&container{storage: e.Storage(key), id: entry.Name()}).remove(ctx)
	}
}

// isolation returns the options of run that every container has.
func isolation() []string {
	return []string{
		"--rm", "--pull", "never", "--log-driver", "none", "--no-healthcheck", "--hostname", runtime.Hostname, "--workdir", "/",
		"--network", "none", "--read-only", "--cap-drop", "ALL", "--security-opt", "no-new-privileges",
		"--security-opt", "label=disable", // SELinux would keep it from the worker's folders and sockets
		"--oom-score-adj", "1000", "--ulimit", "core=0:0", "--ulimit", "nofile=" + openFiles(),
	}
}

// confined returns the options of run for a container that runs a run's processes.
func confined(limits runtime.Limits) []string {
	uid, gid := runtime.Account()
	memory, scratch := fmt.Sprint(limits.Memory), fmt.Sprint(limits.Memory/4)
	return []string{
		"--env", supervisor.RoleVariable + "=" + supervisor.RoleContainer, "--env", fmt.Sprintf("%s=%d:%d", supervisor.AccountVariable, uid, gid),
		"--cap-add", "SETFCAP", // for the first process alone, which needs it to turn root into an ordinary user
		"--memory", memory, "--memory-swap", memory, "--pids-limit", fmt.Sprint(limits.Tasks), "--cpus", fmt.Sprint(limits.CPUs),
		"--shm-size", scratch, "--tmpfs", "/tmp:rw,exec,nosuid,nodev,mode=1777,size=" + scratch,
	}
}

// openFiles asks for no more than the worker may have, which an engine's default can exceed.
func openFiles() string {
	limit := syscall.Rlimit{Max: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	return fmt.Sprintf("%d:%[1]d", min(limit.Max, 1<<20))
}

type access string

const readOnly, writable access = "ro", "rw"

// mount returns the option that shows a container a path of the host. One that is absent is left out.
func mount(outside, inside string, mode access) []string {
	outside, err := filepath.EvalSymlinks(outside)
	if err != nil {
		return nil
	}
	return []string{"--volume", outside + ":" + inside + ":" + string(mode)}
}

// listenIn opens a socket in a folder, which it makes. A socket's path holds about 100 bytes, so it goes by a descriptor.
func listenIn(dir, name string) (*net.UnixListener, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), name)})
	if err == nil {
		listener.SetUnlinkOnClose(false) // by then the descriptor is another's
	}
	return listener, err
}
