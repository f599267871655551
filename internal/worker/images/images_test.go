package images_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"wbbot/internal/worker/cache"
	"wbbot/internal/worker/images"
	"wbbot/internal/worker/runtime/container"
	"wbbot/internal/worker/runtime/container/containertest"
	"wbbot/internal/worker/runtime/runtimetest"
)

func TestMain(m *testing.M) { runtimetest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTagIsPinnedForADayAndHeldWhileInUse(t *testing.T) {
	containertest.Need(t)
	registry, now := containertest.NewRegistry(t), time.Now()
	engine := containertest.Open(t, container.Config{Executable: must(os.Executable()), Environ: registry.Env}, t.TempDir())
	store := &images.Store{Engine: engine, Hosts: []string{registry.Host}, Now: func() time.Time { return now }}
	bound := must(cache.Open(t.TempDir(), 1))
	pull := func(digest string) {
		t.Helper()
		var recorded string
		must(store.Pull(t.Context(), containertest.Domain+"/base:1", images.Run{
			Hold: func(item string) error { return bound.Hold("run", item) }, Record: func(heading, _ string) { recorded = heading },
		}))
		if !strings.Contains(recorded, "base:1@"+digest) {
			t.Errorf("want %s, got %q", digest, recorded)
		}
	}
	first := registry.Push("base:1", nil)
	pull(first)
	second := registry.Push("base:1", containertest.Files{"new": ""})
	pull(first)
	now = now.Add(25 * time.Hour)
	pull(second)
	now, store.Hosts = now.Add(25*time.Hour), nil // the registry is out of reach
	pull(second + ", as its tag could not be pulled again")

	for _, want := range []int{1, 0} {
		if err := bound.Trim(t.Context(), store); err != nil || len(must(store.Items(t.Context()))) != want {
			t.Errorf("want %d images after trimming: %v", want, err)
		}
		if err := bound.Release("run"); err != nil {
			t.Fatal(err)
		}
	}
}
