package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"wbbot/internal/worker/runtime"
)

// installation is an agent on this machine.
type installation struct {
	command []string
	files   []string // all that the sandbox must show of it
}

// locateFor finds the agent for a run in a box: its image's own, or else the worker's.
func (r Runner) locateFor(box *runtime.Box) (installation, error) {
	if box.Traits().Image == "" {
		return r.locate()
	}
	if box.Has(r.program) {
		return installation{command: []string{r.program}}, nil
	}
	found, err := r.locate()
	if err != nil {
		return found, fmt.Errorf("the run's image has no %s, so %w", r.program, err)
	}
	found.command, err = box.HostCommand(found.command[0], found.command[1:]...)
	return found, err
}

func (r Runner) locate() (found installation, err error) {
	program, absent := r.lookUp(r.program)
	if absent != nil {
		return found, fmt.Errorf("this Workbench needs %s on the server's PATH: %s", r.program, r.install)
	}
	found = installation{command: []string{program}, files: []string{program}}
	if r.interpreter == "" {
		return found, nil
	}
	interpreter, absent := r.lookUp(r.interpreter)
	if absent != nil {
		return found, fmt.Errorf("%s needs %s on the server's PATH: install it", r.program, r.interpreter)
	}
	// A script's dependencies lie beside its package.
	if above, _, packaged := strings.Cut(program, "/node_modules/"); packaged {
		found.files[0] = above + "/node_modules"
	}
	return installation{command: []string{interpreter, program}, files: append(found.files, interpreter)}, nil
}

func (r Runner) lookUp(program string) (string, error) {
	for _, folder := range filepath.SplitList(r.Path) {
		if path, err := exec.LookPath(filepath.Join(folder, program)); err == nil && filepath.IsAbs(path) {
			return filepath.EvalSymlinks(path)
		}
	}
	return "", exec.ErrNotFound
}

// Version starts the agent as a run would, and returns the version that it prints.
func (r Runner) Version(ctx context.Context, on runtime.Runtime) (string, error) {
	found, err := r.locate()
	if err != nil {
		return "", fmt.Errorf("not installed: %s", r.install)
	}
	dir, err := os.MkdirTemp("", "wbbot-trial-")
	if err != nil {
		return "", err
	}
	box := runtime.NewBox(on, dir)
	if err := box.Create(); err != nil {
		return "", errors.Join(err, box.Remove())
	}
	var said, complaint runtime.Tail
	err = box.Run(ctx, runtime.Process{
		Args: append(found.command, "--version"), Programs: found.files, Stdout: &said, Stderr: &complaint,
		Writable: []runtime.Folder{runtime.Workspace, runtime.Home},
	})
	if err != nil {
		err = fmt.Errorf("%s does not start (%s): %s", r.program, cmp.Or(complaint.String(), err.Error()), r.install)
	}
	return said.String(), errors.Join(err, box.Remove())
}
