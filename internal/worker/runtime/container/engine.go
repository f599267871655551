// Package container is the runtime that confines processes to an image, through podman or Docker.
//
// Each process gets a container without a network, whose first program is wbbot's supervisor. The worker passes the
// process's streams and variables to that over a socket, so the engine never sees a secret, and the container ends when the worker does.
//
//	engine.go     finding the engine; podman.go and docker.go have what differs between the two
//	storage.go    the place of one image, and pulling or building it
//	container.go  starting and ending one container
//	runtime.go    a process in an image; variables.go has its environment
//	lend.go       the worker's own programs, for an image that lacks them
package container

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"sync"
	"time"

	"wbbot/internal/worker/runtime"
)

// The values of [Config.Engine].
const (
	Podman = "podman"
	Docker = "docker"
	None   = "none"
)

// patience bounds a command of the engine that neither pulls nor builds.
const patience = 2 * time.Minute

// Config says which engine to use.
type Config struct {
	Engine     string // empty for whichever works
	Executable string // on the PATH as wbbot; without it there are no containers
	// Environ is the worker's environment. Only the engine's own settings are taken from it, such as DOCKER_HOST.
	Environ []string
}

// dialect is what differs between the engines.
type dialect interface {
	// prepare makes the engine ready, and fails if it does not work or cannot limit a container.
	prepare(ctx context.Context) error
	// command returns the program and its options for a storage.
	command(s Storage) []string
	env() []string
	// confinement returns the options of run that only this engine has or needs.
	confinement() []string
	pull(ctx context.Context, s Storage, reference string, job Job) error
	// build gives the image the storage's tag.
	build(ctx context.Context, s Storage, dockerfile, folder string, job Job) error
	// remove deletes what the engine keeps for a storage.
	remove(ctx context.Context, s Storage) error
	close()
}

// Engine is podman or Docker.
type Engine struct {
	Config
	dialect
	dir    string
	loans  loans
	probed sync.Map // contents, by an image's ID
}

// Open finds the engine, and removes what a crash left of its containers. Its files go into dir, which is for one
// process at a time. The error says why there is no engine, and how to mend that.
func Open(ctx context.Context, config Config, dir string) (*Engine, error) {
	switch {
	case config.Engine == None || config.Executable == "":
		return nil, errors.New("containers are switched off: set WBBOT_CONTAINER_ENGINE to podman or docker")
	case goruntime.GOOS != "linux":
		return nil, errors.New("containers need a server that runs Linux")
	}
	var faults []error
	for _, name := range []string{Podman, Docker} {
		if _, absent := exec.LookPath(name); config.Engine == name || config.Engine == "" && absent == nil {
			config := config
			config.Engine = name
			e, err := open(ctx, config, dir)
			if err == nil {
				return e, nil
			}
			faults = append(faults, fmt.Errorf("%s does not work: %w", name, err))
		}
	}
	if len(faults) == 0 {
		return nil, errors.New("install podman or Docker on the server (apt install podman)")
	}
	return nil, errors.Join(faults...)
}

func open(ctx context.Context, config Config, dir string) (e *Engine, err error) {
	e = &Engine{Config: config, dir: dir}
	if e.dialect = (&podman{engine: e}); config.Engine == Docker {
		e.dialect = &docker{engine: e}
	}
	if _, err := exec.LookPath(config.Engine); err != nil {
		return nil, errors.New("it is not on the server's PATH; install it")
	}
	if err := errors.Join(os.MkdirAll(e.path(liveFolder), 0o700), os.MkdirAll(e.path(storagesFolder), 0o700)); err != nil {
		return nil, err
	}
	if err = e.prepare(ctx); err == nil {
		e.loans, err = lend(ctx, config.Executable, e.path("lent"))
	}
	if err != nil {
		e.Close()
		return nil, err
	}
	e.removeLeftovers(ctx)
	return e, nil
}

// Close removes what the engine keeps outside its folder. No container may be running.
func (e *Engine) Close() { e.close() }

// Check starts a container, of an empty image that it then removes. No build may be under way.
func (e *Engine) Check(ctx context.Context) error {
	c, err := e.startEmpty(ctx, confined(runtime.Limits{}.OrDefaults()), nil)
	if err != nil {
		return err
	}
	c.stop()
	return e.own().Remove(ctx)
}

func (e *Engine) path(names ...string) string { return filepath.Join(e.dir, filepath.Join(names...)) }

// id tells this engine's things from those of another worker on the machine.
func (e *Engine) id() string { return fmt.Sprintf("wbbot-%.6x", sha256.Sum256([]byte(e.dir))) }

// inherited returns the variables for the engine's program: a home without the user's credentials, and some of the worker's own.
func (e *Engine) inherited(names ...string) []string {
	env := []string{"PATH=" + os.Getenv("PATH") + ":/usr/sbin:/sbin", "HOME=" + e.dir}
	for _, variable := range e.Environ {
		for _, name := range names {
			if strings.HasPrefix(variable, name+"=") {
				env = append(env, variable)
			}
		}
	}
	return env
}
