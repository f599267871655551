package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"wbbot/internal/engine/ledger"
	"wbbot/internal/engine/models"
	"wbbot/internal/engine/plan"
	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/manifest"
	"wbbot/internal/workerapi"
)

func TestPlan(t *testing.T) {
	const (
		script = "runner: script\n"
		agent  = "runner: opencode\nmodel: {id: anthropic/claude-sonnet-4-5}\n"
	)
	planner := plan.Planner{
		Connections: models.Connections{workerapi.OpenRouter: {APIKey: "key"}}, Model: "lab/chosen", Secrets: map[string]string{"SET": "value"},
	}
	withGPU := func(m *workerapi.Machine, _ *ledger.Order) { m.GPUs = []workbenches.GPU{{Name: "a GPU"}} }
	withOwnKey := func(m *workerapi.Machine, _ *ledger.Order) {
		m.Connections = []workerapi.Connection{{Provider: workerapi.Anthropic}}
	}
	for name, c := range map[string]struct {
		manifest string
		change   func(*workerapi.Machine, *ledger.Order)
		personal bool
		model    string
		lacks    []string
	}{
		"a script needs no model":         {manifest: script + "tools: [sh]\nenv: {SET: {}, OTHER: {required: false}}"},
		"an agent's own model":            {manifest: agent, model: "anthropic/claude-sonnet-4.5"},
		"the operator's model":            {manifest: agent, change: func(_ *workerapi.Machine, o *ledger.Order) { o.Version.Bundled = true }, model: "lab/chosen"},
		"a broken runtime":                {manifest: script, change: func(m *workerapi.Machine, _ *ledger.Order) { m.Fault = "no bubblewrap" }, lacks: []string{"no bubblewrap"}},
		"an unknown runner":               {manifest: "runner: claude-code\nmodel: {id: a/b}", lacks: []string{"no claude-code runner, only: opencode, script"}},
		"git for a repository":            {manifest: script, change: func(_ *workerapi.Machine, o *ledger.Order) { o.Workspace.Repository = "a/b" }, lacks: []string{"program git"}},
		"a program for skills":            {manifest: agent + "skills: [skill]", lacks: []string{"program rg"}},
		"another system":                  {manifest: script + "requirements: {os: [macos]}", lacks: []string{"needs macos, and the worker runs linux"}},
		"more memory than a run's":        {manifest: script + "requirements: {memory_gb: 6}", lacks: []string{"a run here has 4"}},
		"a larger disk":                   {manifest: script + "requirements: {disk_gb: 6}", change: func(m *workerapi.Machine, _ *ledger.Order) { m.DiskGB = new(5.0) }, lacks: []string{"the worker has 5"}},
		"no GPU":                          {manifest: script + "requirements: {gpu: true}", lacks: []string{"the worker has none"}},
		"a stranger's folder, unconfined": {manifest: script, change: func(_ *workerapi.Machine, o *ledger.Order) { o.NeedsSandbox = true }, lacks: []string{"has no sandbox"}},
		"one's own folder and machine":    {manifest: script, change: func(_ *workerapi.Machine, o *ledger.Order) { o.NeedsSandbox = true }, personal: true},
		"a GPU":                           {manifest: script + "requirements: {gpu: true}", change: withGPU},
		"a GPU behind a sandbox": {
			manifest: script + "requirements: {gpu: true}", lacks: []string{"WBBOT_RUNTIME=host"},
			change: func(m *workerapi.Machine, o *ledger.Order) { withGPU(m, o); m.Sandboxed = true },
		},
		"the server's secret on a personal worker": {manifest: script + "env: {SET: {}}", personal: true, lacks: []string{"WBBOT_SECRET_SET on the worker"}},
		"a personal worker's model key":            {manifest: agent, change: withOwnKey, personal: true, model: "claude-sonnet-4-5"},
		"a personal worker without one":            {manifest: agent, personal: true, model: "anthropic/claude-sonnet-4.5"},
		"a shared worker's model key":              {manifest: agent, change: withOwnKey, model: "anthropic/claude-sonnet-4.5"},
		"every lack at once": {
			manifest: agent + "tools: [make]\nenv: {UNSET: {}}\nrequirements: {cpu: 4}",
			change: func(m *workerapi.Machine, _ *ledger.Order) {
				m.Runners["opencode"] = workerapi.Runner{Fault: "install opencode", Providers: []workerapi.Provider{workerapi.Anthropic}}
			},
			lacks: []string{"set ANTHROPIC_API_KEY", "install opencode", "WBBOT_SECRET_UNSET", "program make", "needs 4 CPUs"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			wanted, err := manifest.Load(manifest.Package{Format: 1, Files: []manifest.Entry{
				{Path: manifest.File, Content: []byte("spec: 1\nname: test\nversion: 1.0.0\ninstructions: run\nruntimes: {local: {}}\n" + c.manifest)},
				{Path: "run", Content: []byte("true")}, {Path: "skill/SKILL.md", Content: []byte("---\nname: skill\ndescription: A skill.\n---\n")},
			}})
			if err != nil {
				t.Fatal(err)
			}
			order, machine := ledger.Order{}, workerapi.Machine{
				OS: "linux", CPUs: 2, MemoryGB: 8, RunMemoryGB: 4, Programs: []string{"sh"},
				Runners: map[string]workerapi.Runner{"script": {}, "opencode": {Providers: workerapi.Providers, SkillPrograms: []string{"rg"}}},
			}
			if c.change != nil {
				c.change(&machine, &order)
			}
			planned, err := planner.Plan(machine, c.personal, wanted, order)
			if len(c.lacks) == 0 && (err != nil || planned.Model.Name != c.model) {
				t.Errorf("got the model %q and %v", planned.Model.Name, err)
			}
			for _, lack := range c.lacks {
				if !strings.Contains(fmt.Sprint(err), lack) {
					t.Errorf("want %q in: %v", lack, err)
				}
			}
		})
	}
}
