package supervisor_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"wbbot/internal/testenv"
	"wbbot/internal/worker/runtime/runtimetest"
	"wbbot/internal/worker/supervisor"
)

func TestMain(m *testing.M) { runtimetest.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T) (*net.UnixConn, *os.Process) {
	t.Parallel()
	executable, err := os.Executable()
	check(t, err)
	control, given, err := supervisor.Pair()
	check(t, err)
	cmd := &exec.Cmd{Path: executable, Args: []string{"wbbot", supervisor.Name}, Env: []string{"OWN=own"}, Stdin: given}
	check(t, errors.Join(cmd.Start(), given.Close()))
	t.Cleanup(func() { _, _ = control.Close(), cmd.Wait() })
	return control, cmd.Process
}

func shell(script string) supervisor.Command {
	return supervisor.Command{Args: []string{"sh", "-c", script}, Env: []string{"PATH=/usr/bin:/bin"}}
}

func TestStreamsAndStatus(t *testing.T) {
	control, _ := start(t)
	inheriting := shell("echo $OWN")
	inheriting.Inherit = true
	for _, c := range []struct {
		command        supervisor.Command
		stdout, stderr string
		status         int
	}{
		{shell("cat; echo $OWN; echo complaint >&2; exit 3"), "input\n", "complaint", 3},
		{inheriting, "own\n", "", 0},
		{shell("kill -TERM $$"), "", "", 143},
		{shell("kill -TERM $PPID; echo served"), "served\n", "", 0},
		{supervisor.Command{Args: []string{"no-such-program"}}, "", "not found", 127},
	} {
		var stdout, stderr strings.Builder
		status, err := supervisor.Run(t.Context(), control, c.command, supervisor.Streams{Stdin: strings.NewReader("input"), Stdout: &stdout, Stderr: &stderr})
		if err != nil || status != c.status || stdout.String() != c.stdout || !strings.Contains(stderr.String(), c.stderr) {
			t.Errorf("%q: status %d, output %q and %q: %v", c.command.Args, status, &stdout, &stderr, err)
		}
	}
}

// Each case tells that the command's child has ended by the pipe that it held closing.
func TestCommandEndsWithAllItStarted(t *testing.T) {
	for name, want := range map[string]error{"cancelled": context.Canceled, "supervisor killed": supervisor.ErrGone} {
		t.Run(name, func(t *testing.T) {
			control, process := start(t)
			output, held, err := os.Pipe()
			check(t, err)
			defer output.Close()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go func() {
				if _, _ = bufio.NewReader(output).ReadString('\n'); name == "cancelled" {
					cancel()
				} else {
					_ = process.Kill()
				}
			}()
			if _, err := supervisor.Run(ctx, control, shell("sleep 6000 & echo started; wait"), supervisor.Streams{Stdout: held}); !errors.Is(err, want) {
				t.Errorf("got %v", err)
			}
			check(t, errors.Join(held.Close(), output.SetReadDeadline(time.Now().Add(testenv.Patience))))
			_, err = io.ReadAll(output)
			check(t, err)
		})
	}
}

func TestWhatACommandLeavesRunningMayGoOnPrinting(t *testing.T) {
	control, _ := start(t)
	dir := t.TempDir()
	for _, script := range []string{"mkfifo go done; (cat go; seq 100000 && echo >done) &", "echo >go; cat done"} {
		ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
		defer cancel()
		if status, err := supervisor.Run(ctx, control, shell("cd "+dir+"; "+script), supervisor.Streams{}); status != 0 || err != nil {
			t.Fatalf("%s: status %d: %v", script, status, err)
		}
	}
}
