package cache_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"wbbot/internal/worker/cache"
)

type store []cache.Item

func (s store) Items(context.Context) ([]cache.Item, error) { return s, nil }

func TestTrimRemovesTheOldestThatNobodyHoldsAndNoMore(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		limit := rapid.Int64Range(0, 30).Draw(r, "limit")
		bound, err := cache.Open(t.TempDir(), limit)
		if err != nil {
			r.Fatal(err)
		}
		var items store
		var total int64
		held, removed := map[string]bool{}, map[string]bool{}
		for age := range rapid.IntRange(0, 8).Draw(r, "items") {
			name := fmt.Sprint("item ", age)
			items = append(items, cache.Item{
				Name: name, Bytes: rapid.Int64Range(1, 10).Draw(r, "bytes"), Used: time.Unix(int64(-age), 0), Expired: rapid.Bool().Draw(r, "expired"),
				Remove: func(context.Context) error { removed[name] = true; return nil },
			})
			holder := rapid.SampledFrom([]string{"", "active", "ended"}).Draw(r, "holder")
			if held[name] = holder == "active"; holder != "" && bound.Hold(holder, name) != nil {
				r.Fatal("cannot hold ", name)
			}
			if held[name] || !items[age].Expired {
				total += items[age].Bytes
			}
		}
		if bound.Release("ended") != nil || bound.Trim(t.Context(), slices.Clone(items)) != nil {
			r.Fatal("cannot trim")
		}
		for _, item := range slices.Backward(items) {
			if want := !held[item.Name] && (item.Expired || total > limit); removed[item.Name] != want {
				r.Fatalf("%s: removed is %v", item.Name, !want)
			} else if want && !item.Expired {
				total -= item.Bytes
			}
		}
	})
}
