package worker

import (
	"context"
	"errors"

	"wbbot/internal/workbenches/manifest"
	"wbbot/internal/worker/runner"
	"wbbot/internal/worker/runtime"
	"wbbot/internal/workerapi"
)

// ContainerConfig says which container engine a worker uses.
type ContainerConfig struct {
	Engine     string // podman, docker or none; empty for whichever works
	Executable string // on the PATH as wbbot; without it there are no containers
}

// chooseRuntime returns the worker's own runtime, or one for the run's image.
func (e *execution) chooseRuntime(context.Context, runner.Host, manifest.Package, *manifest.Manifest) (runtime.Runtime, error) {
	if e.Image != (workerapi.Image{}) {
		return nil, errors.New("this worker runs no images")
	}
	return e.worker.Runtime, nil
}
