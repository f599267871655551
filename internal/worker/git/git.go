// Package git runs the git program, on the host or in a box, with neither the system's nor a user's settings.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"wbbot/internal/worker/runtime"
)

// maxListingBytes fits the index of a repository with a million files.
const maxListingBytes = 256 << 20

// ErrTooLarge means that git printed more than the caller would take.
var ErrTooLarge = errors.New("git printed too much")

// Git is the program, with the options and variables that go with each command. Its With methods return a copy.
type Git struct {
	launch  func(context.Context, runtime.Process) error
	options []string
	env     []string
	input   string
}

// The format of refs is fixed because they are also read and written as files.
var fixedEnv = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_DEFAULT_REF_FORMAT=files", "GIT_TERMINAL_PROMPT=0"}

// OnHost returns the host's git. It must never be pointed at a folder that a run has had.
func OnHost() Git {
	return Git{env: fixedEnv, launch: func(ctx context.Context, p runtime.Process) error {
		cmd, release, err := runtime.GroupCommand(ctx, p.Args...)
		if err != nil {
			return err
		}
		defer release()
		cmd.Env = slices.Concat(p.Env, []string{"PATH=" + os.Getenv("PATH"), "GIT_ALLOW_PROTOCOL=http:https"})
		cmd.Stdin, cmd.Stdout, cmd.Stderr = p.Stdin, p.Stdout, p.Stderr
		return cmd.Run()
	}}
}

// Beside returns the host's git for a box that no process has had yet. It sees the box's overlays.
func Beside(box *runtime.Box) Git {
	g := OnHost()
	onHost := g.launch
	g.launch = func(ctx context.Context, p runtime.Process) error {
		p.Args = box.Enter(p.Args)
		return onHost(ctx, p)
	}
	return g
}

// InBox returns a git that starts in a box's workspace, and needs only the given folders.
func InBox(box *runtime.Box, writable runtime.Folder, readOnly ...runtime.Folder) Git {
	return Git{env: fixedEnv, launch: func(ctx context.Context, p runtime.Process) error {
		p.Writable, p.ReadOnly = []runtime.Folder{writable}, readOnly
		return box.Run(ctx, p)
	}}
}

// With adds options that go before a command's name.
func (g Git) With(options ...string) Git {
	g.options = slices.Concat(g.options, options)
	return g
}

// WithConfig adds settings, each as name=value.
func (g Git) WithConfig(settings ...string) Git {
	for _, setting := range settings {
		g = g.With("-c", setting)
	}
	return g
}

// WithEnv adds variables, each as NAME=value.
func (g Git) WithEnv(variables ...string) Git {
	g.env = slices.Concat(g.env, variables)
	return g
}

// WithInput sets the standard input.
func (g Git) WithInput(input string) Git {
	g.input = input
	return g
}

// Pipe runs a command. Its error has git's own words, or is the cause with which ctx ended.
func (g Git) Pipe(ctx context.Context, stdout io.Writer, args ...string) error {
	var said runtime.Tail
	err := g.launch(ctx, runtime.Process{
		Args: slices.Concat([]string{"git"}, g.options, args), Env: g.env,
		Stdin: strings.NewReader(g.input), Stdout: stdout, Stderr: &said,
	})
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return &Error{Said: cmp.Or(said.String(), err.Error()), cause: err}
	}
}

// Error is a command that failed.
type Error struct {
	Said  string // the end of it
	cause error
}

func (e *Error) Error() string { return fmt.Sprint("git: ", e.Said) }
func (e *Error) Unwrap() error { return e.cause }

// Run runs a command for its effect.
func (g Git) Run(ctx context.Context, args ...string) error { return g.Pipe(ctx, nil, args...) }

// Output returns what a command prints, or [ErrTooLarge] if that is more than limit bytes.
func (g Git) Output(ctx context.Context, limit int, args ...string) ([]byte, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out := boundedBuffer{limit: limit, overflow: stop}
	if err := g.Pipe(ctx, &out, args...); err != nil {
		return nil, err
	}
	return out.kept.Bytes(), nil
}

// Text returns what a command prints, trimmed.
func (g Git) Text(ctx context.Context, args ...string) (string, error) {
	out, err := g.Output(ctx, maxListingBytes, args...)
	return string(bytes.TrimSpace(out)), err
}

// List returns the items that a command prints, when a NUL ends each.
func (g Git) List(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.Output(ctx, maxListingBytes, args...)
	return Split(string(out)), err
}

// Split returns the items of a list in which a NUL ends each.
func Split(list string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(list, "\x00"), "\x00")
}

// Join is the reverse of [Split].
func Join(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, "\x00") + "\x00"
}

type boundedBuffer struct {
	kept     bytes.Buffer
	limit    int
	overflow context.CancelCauseFunc
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.kept.Len()+len(p) > b.limit {
		b.overflow(ErrTooLarge)
		return 0, ErrTooLarge
	}
	return b.kept.Write(p)
}
