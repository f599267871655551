// Package environment gives a box what a repository's config asks for: its variables, the result of its setup, and
// the services of its start command.
//
// Setup never runs in a box that an agent has. It runs in one of its own, and what it leaves comes over as a snapshot.
// The shared snapshot is made from the default branch, with the secrets. A checkout whose key files differ, or a box in
// another image, gets a private one, which is made without secrets and ends with the run.
package environment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/egress"
	"wbbot/internal/worker/redact"
	"wbbot/internal/worker/runner"
	"wbbot/internal/worker/runtime"
	"wbbot/internal/worker/snapshot"
	"wbbot/internal/workerapi"
)

// Config is what the environment of one run needs.
type Config struct {
	workerapi.Environment
	SetupSecrets map[string]string
	Redact       redact.Secrets // all of the run's
	Host         runner.Host
	Hosts        egress.Hosts // the operator's
	Snapshots    *snapshot.Store
	Hold         func(item string) error
	// Trusted is the worker's own runtime. The worker acts on what git says there, which it cannot with an image's git.
	Trusted runtime.Runtime
	// Box returns the run's box on the runtime that the repository asks for. Its agent may be on another.
	Box func(context.Context) (*runtime.Box, error)
}

// Environment prepares the boxes of one run, one at a time.
type Environment struct {
	Config
	shared   *snapshot.Snapshot // nil without setup
	contents string             // what the shared snapshot was made from
	system   string
	private  map[string]private // by system and contents
	commands int                // how many have been run

	mu      sync.Mutex
	allowed []string // the hosts that a person or a rule has opened to the run
}

// private is how a setup without secrets went.
type private struct {
	made    *snapshot.Snapshot
	failure *Failure
}

// New returns an environment for which nothing has been prepared yet.
func New(config Config) *Environment {
	return &Environment{Config: config, private: map[string]private{}}
}

// Process returns the folders and variables that every command in a box gets.
func (e *Environment) Process(box *runtime.Box) runtime.Process {
	// On the host runtime and without a checkout, git would otherwise find a repository above the data folder.
	env := []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(box.Inside(runtime.Workspace))}
	return runtime.Process{
		Env:      append(env, assignments(e.Vars)...),
		Path:     []string{filepath.Join(box.Inside(runtime.Home), ".local", "bin")},
		Writable: []runtime.Folder{runtime.Workspace, runtime.Home},
		ReadOnly: []runtime.Folder{checkout.Objects, checkout.Borrowed},
	}
}

func assignments(variables map[string]string) (env []string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, name+"="+variables[name])
	}
	return env
}

// Filled is a box with a checkout and a snapshot.
type Filled struct {
	checkout.Checkout
	// SetupFailure is set if the checkout needed a setup of its own, which failed. The box then has the shared snapshot, if that fits it.
	SetupFailure *Failure
	// Dropped are the new folders that setup made and the snapshot lacks, since git does not ignore them.
	Dropped []string
}

// Fill makes a checkout in an empty box, and adds what setup leaves. [Environment.Prepare] must have succeeded.
func (e *Environment) Fill(ctx context.Context, box *runtime.Box, source checkout.Source, wanted checkout.Wanted) (filled Filled, err error) {
	to := snapshot.Target{Box: box}
	if filled.Checkout, err = e.checkOut(ctx, to, source, wanted); err != nil || e.shared == nil {
		return filled, err
	}
	system, contents := systemOf(box), e.contentsOf(filled.Index)
	var from *snapshot.Snapshot
	if system == e.system {
		from = e.shared
	}
	if from == nil || contents != e.contents {
		own, known := e.private[system+contents]
		if !known || own.failure != nil { // the cause may have been mended since, in a file that is no key file
			if own, err = e.buildPrivate(ctx, box, source, wanted, from); err != nil {
				return filled, err
			}
			e.private[system+contents] = own
		}
		if filled.SetupFailure = own.failure; own.failure == nil {
			from = own.made
		}
	}
	if err := e.restore(ctx, from, to, filled.Checkout); err != nil {
		return filled, err
	} else if from != nil {
		filled.Dropped = from.Dropped
	}
	for _, name := range wanted.Withheld { // setup may have made one
		err = errors.Join(err, os.RemoveAll(filepath.Join(box.Outside(runtime.Workspace), name)))
	}
	return filled, err
}

func (e *Environment) checkOut(ctx context.Context, to snapshot.Target, source checkout.Source, wanted checkout.Wanted) (checkout.Checkout, error) {
	// A base's files are older than any snapshot. Build tools would take a private one's output for theirs, whatever it was made from.
	if e.shared != nil && len(e.private) == 0 && e.shared.HasBase() && source.CanStartFrom(ctx, e.shared.Commit) {
		restored, err := e.Snapshots.RestoreBase(ctx, e.shared, to)
		if err != nil {
			return checkout.Checkout{}, err
		}
		if restored {
			wanted.Base = e.shared.Commit
		}
	}
	return source.Checkout(ctx, to.Box, wanted)
}

// restore does nothing without a snapshot.
func (e *Environment) restore(ctx context.Context, from *snapshot.Snapshot, to snapshot.Target, made checkout.Checkout) error {
	if from == nil {
		return nil
	}
	// This commit's rules may not ignore what the snapshot's did, and none of that belongs in the patch.
	err := made.Ignore(ctx, from.IgnoredDir(), from.Ignored)
	if err == nil {
		err = e.Snapshots.Restore(ctx, from, to)
	}
	if err != nil {
		return fmt.Errorf("copy the environment's snapshot: %w", err)
	}
	return nil
}
