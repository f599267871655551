package environment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"wbbot/internal/workbenches"
	"wbbot/internal/worker/runtime"
	"wbbot/internal/workerapi"
)

// step is the key of the config that a command comes from.
type step string

const (
	stepSetup  step = "setup"
	stepStart  step = "start"
	stepVerify step = "verify"
)

// startTimeout ends a start command that runs its server in the foreground.
const startTimeout = 5 * time.Minute

// StartLog is the file in HOME with the output of the start command, and of what that left running.
const StartLog = "start.log"

// command is a shell script from the config.
type command struct {
	step step
	text string
}

// Failure is a command of the repository's that did not succeed.
type Failure struct {
	Command string
	Output  string // the end of it, redacted
	step    step
	how     string
}

// Summary says what happened, in a clause.
func (f *Failure) Summary() string {
	if f.step == stepVerify {
		return "it " + f.how
	}
	return fmt.Sprintf("environment.%s %s", f.step, f.how)
}

func (f *Failure) Error() string {
	var end runtime.Tail
	_, _ = end.Write([]byte(f.Output)) // a Tail takes all
	return strings.TrimSuffix(f.Summary()+": "+end.String(), ": ")
}

func (c command) args() []string {
	if c.step != stepStart {
		return []string{"/bin/sh", "-ec", c.text}
	}
	const logged = `/bin/sh -ec "$1" >"$HOME/$2" 2>&1; status=$?; tail -c 100000 "$HOME/$2"; exit $status`
	return []string{"/bin/sh", "-c", logged, "sh", c.text, StartLog}
}

// run runs a command after a process's own arguments, and tells the run's log. Unless ctx has ended, its error is a [Failure].
func (e *Environment) run(ctx context.Context, sandbox runtime.Sandbox, process runtime.Process, c command) error {
	e.commands++
	firstLine, _, _ := strings.Cut(strings.TrimSpace(c.text), "\n")
	data := workbenches.ToolData{ID: fmt.Sprintf("%s_%d", c.step, e.commands), Name: string(c.step), Target: fmt.Sprintf("%.200s", firstLine)}
	e.Host.Report(workbenches.EventToolStarted, data)
	e.Host.Record("wbbot runs "+string(c.step), c.text)

	var said runtime.Tail
	output := e.Redact.Writer(&said)
	process.Args, process.Stdout, process.Stderr = slices.Concat(process.Args, c.args()), output, output
	began := time.Now()
	err := sandbox.Run(ctx, process)
	how := fmt.Sprintf("was stopped (%v)", err)
	if exit, exited := runtime.Exited(err); exited {
		_ = output.Flush() // only now, since the output of a stopped command may end in half a secret
		how = fmt.Sprint("ended with ", exit)
	}
	printed := e.Redact.String(workerapi.PlainText(said.Long())) // a colour code could have split a secret
	e.Host.Record(fmt.Sprintf("%s %s, after %s", c.step, how, time.Since(began).Round(100*time.Millisecond)), printed)
	if data.Status, data.DurationMS = "completed", time.Since(began).Milliseconds(); err != nil {
		data.Status = "failed"
	}
	e.Host.Report(workbenches.EventToolCompleted, data)
	if err == nil || ctx.Err() != nil {
		return err
	}
	return &Failure{Command: c.text, Output: printed, step: c.step, how: how}
}

// sandboxOf returns a sandbox in which every process sees what view does, and can reach what the start command leaves running.
func (e *Environment) sandboxOf(ctx context.Context, box *runtime.Box, view runtime.Process) (runtime.Sandbox, error) {
	if e.Start == "" {
		return box.Separate(), nil
	}
	return box.Share(ctx, view)
}

// start runs the start command, if there is one.
func (e *Environment) start(ctx context.Context, box *runtime.Box, sandbox runtime.Sandbox) error {
	if e.Start == "" {
		return nil
	}
	tooLong := &Failure{
		Command: e.Start, step: stepStart, how: fmt.Sprint("did not return within ", startTimeout),
		Output: "It must leave its servers in the background, as with &.",
	}
	limited, cancel := context.WithTimeoutCause(ctx, startTimeout, tooLong)
	defer cancel()
	return e.run(limited, sandbox, e.Process(box), command{stepStart, e.Start})
}

// Check runs commands in a filled box, after the start command, up to the first that fails. That one's error is a [Failure].
func (e *Environment) Check(ctx context.Context, box *runtime.Box, commands []string) error {
	return e.withNetwork(ctx, box, e.knownHosts(), func(process runtime.Process) error {
		sandbox, err := e.sandboxOf(ctx, box, process)
		if err != nil {
			return err
		}
		defer sandbox.Close()
		err = e.start(ctx, box, sandbox)
		for _, text := range commands {
			if err == nil {
				err = e.run(ctx, sandbox, process, command{stepVerify, text})
			}
		}
		return err
	})
}

// AsFailure returns the [Failure] in an error, or nil.
func AsFailure(err error) *Failure {
	failure, _ := errors.AsType[*Failure](err)
	return failure
}
