package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"wbbot/internal/workbenches/manifest"
	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/images"
	"wbbot/internal/worker/runner"
	"wbbot/internal/worker/runtime"
	"wbbot/internal/worker/runtime/container"
	"wbbot/internal/workerapi"
)

// ContainerConfig says which container engine a worker uses.
type ContainerConfig = container.Config

// chooseRuntime returns the worker's own runtime, or one for the run's image.
func (e *execution) chooseRuntime(ctx context.Context, host runner.Host, pkg manifest.Package, wanted *manifest.Manifest) (runtime.Runtime, error) {
	on, err := e.runtimeFor(ctx, host, e.Image, pkg, e.containerLimits(wanted.Requirements))
	if err != nil || on.Traits().Image == "" {
		return on, err
	}
	return on, e.checkTools(on, wanted)
}

// runtimeFor pulls or builds an image. It needs the package only for one that is built from there.
func (e *execution) runtimeFor(
	ctx context.Context, host runner.Host, image workerapi.Image, pkg manifest.Package, limits runtime.Limits,
) (runtime.Runtime, error) {
	if image == (workerapi.Image{}) {
		return e.worker.Runtime, nil
	}
	if fault := e.worker.machine.containers.Fault; fault != "" {
		return nil, fmt.Errorf("this run needs an image, and there is no container engine: %s", fault)
	}
	store, run := e.worker.machine.images, images.Run{Limits: limits, Hold: e.hold, Record: host.Record}
	if image.Reference != "" {
		return store.Pull(ctx, image.Reference, run)
	}
	recipe, err := e.recipe(ctx, image, pkg)
	if err != nil {
		return nil, err
	}
	return store.Build(ctx, cmp.Or(e.Environment.Owner, e.Repository), recipe, run)
}

func (e *execution) recipe(ctx context.Context, image workerapi.Image, pkg manifest.Package) (images.Recipe, error) {
	if image.InPackage {
		return images.FromPackage(pkg, image)
	}
	var source checkout.Source
	remote, err := e.engine.OpenRepository(ctx)
	if err == nil {
		source, err = e.worker.mirrors.Open(ctx, remote, checkout.Wanted{}, e.hold)
	}
	if err != nil {
		return images.Recipe{}, fmt.Errorf("fetch the default branch of %s: %w", e.Repository, err)
	}
	return images.FromCommit(ctx, source.DefaultTip(), image)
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
