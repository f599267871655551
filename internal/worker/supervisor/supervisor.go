// Package supervisor starts processes in a sandbox that is already running.
//
// The sandbox's first program is [Serve], which holds a Unix socket to the worker and ends when that closes. For each
// process, the worker passes four descriptors over it: a socket for the [Command] and its exit status, and the three streams.
package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// Name is the subcommand of wbbot that calls [Serve].
const Name = "supervise"

// Command is a process to start, in the supervisor's folder.
type Command struct {
	Args []string `json:"args"`
	Env  []string `json:"env"` // the program is looked up in its PATH
	// Inherit puts the supervisor's own variables before Env.
	Inherit bool `json:"inherit"`
}

const passedFiles = 4

// Serve starts the worker's commands until the worker has gone. The argument is the path of
// the worker's socket. Without one, the standard input is a socket that is already connected.
func Serve(args []string) error {
	// A run's `pkill wbbot` must not end it. Signals that are caught, unlike ignored ones, are not inherited.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	if os.Getenv(RoleVariable) == RoleContainer {
		return beFirstProcess(args)
	}
	args, err := takeRole(args)
	if err != nil {
		return err
	}
	control, err := connect(args)
	if err != nil {
		return fmt.Errorf("reach the worker: %w", err)
	}
	defer control.Close()
	watched, held, err := os.Pipe()
	if err != nil {
		return err
	}
	defer held.Close()
	for {
		files, err := receive(control)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		go serve(watched, files[0], files[1], files[2], files[3])
	}
}

func connect(args []string) (*net.UnixConn, error) {
	if len(args) > 0 {
		return net.DialUnix("unix", nil, &net.UnixAddr{Name: args[0]})
	}
	return unixConn(os.Stdin)
}

func unixConn(file *os.File) (*net.UnixConn, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	unix, _ := conn.(*net.UnixConn)
	return unix, err
}

func receive(control *net.UnixConn) (files []*os.File, err error) {
	space := make([]byte, syscall.CmsgSpace(passedFiles*4))
	_, size, _, _, err := control.ReadMsgUnix(make([]byte, 1), space)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(space[:size])
	if len(messages) != 1 {
		return nil, errors.Join(err, io.EOF)
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	if len(descriptors) != passedFiles {
		return nil, errors.Join(err, errors.New("a command came without its streams"))
	}
	for _, descriptor := range descriptors {
		files = append(files, os.NewFile(uintptr(descriptor), "stream"))
	}
	return files, nil
}

// serve runs one command, and kills its process group if the worker hangs up first.
func serve(watched, socket, stdin, stdout, stderr *os.File) {
	closeStreams := func() { _, _, _ = stdin.Close(), stdout.Close(), stderr.Close() }
	defer closeStreams()
	worker, err := unixConn(socket)
	if err != nil {
		return
	}
	defer worker.Close()
	var command Command
	if json.NewDecoder(worker).Decode(&command) != nil {
		return
	}
	ctx, kill := context.WithCancel(context.Background())
	go func() {
		defer kill()
		_, _ = io.Copy(io.Discard, worker)
	}()
	if command.Inherit {
		command.Env = append(os.Environ(), command.Env...)
	}
	cmd := Watched(ctx, watched, command.Args)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = command.Env, stdin, stdout, stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	const cannotStart = 127 // as in a shell
	status := cannotStart
	if err := cmd.Run(); cmd.ProcessState != nil {
		status = ExitStatus(cmd.ProcessState)
	} else {
		fmt.Fprintln(stderr, err)
	}
	closeStreams()
	_ = json.NewEncoder(worker).Encode(status) // the worker may have gone
}

// ExitStatus returns the status that a shell would report, which is 128 and its number after a signal.
func ExitStatus(state *os.ProcessState) int {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// Watched prepares a command that runs beside a shell, which reads a pipe. When the pipe's other end closes, which also
// happens if its holder is killed, that shell kills the whole process group. The command needs a group of its own.
func Watched(ctx context.Context, pipe *os.File, args []string) *exec.Cmd {
	const watchdog = `(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-`
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", watchdog, "sh"}, args...)...)
	cmd.ExtraFiles = []*os.File{pipe}
	return cmd
}
