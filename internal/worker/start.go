package worker

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/manifest"
	"wbbot/internal/worker/environment"
	"wbbot/internal/worker/memory"
	"wbbot/internal/worker/rules"
	"wbbot/internal/worker/runner"
	"wbbot/internal/worker/runtime"
	"wbbot/internal/workerapi"
)

// start fills the box and starts the run's runner in it. The engine has checked that this machine can run the Workbench.
func (e *execution) start(ctx context.Context, host runner.Host, callModel workerapi.ModelCaller) (runner.Agent, error) {
	pkg, err := e.engine.Package(ctx)
	if err != nil {
		return nil, fmt.Errorf("fetch the Workbench %s: %w", e.Workbench, err)
	}
	wanted, err := manifest.Load(pkg)
	if err == nil {
		err = e.checkGrants(wanted)
	}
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
	if err := e.unpackContext(ctx); err != nil {
		return nil, fmt.Errorf("fetch the files that the task names: %w", err)
	}
	prepared := e.newEnvironment(host)
	job := runner.Job{
		Spec: spec, Box: e.box, Secrets: e.secrets, Host: prepared.Listening(), Deadline: e.deadline,
		CallModel: callModel, Continuation: e.continuation(),
	}
	var filled environment.Filled
	if e.Repository != "" {
		if job.Repository, filled, err = e.prepareRepository(ctx, prepared, plan); err != nil {
			return nil, err
		}
	}
	job.Process, job.Environment = e.process(prepared), prepared.ForRunner(e.box, filled, e.inOwnImage())
	started := workbenches.StartData{
		Workbench: e.Workbench, WorkbenchVersion: e.WorkbenchVersion, Model: e.Model.ID,
		Runtime: manifest.RuntimeLocal, Workspace: "/" + string(runtime.Workspace),
	}
	if on.Traits().Image != "" {
		started.Runtime = manifest.RuntimeDocker
	}
	host.Report(workbenches.EventRunStarted, started)
	agent, err := chosen.Start(ctx, job)
	if err != nil {
		return nil, err
	}
	host.Report(workbenches.EventRunReady, workbenches.ReadyData{
		Runner: wanted.Runner, Tools: append([]string{}, wanted.Tools...),
		EnabledMCPs: append([]string{}, plan.EnabledMCPs...), DisabledMCPs: append([]string{}, plan.DisabledMCPs...),
	})
	return e.withChecks(agent, prepared, job.Repository), nil
}

// process adds the Workbench's folders and secrets to what every command of the run gets.
func (e *execution) process(prepared *environment.Environment) runtime.Process {
	p := prepared.Process(e.box)
	p.Env = append(p.Env, "WORKBENCH_OUTPUT_DIR="+e.box.Inside(runtime.Outbox), "WORKBENCH_PACKAGE_DIR="+e.box.Inside(runtime.Package),
		workbenches.ContextVariable+"="+e.box.Inside(runtime.Context))
	if e.Repository != "" {
		p.Env = append(p.Env, "WORKBENCH_DIFF_BASE="+cmp.Or(e.DiffBase, "origin/HEAD"))
	}
	for name, value := range e.Secrets {
		p.Env = append(p.Env, name+"="+value)
	}
	p.Writable, p.ReadOnly = append(p.Writable, runtime.Outbox), append(p.ReadOnly, runtime.Package, runtime.Context, rules.Folder)
	return p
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

func (e *execution) unpackContext(ctx context.Context) error {
	if !e.HasContext {
		return nil
	}
	packed, err := e.engine.Context(ctx)
	if err != nil {
		return err
	}
	files, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return err
	}
	return os.CopyFS(e.box.Outside(runtime.Context), files)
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
