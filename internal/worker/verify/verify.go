// Package verify runs a repository's checks on a run's patch, and hands a failure back to the agent.
//
// The checks run in a fresh box, on a checkout that is made from the patch alone. So nothing that the agent says, installs or
// leaves running counts. A verdict is bound to the tree that was checked, and holds for no other.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"wbbot/internal/workbenches"
	"wbbot/internal/worker/changes"
	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/environment"
	"wbbot/internal/worker/runner"
	"wbbot/internal/worker/runtime"
)

// How many failures go back to the agent: in all, and of a command that also fails without the patch.
const (
	maxHandBacks             = 2
	maxHandBacksOfOldFailure = 1
)

// longestMargin is the most time that the checks leave before the deadline, so that the run can still end as completed.
const longestMargin = 30 * time.Second

var errOutOfTime = errors.New("the run's time ran out before its checks had finished")

// Config is what the checks of one run need.
type Config struct {
	Environment *environment.Environment
	Deadline    time.Time
	// Take returns what the run has changed so far.
	Take func(context.Context) (changes.Result, error)
	// Fill checks the run's commit out in an empty box, with some changes.
	Fill func(ctx context.Context, box *runtime.Box, changed checkout.Earlier) (environment.Filled, error)
}

// verifier is an agent whose turn ends only once its work has been checked.
type verifier struct {
	runner.Agent
	Config
	report        *Report
	baselines     map[string]workbenches.Baseline // by command
	oldHandedBack int
}

// Wrap has an agent's work checked after each turn. It keeps the report up to date.
func Wrap(agent runner.Agent, config Config, report *Report) runner.Agent {
	return &verifier{Agent: agent, Config: config, report: report, baselines: map[string]workbenches.Baseline{}}
}

func (v *verifier) Turn(ctx context.Context, message string) error {
	err := v.Agent.Turn(ctx, message)
	for err == nil {
		began := time.Now()
		failure := v.verify(ctx)
		mender, canMend := v.Agent.(runner.Mender)
		// The agent needs time to work, and the checks to run again.
		if failure == nil || !canMend || time.Until(v.Deadline) < 2*time.Since(began)+longestMargin || !v.mayHandBack(failure) {
			return context.Cause(ctx)
		}
		err = mender.Mend(ctx, handBackNote(failure))
	}
	return err
}

func (v *verifier) mayHandBack(failure *workbenches.CheckFailure) bool {
	isOld := failure.WithoutPatch == workbenches.BaselineFails
	if v.report.handedBack == maxHandBacks || isOld && v.oldHandedBack == maxHandBacksOfOldFailure {
		return false
	}
	if v.report.handedBack++; isOld {
		v.oldHandedBack++
	}
	return true
}

func handBackNote(failure *workbenches.CheckFailure) string {
	advice := "Mend the cause. Do not weaken, skip or delete a test to get past it."
	if failure.WithoutPatch == workbenches.BaselineFails {
		advice = "If that is no part of your task, leave it, and say so in your result."
	}
	return fmt.Sprintf("wbbot ran the project's checks on a fresh checkout with your patch. This command failed:\n%s\nThe end of its output:\n%s\n%s %s",
		runner.Quote(failure.Command), runner.Quote(failure.Output), failure.WithoutPatch.Sentence(), advice)
}

// verify checks what the run has changed, and updates the report. It returns the failure, if it has found a new one.
func (v *verifier) verify(ctx context.Context) *workbenches.CheckFailure {
	ctx, cancel := context.WithDeadlineCause(ctx, v.Deadline.Add(-min(time.Until(v.Deadline)/10, longestMargin)), errOutOfTime)
	defer cancel()
	work, err := v.Take(ctx)
	if err == nil && (work.Tree == "" || work.Tree == v.report.last.tree) {
		return nil
	}
	var failure *workbenches.CheckFailure
	if err == nil {
		failure, err = v.check(ctx, work)
	}
	switch {
	case err == nil:
		v.report.last, v.report.obstacle = verdict{work.Tree, failure}, ""
	case errors.Is(context.Cause(ctx), errOutOfTime):
		v.report.obstacle = errOutOfTime.Error()
	case ctx.Err() == nil:
		v.report.obstacle = fmt.Sprint("the checks could not be run: ", err)
	}
	return failure
}

func (v *verifier) check(ctx context.Context, work changes.Result) (*workbenches.CheckFailure, error) {
	changed := checkout.Earlier{Merged: work.Commits.Merged, Taken: work.Taken}
	patch := work.Patch
	if changed.Merged != "" {
		patch = work.Rest
	}
	if changed.Patch = patch.Text; patch.TooLarge {
		return nil, errors.New("the patch is over 10 MB")
	}
	v.Environment.Host.Record("wbbot checks the patch, in a fresh copy of the environment", "")
	failed, err := v.try(ctx, changed, v.report.commands)
	if failed == nil {
		return nil, err
	}
	failure := &workbenches.CheckFailure{Command: failed.Command, Output: cmp.Or(failed.Output, failed.Summary())}
	if failure.WithoutPatch = v.baselines[failed.Command]; failure.WithoutPatch == "" {
		failure.WithoutPatch = v.baseline(ctx, failed.Command)
		v.baselines[failed.Command] = failure.WithoutPatch
	}
	return failure, nil
}

// baseline tries a command without the patch. The commands before it run too, since it may need what they build.
func (v *verifier) baseline(ctx context.Context, command string) workbenches.Baseline {
	v.Environment.Host.Record("wbbot tries the same without the patch", "")
	var upToIt []string
	for i, listed := range v.report.commands {
		if listed == command {
			upToIt = v.report.commands[:i+1]
		}
	}
	switch failed, err := v.try(ctx, checkout.Earlier{}, upToIt); {
	case failed == nil && err == nil:
		return workbenches.BaselinePasses
	case failed != nil && failed.Command == command:
		return workbenches.BaselineFails
	default:
		return workbenches.BaselineUnknown
	}
}

// try runs commands on the run's commit with some changes. Setup and start count as commands too.
func (v *verifier) try(ctx context.Context, changed checkout.Earlier, commands []string) (*environment.Failure, error) {
	own, err := v.Environment.Box(ctx)
	if err != nil {
		return nil, err
	}
	box := own.Child("verify")
	defer box.Remove() //nolint:errcheck // what stays goes with the run's own box
	if err := box.Create(); err != nil {
		return nil, err
	}
	filled, err := v.Fill(ctx, box, changed)
	if err != nil || filled.SetupFailure != nil {
		return filled.SetupFailure, err
	}
	err = v.Environment.Check(ctx, box, commands)
	if failure := environment.AsFailure(err); failure != nil {
		return failure, nil
	}
	return nil, err
}
