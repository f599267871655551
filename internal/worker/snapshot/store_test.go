package snapshot_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"wbbot/internal/testenv"
	"wbbot/internal/worker/cache"
	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/checkout/checkouttest"
	"wbbot/internal/worker/redact"
	"wbbot/internal/worker/runtime/host"
	"wbbot/internal/worker/snapshot"
)

func TestOnlyAWholeAndFreshSnapshotIsUsedAgain(t *testing.T) {
	dir := t.TempDir()
	store, err := snapshot.Open(dir, host.Runtime{}, snapshot.Size{}, testenv.Logger(t))
	bound, unopened := cache.Open(t.TempDir(), 1e9)
	if err := errors.Join(err, unopened); err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	origin := checkouttest.NewOrigin(t, "save")
	isBuilt := func(age time.Duration) (built bool) {
		_, err := store.Get(t.Context(), "key", func(made *snapshot.Snapshot) error {
			err := made.Take(t.Context(), origin.Checkout(checkout.Wanted{}).Box, nil, redact.Secrets{})
			made.Made, built = made.Made.Add(-age), true
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		return built
	}
	records := func() []string {
		found, _ := filepath.Glob(dir + "/key-*/snapshot.json") // the pattern is valid
		return found
	}

	if !isBuilt(snapshot.Lifetime+time.Minute) || !isBuilt(snapshot.Lifetime-time.Hour) || isBuilt(0) {
		t.Error("want an expired snapshot built again, and a fresh one not")
	}
	if err := bound.Trim(t.Context(), store); err != nil || len(records()) != 1 {
		t.Fatalf("want only the fresh one kept, got %v and %v", records(), err)
	}
	if err := os.Truncate(records()[0], 5); err != nil || !isBuilt(0) {
		t.Errorf("want a damaged snapshot built again: %v", err)
	}
}
