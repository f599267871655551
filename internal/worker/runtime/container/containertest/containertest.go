// Package containertest gives tests podman with a storage of their own, and images that are made on this machine.
package containertest

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"wbbot/internal/testenv"
	"wbbot/internal/worker/runtime/container"
)

// Need skips a test on a machine without podman or busybox.
func Need(t testing.TB) {
	t.Helper()
	for _, program := range []string{"podman", "busybox"} {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Missing(t, "this needs podman and a static busybox (apt install podman runc busybox-static)")
		}
	}
	if os.Getuid() != 0 {
		Open(t, container.Config{Executable: "/bin/sh"}, t.TempDir()) // few users may limit a container
	}
}

// Open returns podman, for as long as the test lasts.
func Open(t testing.TB, config container.Config, dir string) *container.Engine {
	t.Helper()
	config.Engine, config.Environ = container.Podman, append(Session(), config.Environ...)
	engine, err := container.Open(t.Context(), config, dir)
	if err != nil {
		testenv.Missing(t, err.Error())
	}
	t.Cleanup(engine.Close)
	return engine
}

// Session returns the variables by which podman reaches systemd, for a user other than root.
func Session() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return os.Getuid() == 0 || !strings.HasPrefix(variable, "XDG_RUNTIME_DIR=") && !strings.HasPrefix(variable, "DBUS_SESSION_BUS_ADDRESS=")
	})
}

// Files are an image's executable files, by their paths without the first slash.
type Files map[string]string

// Busybox returns the tar of an image that has busybox, and more files. It has no C library.
func Busybox(t testing.TB, more Files) []byte {
	t.Helper()
	path, err := exec.LookPath("busybox")
	if err != nil || !isStatic(path) {
		testenv.Missing(t, "this needs a static busybox (apt install busybox-static)")
	}
	program, unread := os.ReadFile(path)
	names, unlisted := exec.Command(path, "--list").Output()
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	add := func(header tar.Header, content string) {
		header.Mode, header.Size = 0o755, int64(len(content))
		unadded := archive.WriteHeader(&header)
		_, unwritten := archive.Write([]byte(content))
		err = errors.Join(err, unadded, unwritten)
	}
	add(tar.Header{Name: "bin/busybox"}, string(program))
	for name := range strings.FieldsSeq(string(names)) {
		if name != "busybox" {
			add(tar.Header{Name: "bin/" + name, Typeflag: tar.TypeSymlink, Linkname: "busybox"}, "")
		}
	}
	for name, content := range more {
		add(tar.Header{Name: name}, content)
	}
	if err := errors.Join(err, unread, unlisted, archive.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func isStatic(program string) bool {
	file, err := elf.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	return file.Section(".interp") == nil
}

// Import puts [Busybox] into a storage. Each change is an instruction of a Dockerfile, such as ENV.
func Import(t testing.TB, s container.Storage, more Files, changes ...string) container.Image {
	t.Helper()
	image, err := s.Import(t.Context(), bytes.NewReader(Busybox(t, more)), changes...)
	if err != nil {
		t.Fatal(err)
	}
	return image
}
