package watch_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"wbbot/internal/mcp/watch"
	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/hostedtest"
)

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "50"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

// However runs, their output and their ends fall between calls, and whichever results get lost, a caller learns each thing once.
func TestCursorsLoseAndRepeatNothing(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		platform := hostedtest.New(t)
		platform.Register("acme/fix")
		client := must(workbenches.NewClient(platform.URL, platform.Key))
		must(client.CreateProject(t.Context(), "api"))
		scope := watch.Scope{ProjectSlug: "api"}
		since := must(watch.Many(t.Context(), client, scope, "", 0)).Since
		start := func() *hostedtest.Run {
			key := fmt.Sprint(len(platform.Runs()))
			must(client.CreateRun(t.Context(), workbenches.RunRequest{Workbench: workbenches.Selector{Name: "acme/fix"}, Task: "x", Project: "api", IdempotencyKey: key}))
			return platform.NextRun()
		}

		talker, after := start(), int64(0)
		var said, heard []string
		ended, told := map[string]int{}, map[string]int{}
		call := func(arrives bool) {
			log, report := must(watch.One(t.Context(), client, talker.ID, after, 0)), must(watch.Many(t.Context(), client, scope, since, 0))
			if !arrives {
				return
			}
			heard, after, since = append(heard, strings.Fields(log.Digest().Text)...), log.State.Cursor, report.Since
			for _, log := range report.Attention {
				told[log.Run.ID]++
			}
		}
		for i, step := range rapid.SliceOfN(rapid.SampledFrom([]string{"start", "say", "end", "call", "lose"}), 0, 12).Draw(r, "steps") {
			switch step {
			case "start":
				start()
			case "say":
				if !talker.Ended() {
					said = append(said, fmt.Sprint("word", i))
					talker.Say(said[len(said)-1])
				}
			case "end":
				run := platform.Runs()[rapid.IntRange(0, len(platform.Runs())-1).Draw(r, "run")]
				run.Complete(nil)
				ended[run.ID] = 1
			default:
				call(step == "call")
			}
		}
		if call(true); !slices.Equal(said, heard) || !maps.Equal(ended, told) {
			r.Fatalf("said %q, heard %q; ended %v, told %v", said, heard, ended, told)
		}
	})
}
