package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"wbbot/internal/workbenches/manifest"
	"wbbot/internal/worker/cache"
	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/images"
	"wbbot/internal/worker/runner"
	"wbbot/internal/worker/runtime"
	"wbbot/internal/worker/runtime/container"
	"wbbot/internal/workerapi"
)

// ContainerConfig says which container engine a worker uses.
type ContainerConfig = container.Config

func (w *Worker) imageStore() cache.Store { return w.machine.images }

// chooseRuntime returns the worker's own runtime, or one for the run's image.
func (e *execution) chooseRuntime(ctx context.Context, host runner.Host, pkg manifest.Package, wanted *manifest.Manifest) (runtime.Runtime, error) {
	if e.Image == (workerapi.Image{}) {
		return e.worker.Runtime, nil
	}
	if fault := e.worker.machine.containers.Fault; fault != "" {
		return nil, fmt.Errorf("this run needs an image, and there is no container engine: %s", fault)
	}
	on, err := e.getImage(ctx, pkg, images.Run{Limits: e.containerLimits(wanted.Requirements), Hold: e.hold, Record: host.Record})
	if err != nil {
		return nil, err
	}
	return on, e.checkTools(on, wanted)
}

func (e *execution) getImage(ctx context.Context, pkg manifest.Package, run images.Run) (runtime.Runtime, error) {
	store := e.worker.machine.images
	if e.Image.Reference != "" {
		return store.Pull(ctx, e.Image.Reference, run)
	}
	recipe, err := e.recipe(ctx, pkg)
	if err != nil {
		return nil, err
	}
	return store.Build(ctx, cmp.Or(e.Environment.Owner, e.Repository), recipe, run)
}

func (e *execution) recipe(ctx context.Context, pkg manifest.Package) (images.Recipe, error) {
	if e.Image.InPackage {
		return images.FromPackage(pkg, e.Image)
	}
	var source checkout.Source
	remote, err := e.engine.OpenRepository(ctx)
	if err == nil {
		source, err = e.worker.mirrors.Open(ctx, remote, checkout.Wanted{}, e.hold)
	}
	if err != nil {
		return images.Recipe{}, fmt.Errorf("fetch the default branch of %s: %w", e.Repository, err)
	}
	return images.FromCommit(ctx, source.DefaultTip(), e.Image)
}

// containerLimits holds a Workbench in its own image to what it asks for. In the repository's, that is only the least it gets.
func (e *execution) containerLimits(needs *manifest.Requirements) runtime.Limits {
	var asked runtime.Limits
	if needs != nil && needs.CPU != nil {
		asked.CPUs = *needs.CPU
	}
	if needs != nil && needs.MemoryGB != nil {
		asked.Memory = int64(*needs.MemoryGB * (1 << 30))
	}
	if usual := (runtime.Limits{}).OrDefaults(); !e.inOwnImage() {
		asked.CPUs, asked.Memory = max(asked.CPUs, usual.CPUs), max(asked.Memory, usual.Memory)
	}
	return asked
}

// checkTools looks for the Workbench's programs in an image. The agent itself need not be there, since the worker lends its own.
func (e *execution) checkTools(on runtime.Runtime, wanted *manifest.Manifest) error {
	needed := slices.Clone(wanted.Tools)
	if len(wanted.Skills) > 0 {
		needed = append(needed, e.worker.machine.runners[wanted.Runner].Describe().SkillPrograms...)
	}
	var lacks []error
	for _, program := range needed {
		if program != wanted.Runner && !slices.Contains(runtime.Programs(on), program) {
			lacks = append(lacks, fmt.Errorf("this Workbench needs the program %s, which is not on the PATH of the run's image", program))
		}
	}
	return errors.Join(lacks...)
}
