package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/manifest"
	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/memory"
	"wbbot/internal/worker/rules"
	"wbbot/internal/worker/runner"
	"wbbot/internal/worker/runtime"
)

// start fills the box and starts the run's runner in it. The engine has checked that this machine can run the Workbench.
func (e *execution) start(ctx context.Context, host runner.Host) (runner.Agent, error) {
	pkg, err := e.engine.Package(ctx)
	if err != nil {
		return nil, fmt.Errorf("fetch the Workbench %s: %w", e.Workbench, err)
	}
	wanted, err := manifest.Load(pkg)
	if err != nil {
		return nil, err
	}
	chosen, spec := e.worker.machine.runners[wanted.Runner], runner.Spec{Manifest: wanted, Model: e.Model, Env: e.Secrets}
	plan := chosen.Plan(spec)
	host.Record(fmt.Sprintf("run %s of %s %s", e.Claim.RunID, e.Workbench, e.WorkbenchVersion), "")
	on, err := e.chooseRuntime(ctx, host, pkg, wanted)
	if err != nil {
		return nil, err
	}
	e.box = e.box.On(on)
	if err := errors.Join(e.box.Create(), unpack(pkg, e.box.Outside(runtime.Package))); err != nil {
		return nil, fmt.Errorf("prepare the run's folder: %w", err)
	}
	job := runner.Job{
		Spec: spec, Box: e.box, Process: e.process(), Secrets: e.secrets, Host: host, Deadline: e.Deadline,
		ModelProxy: e.engine.Model, Continuation: e.continuation(),
	}
	if job.Repository, err = e.prepareRepository(ctx, host, plan); err != nil {
		return nil, err
	}
	host.Report(workbenches.EventRunStarted, workbenches.StartData{
		Workbench: e.Workbench, WorkbenchVersion: e.WorkbenchVersion, Model: e.Model.ID,
		Runtime: manifest.RuntimeLocal, Workspace: "/" + string(runtime.Workspace),
	})
	agent, err := chosen.Start(ctx, job)
	if err == nil {
		host.Report(workbenches.EventRunReady, workbenches.ReadyData{
			Runner: wanted.Runner, Tools: append([]string{}, wanted.Tools...),
			EnabledMCPs: append([]string{}, plan.EnabledMCPs...), DisabledMCPs: append([]string{}, plan.DisabledMCPs...),
		})
	}
	return agent, err
}

func (e *execution) process() runtime.Process {
	env := []string{
		"WORKBENCH_OUTPUT_DIR=" + e.box.Inside(runtime.Outbox),
		"WORKBENCH_PACKAGE_DIR=" + e.box.Inside(runtime.Package),
		// On the host runtime and without a checkout, git would otherwise find a repository above the data folder.
		"GIT_CEILING_DIRECTORIES=" + filepath.Dir(e.box.Inside(runtime.Workspace)),
	}
	for name, value := range e.Secrets {
		env = append(env, name+"="+value)
	}
	return runtime.Process{
		Env:      env,
		Writable: []runtime.Folder{runtime.Workspace, runtime.Outbox, runtime.Home},
		ReadOnly: []runtime.Folder{runtime.Package, checkout.Objects, checkout.Borrowed, rules.Folder},
	}
}

func (e *execution) continuation() *runner.Continuation {
	if e.Continuation == nil {
		return nil
	}
	return &runner.Continuation{Summary: e.Continuation.Summary, Memory: func(ctx context.Context) (memory.Memory, error) {
		if !e.Continuation.HasMemory {
			return memory.Memory{}, errors.New("the earlier run kept none")
		}
		packed, err := e.engine.GetMemory(ctx)
		if err != nil {
			return memory.Memory{}, err
		}
		return memory.Open(packed)
	}}
}

func unpack(pkg manifest.Package, dir string) error {
	for _, file := range pkg.Files {
		path, mode := filepath.Join(dir, file.Path), os.FileMode(0o600)
		if file.Executable {
			mode = 0o700
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, file.Content, mode)); err != nil {
			return err
		}
	}
	return nil
}
