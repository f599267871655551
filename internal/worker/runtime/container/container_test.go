package container_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wbbot/internal/testenv"
	"wbbot/internal/worker/runtime"
	"wbbot/internal/worker/runtime/container"
	"wbbot/internal/worker/runtime/container/containertest"
	"wbbot/internal/worker/runtime/runtimetest"
)

// doomedVariable makes the test binary a worker that runs one endless process, in the folder that it names.
const doomedVariable = "WBBOT_TEST_DOOMED"

func TestMain(m *testing.M) {
	if dir := os.Getenv(doomedVariable); dir != "" {
		ctx := context.Background()
		s := must(container.Open(ctx, container.Config{Engine: container.Podman, Executable: must(os.Executable()), Environ: os.Environ()}, dir)).Storage(key)
		box := runtime.NewBox(must(s.Runtime(ctx, must(s.Inspect(ctx, os.Args[1])), runtime.Limits{})), filepath.Join(dir, "box"))
		panic(errors.Join(box.Create(), box.Run(ctx, runtime.Process{
			Args: []string{"sh", "-c", "setsid sleep 6000 & echo started; wait"}, Writable: []runtime.Folder{runtime.Workspace}, Stdout: os.Stdout,
		})))
	}
	runtimetest.Main(m)
}

const key = "0a"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, dir string) container.Storage {
	return containertest.Open(t, container.Config{Executable: must(os.Executable())}, dir).Storage(key)
}

func TestContract(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), strings.Repeat("long", 25))) // longer than a socket's path may be
	runtimetest.Contract(t, must(s.Runtime(t.Context(), containertest.Import(t, s, nil), runtime.Limits{})))
}

// shell runs a script in a new box, and returns all that it prints.
func shell(t *testing.T, on runtime.Runtime, script string) (string, error) {
	box := runtime.NewBox(on, t.TempDir())
	var said runtime.Tail
	err := errors.Join(box.Create(), box.Run(t.Context(), runtime.Process{
		Args: []string{"sh", "-c", script}, Writable: []runtime.Folder{runtime.Workspace}, Stdout: &said, Stderr: &said,
	}))
	return said.String(), err
}

func TestLimits(t *testing.T) {
	t.Parallel()
	s := open(t, t.TempDir())
	on := must(s.Runtime(t.Context(), containertest.Import(t, s, nil), runtime.Limits{Memory: 512 << 20, Tasks: 100, CPUs: 0.75, Disk: 1 << 20}))
	for script, want := range map[string]string{
		"dd if=/dev/zero of=/dev/null bs=700M count=1":        "limit of 512 MiB of memory",
		"for i in $(seq 100); do sleep 6000 >&- 2>&- & done":  "can't fork",
		"head -c 2000000 /dev/zero >large; sleep 6000":        "limit of 1 MiB of files",
		"cd /sys/fs/cgroup; cat cpu.max cpu/cpu.cfs_quota_us": "75000",
	} {
		if said, err := shell(t, on, script); !strings.Contains(fmt.Sprint(said, err), want) {
			t.Errorf("%s: want %q, got %q and %v", script, want, said, err)
		}
	}
}

func TestKilledWorkerLeavesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := open(t, dir)
	image := containertest.Import(t, s, nil)
	output, held, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	worker := exec.CommandContext(t.Context(), must(os.Executable()), image.ID)
	worker.Env, worker.Stdout, worker.Stderr = append(containertest.Session(), "PATH="+os.Getenv("PATH"), doomedVariable+"="+dir), held, t.Output()
	if err := errors.Join(worker.Start(), held.Close(), output.SetReadDeadline(time.Now().Add(testenv.Patience))); err != nil {
		t.Fatal(err)
	}
	must(bufio.NewReader(output).ReadString('\n'))
	_, _ = worker.Process.Kill(), worker.Wait()
	if _, err := io.ReadAll(output); err != nil {
		t.Fatal("a process still holds its output:", err)
	}
	// Podman does not delete an image that a container has.
	if err := open(t, dir).Forget(t.Context(), image.ID); err != nil {
		t.Error(err)
	}
	if mounts := string(must(os.ReadFile("/proc/self/mounts"))); strings.Contains(mounts, dir) {
		t.Error("something is still mounted:", mounts)
	}
}

func build(ctx context.Context, t *testing.T, s container.Storage, dockerfile string, output io.Writer) (container.Image, error) {
	dir := t.TempDir()
	path := filepath.Join(dir, "Dockerfile")
	if err := errors.Join(os.WriteFile(path, []byte(dockerfile), 0o600), os.WriteFile(filepath.Join(dir, "root.tar"), containertest.Busybox(t, nil), 0o600)); err != nil {
		t.Fatal(err)
	}
	return s.Build(ctx, path, dir, container.Job{Proxy: http.NotFoundHandler(), Output: output, Limits: runtime.Limits{Tasks: 150}})
}

func TestBuildEndsAtItsLimitAndReadsNoOtherImage(t *testing.T) {
	t.Parallel()
	engine := containertest.Open(t, container.Config{Executable: must(os.Executable())}, t.TempDir())
	s, other := engine.Storage(key), engine.Storage("0b")
	theirs, saved := containertest.Import(t, other, nil), t.TempDir()
	manifest := `{"schemaVersion": 2, "config": {"mediaType": "application/vnd.oci.image.config.v1+json", "digest": "sha256:` + theirs.ID + `"}}`
	if err := os.WriteFile(filepath.Join(saved, "manifest.json"), []byte(manifest), 0o600); err != nil {
		t.Fatal(err)
	}
	for dockerfile, want := range map[string]string{
		"FROM scratch\nADD root.tar /\nRUN for i in $(seq 150); do sleep 6000 & done; wait": "limit of 150 processes",
		"FROM sha256:" + theirs.ID: "exit status",
		"FROM containers-storage:[overlay@" + other.Path("storage") + "+" + t.TempDir() + "]" + theirs.Digests[0]: "read-only file system",
		"FROM dir:" + saved: "rejected by policy",
	} {
		var said runtime.Tail
		if _, err := build(t.Context(), t, s, dockerfile, &said); !strings.Contains(fmt.Sprint(&said, err), want) {
			t.Errorf("%s: want %q, got %q and %v", dockerfile, want, &said, err)
		}
	}
}

// Podman takes Docker's commands, so it stands in for it. That shows nothing of Docker's daemon.
func TestDockersCommands(t *testing.T) {
	containertest.Need(t)
	if os.Getuid() != 0 {
		t.Skip("podman is like Docker's daemon only for root")
	}
	dir, state := t.TempDir(), must(os.MkdirTemp("", "wbbot-")) //nolint:usetesting // podman allows 50 bytes
	defer os.RemoveAll(state)
	standIn := fmt.Sprintf(`#!/bin/sh
		export TMPDIR=%s
		podman="podman --root %[1]s/storage --runroot %s/run --tmpdir %[2]s/tmp --storage-driver vfs --runtime runc --cgroup-manager cgroupfs --events-backend none"
		command=$1; shift
		case $command in
		info) exec echo '{"MemoryLimit": true, "PidsLimit": true, "CpuCfsQuota": true}' ;;
		run) set -- --ulimit nproc=1000:1000 "$@" ;;
		build) pid=$($podman inspect --format '{{.State.Pid}}' "${2#container:}"); shift 2
			set -- --network ns:/proc/$pid/ns/net --ulimit nproc=1000:1000 --ulimit nofile=1000:1000 "$@" ;;
		esac
		exec $podman $command "$@"`, dir, state)
	if err := os.WriteFile(filepath.Join(dir, "docker"), []byte(standIn), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	s := must(container.Open(t.Context(), container.Config{Engine: container.Docker, Executable: must(os.Executable())}, t.TempDir())).Storage(key)

	if _, err := build(t.Context(), t, s, "FROM scratch\nadd \\\n http://example.com/file /", nil); !strings.Contains(fmt.Sprint(err), "without the proxy") {
		t.Errorf("an ADD of a URL gave %v", err)
	}
	var log runtime.Tail
	image, err := build(t.Context(), t, s, "FROM scratch\nADD root.tar /\nRUN wget http://example.com 2>/answer; true", &log)
	if err != nil {
		t.Fatal(err, &log)
	}
	if said, err := shell(t, must(s.Runtime(t.Context(), image, runtime.Limits{})), "cat /answer"); !strings.Contains(said, "404 Not Found") {
		t.Errorf("the proxy's answer was %q: %v", said, err)
	}
	if err := s.Remove(t.Context()); err != nil {
		t.Error(err)
	}
	if _, err := s.Inspect(t.Context(), image.ID); err == nil {
		t.Error("the image is still there")
	}
}
