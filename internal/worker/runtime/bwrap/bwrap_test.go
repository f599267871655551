package bwrap_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"wbbot/internal/worker/runtime"
	"wbbot/internal/worker/runtime/bwrap"
	"wbbot/internal/worker/runtime/runtimetest"
)

func TestMain(m *testing.M) { runtimetest.Main(m) }

func TestContract(t *testing.T) {
	executable, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	runtimetest.Contract(t, bwrap.Runtime{Executable: executable})
}

// Debian keeps part of Java and Maven in /etc. Few machines have them, so their absence is no failure.
func TestMavenStartsWithoutTheHostsSettings(t *testing.T) {
	r := bwrap.Runtime{Executable: "/bin/sh"}
	if _, err := os.Stat("/etc/maven/m2.conf"); err != nil || r.Check(t.Context()) != nil {
		t.Skip("this needs Debian's maven, and bubblewrap")
	}
	box := runtime.NewBox(r, t.TempDir())
	var said runtime.Tail
	err := errors.Join(box.Create(), box.Run(t.Context(), runtime.Process{
		Args:     []string{"sh", "-c", "mvn --version && cat /etc/maven/settings.xml"},
		Writable: []runtime.Folder{runtime.Workspace, runtime.Home}, Stdout: &said, Stderr: &said,
	}))
	if err != nil || !strings.Contains(said.String(), "Java version") || !strings.HasSuffix(said.String(), "<settings/>") {
		t.Errorf("%v: %s", err, &said)
	}
}
