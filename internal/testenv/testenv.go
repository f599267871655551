// Package testenv holds what tests of every package share: the rule for parts
// that a machine may lack, and waiting on a condition.
package testenv

import (
	"log/slog"
	"os"
	"testing"
	"time"
)

// Missing skips a test that needs something this machine lacks. Under
// WBBOT_TEST_STRICT, which .ci/run sets, it fails the test instead.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("WBBOT_TEST_STRICT") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Patience is how long a test waits for anything; long, since a loaded machine is no failure.
const Patience = 90 * time.Second

// Eventually waits until holds reports true, and fails the test if it never does.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	poll := time.NewTicker(10 * time.Millisecond)
	defer poll.Stop()
	deadline := time.After(Patience)
	for !holds() {
		select {
		case <-poll.C:
		case <-deadline:
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Logger writes to the test's output.
func Logger(t testing.TB) *slog.Logger {
	return slog.New(slog.NewTextHandler(t.Output(), nil))
}
