// Package runtimetest checks a runtime against the contract of package runtime.
package runtimetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"wbbot/internal/testenv"
	"wbbot/internal/worker/inside"
	"wbbot/internal/worker/runtime"
	"wbbot/internal/worker/supervisor"
)

// Main is the TestMain of a runtime's package. It lets the test binary stand in for wbbot within a box.
func Main(m *testing.M) {
	if filepath.Base(os.Args[0]) != "wbbot" {
		os.Exit(m.Run())
	}
	err := wbbot(context.Background(), os.Args[1], os.Args[2:])
	status, exited := runtime.Exited(err)
	if !exited {
		fmt.Println(err)
	}
	syscall.Exit(int(status)) // under -race, os.Exit would first sleep for a second
}

func wbbot(ctx context.Context, command string, args []string) error {
	switch command {
	case "relay":
		status, err := inside.Relay(ctx, args)
		return errors.Join(err, runtime.Exit(status))
	case supervisor.Name:
		return supervisor.Serve(args)
	case "namespace":
		return enterUserNamespace()
	case "ask":
		answer, err := inside.Ask(ctx, "?", nil)
		fmt.Println(answer)
		return err
	default:
		reply, err := http.Get(args[0])
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		_, err = io.Copy(os.Stdout, reply.Body)
		return err
	}
}

// Contract runs the suite. The runtime's executable must be the test binary, which must use [Main].
func Contract(t *testing.T, r runtime.Runtime) {
	if err := r.Check(t.Context()); err != nil {
		testenv.Missing(t, err.Error())
	}
	for name, test := range map[string]func(*suite){
		"folders":         (*suite).folders,
		"environment":     (*suite).environment,
		"programs":        (*suite).programs,
		"exit status":     (*suite).exitStatus,
		"socket":          (*suite).socket,
		"gateway":         (*suite).gateway,
		"cancel":          (*suite).cancel,
		"confinement":     (*suite).confinement,
		"leftovers":       (*suite).leftovers,
		"socket as input": (*suite).socketAsInput,
		"host program":    (*suite).hostProgram,
		"privileges":      (*suite).privileges,
	} {
		t.Run(name, func(t *testing.T) {
			// The path is longer than a socket's may be.
			s := &suite{t, r, runtime.NewBox(r, filepath.Join(t.TempDir(), strings.Repeat("long", 30)))}
			s.check(s.box.Create())
			test(s)
			if s.check(s.box.Remove()); s.box.Exists() {
				t.Error("the box is still there")
			}
		})
	}
}

type suite struct {
	*testing.T
	runtime runtime.Runtime
	box     *runtime.Box
}

func (s *suite) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func shell(script string) runtime.Process {
	return runtime.Process{
		Args: []string{"sh", "-c", script}, Writable: []runtime.Folder{runtime.Workspace, runtime.Home}, ReadOnly: []runtime.Folder{runtime.Package, "absent"},
	}
}

func (s *suite) expect(p runtime.Process, want string) {
	s.Helper()
	var out strings.Builder
	p.Stdout = &out
	if s.check(s.box.Run(s.Context(), p)); strings.TrimSpace(out.String()) != want {
		s.Errorf("%q printed %q, want %q", p.Args, out.String(), want)
	}
}

func (s *suite) folders() {
	s.check(os.WriteFile(filepath.Join(s.box.Outside(runtime.Package), "given"), []byte("in, "), 0o600))
	p := shell(`cat "$PACKAGE/given" - >made; cp made "$HOME"; cat ../` + string(runtime.Home) + `/made`)
	p.Env, p.Stdin = []string{"PACKAGE=" + s.box.Inside(runtime.Package)}, strings.NewReader("out")
	s.expect(p, "in, out")
	for _, folder := range []runtime.Folder{runtime.Workspace, runtime.Home} {
		if made, err := os.ReadFile(filepath.Join(s.box.Outside(folder), "made")); string(made) != "in, out" {
			s.Errorf("%s has %q: %v", folder, made, err)
		}
	}
}

func (s *suite) environment() {
	s.Setenv("WORKERS_OWN", "secret")
	p := shell(`env | cut -d= -f1 | grep -vxE 'PWD|OLDPWD|SHLVL|_' | sort | tr '\n' ' '`) // shells add those
	p.Env = []string{"GIVEN=1"}
	s.expect(p, "GIVEN HOME LANG PATH")
}

func (s *suite) programs() {
	for name, want := range map[string]bool{"sh": true, "no-such-program": false} {
		if listed := slices.Contains(runtime.Programs(s.runtime), name); listed != want || s.box.Has(name) != want {
			s.Errorf("%s: listed is %t", name, listed)
		}
	}
	s.expect(shell("for name in sh no-such-program; do command -v $name >/dev/null && echo $name; done; true"), "sh")
}

func (s *suite) exitStatus() {
	err := s.box.Run(s.Context(), shell("exit 3"))
	if !errors.Is(err, runtime.ExitError(3)) {
		s.Errorf("got %v", err)
	}
}

var greeter = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `"hello"`) })

func (s *suite) socket() {
	listener, path, err := s.box.Listen()
	s.check(err)
	defer listener.Close()
	go func() { _ = http.Serve(listener, greeter) }()
	p := shell("wbbot ask")
	p.Env, p.Socket = []string{inside.SocketVariable + "=" + path}, true
	s.expect(p, "hello")
}

func (s *suite) gateway() {
	gateway, err := s.box.OpenGateway()
	s.check(err)
	defer gateway.Listener.Close()
	go func() { _ = http.Serve(gateway.Listener, greeter) }()
	p := shell("wbbot get " + gateway.URL)
	p.Args, p.Env, p.Socket = slices.Concat(gateway.Wrapper, p.Args), gateway.Env, true
	s.expect(p, `"hello"`)
}

// cancel tells that a background child has ended by the pipe that it held closing.
func (s *suite) cancel() {
	output, held, err := os.Pipe()
	s.check(err)
	defer output.Close()
	ctx, stop := context.WithCancelCause(s.Context())
	cause, p := errors.New("stopped by the test"), shell("sleep 6000 & echo started; wait")
	go func() {
		_, _ = output.Read(make([]byte, 100))
		stop(cause)
	}()
	p.Stdout = held
	if err := s.box.Run(ctx, p); !errors.Is(err, cause) {
		s.Errorf("got %v", err)
	}
	s.check(errors.Join(held.Close(), output.SetReadDeadline(time.Now().Add(testenv.Patience))))
	_, err = io.ReadAll(output)
	s.check(err)
}

// leftovers tells that a child has ended with its parent by the pipe that it held closing.
func (s *suite) leftovers() {
	output, held, err := os.Pipe()
	s.check(err)
	defer output.Close()
	p := shell("sleep 6000 &")
	p.Stdout = held
	s.check(errors.Join(s.box.Run(s.Context(), p), held.Close(), output.SetReadDeadline(time.Now().Add(testenv.Patience))))
	_, err = io.ReadAll(output)
	s.check(err)
}

// socketAsInput starts a supervisor, which works only if its standard input is the very socket.
func (s *suite) socketAsInput() {
	control, far, err := supervisor.Pair()
	s.check(err)
	p, ended := shell("exec wbbot "+supervisor.Name), make(chan error)
	p.Stdin = far
	go func() {
		defer far.Close()
		ended <- s.box.Run(s.Context(), p)
	}()
	var out strings.Builder
	_, err = supervisor.Run(s.Context(), control, supervisor.Command{Args: []string{"/bin/sh", "-c", "echo served"}}, supervisor.Streams{Stdout: &out})
	if s.check(errors.Join(err, control.Close(), <-ended)); out.String() != "served\n" {
		s.Errorf("the command printed %q", out.String())
	}
}

func (s *suite) hostProgram() {
	program := filepath.Join(s.TempDir(), "greet")
	s.check(os.WriteFile(program, []byte("#!/bin/sh\necho hello $1"), 0o700))
	command, err := s.box.HostCommand(program)
	s.check(err)
	p := shell("")
	p.Args, p.Programs = slices.Concat(command, []string{"there"}), []string{program}
	s.expect(p, "hello there")
}
