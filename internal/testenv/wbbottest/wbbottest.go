// Package wbbottest runs the real wbbot binary for tests and benchmarks. Its
// environment holds only what the test gives it, and addresses on loopback.
package wbbottest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/testenv"
)

var folder string

// Main is the TestMain of a package that uses [Binary].
func Main(m *testing.M) {
	var err error
	if folder, err = os.MkdirTemp("", "wbbot-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	m.Run()
}

var build = sync.OnceValue(func() error {
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", filepath.Join(folder, "wbbot"), "wbbot/cmd/wbbot")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

// Binary builds wbbot, once, and returns its path.
func Binary(t testing.TB) string {
	t.Helper()
	if err := build(); err != nil {
		t.Fatal("build wbbot:", err)
	}
	return filepath.Join(folder, "wbbot")
}

// Env is an environment of its own, in which every address that is not given leads to a closed port on loopback.
func Env(t testing.TB, env ...string) []string {
	const nowhere = "http://127.0.0.1:1"
	base := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "WBBOT_DATA_DIR=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true"}
	base = append(base, "WBBOT_CONTAINER_ENGINE=none") // or wbbot would try this machine's Docker
	for _, name := range []string{"WBBOT_GITHUB_URL", "WORKBENCHES_URL", "ANTHROPIC_BASE_URL", "OPENROUTER_BASE_URL", "OPENAI_BASE_URL"} {
		base = append(base, name+"="+nowhere)
	}
	return append(base, env...)
}

// AppEnv makes a server act as a hub's App.
func AppEnv(hub *hubtest.Hub) []string {
	app := hub.App()
	return []string{
		"WBBOT_GITHUB_URL=" + hub.URL(), fmt.Sprint("WBBOT_GITHUB_APP_ID=", app.ID),
		"WBBOT_GITHUB_PRIVATE_KEY=" + string(app.PEM), "WBBOT_GITHUB_WEBHOOK_SECRET=" + app.WebhookSecret,
		"WBBOT_GITHUB_CLIENT_ID=" + app.ClientID, "WBBOT_GITHUB_CLIENT_SECRET=" + app.ClientSecret,
	}
}

// Command prepares a call of wbbot. Of two values for a variable, the later counts.
func Command(t testing.TB, env []string, args ...string) *exec.Cmd {
	return command(t, Binary(t), env, args...)
}

func command(t testing.TB, binary string, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Env, cmd.Dir = env, t.TempDir()
	return cmd
}

// Server is a process of `wbbot serve`.
type Server struct {
	URL string
	Env []string

	t      testing.TB
	binary string
	cmd    *exec.Cmd
	output *testenv.Output
	exited chan error
}

// Start runs a server on a free port until the test ends. If the test fails, its output is logged.
func Start(t testing.TB, env ...string) *Server {
	t.Helper()
	return StartBinary(t, Binary(t), env...)
}

// StartBinary is [Start] for another build of wbbot, such as an earlier release.
func StartBinary(t testing.TB, binary string, env ...string) *Server {
	t.Helper()
	s := &Server{t: t, binary: binary, Env: Env(t, append([]string{"WBBOT_ADDR=127.0.0.1:0"}, env...)...), output: &testenv.Output{}}
	t.Cleanup(func() {
		if s.Kill(); t.Failed() {
			all := s.Output()
			t.Log("the server's output ends:\n" + all[max(0, len(all)-20_000):])
		}
	})
	s.Restart()
	s.Env = append(s.Env, "WBBOT_ADDR="+strings.TrimPrefix(s.URL, "http://"))
	return s
}

var listening = regexp.MustCompile(`is listening on (\S+)\n`)

// Restart starts the server again on the same port and data, killing it first if need be.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	earlier := len(s.Output())
	cmd, exited := exec.Command(s.binary, "serve"), make(chan error, 1)
	cmd.Env, cmd.Stdout, cmd.Stderr = s.Env, s.output, s.output
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.cmd, s.exited = cmd, exited
	go func() { exited <- cmd.Wait() }()
	testenv.Eventually(s.t, "the server to listen", func() bool {
		if len(exited) > 0 {
			s.t.Fatal("the server ended at start-up")
		}
		match := listening.FindStringSubmatch(s.Output()[earlier:])
		if match != nil {
			s.URL = match[1]
		}
		return match != nil
	})
}

// Kill ends the server with SIGKILL.
func (s *Server) Kill() { _ = s.signal(syscall.SIGKILL) }

// Stop sends SIGTERM, and returns how the server ended.
func (s *Server) Stop() error { return s.signal(syscall.SIGTERM) }

func (s *Server) signal(signal os.Signal) error {
	if s.cmd == nil {
		return nil
	}
	_ = s.cmd.Process.Signal(signal) // it may have ended already
	s.cmd = nil
	return <-s.exited
}

// Process is the running server.
func (s *Server) Process() *os.Process { return s.cmd.Process }

// Output is all that the server has printed and logged.
func (s *Server) Output() string { return s.output.String() }

// Command prepares another call of wbbot with the server's settings.
func (s *Server) Command(args ...string) *exec.Cmd {
	return command(s.t, s.binary, slices.Clone(s.Env), args...)
}
