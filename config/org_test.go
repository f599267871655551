package config_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"

	"wbbot/config"
)

func files(own, org string) config.Files {
	return config.Files{Repo: "acme/api", Own: config.File{Name: "own", Content: []byte(own)}, Org: config.File{Name: "org", Content: []byte(org)}}
}

// written lists the values that do not have their default.
func written(t *testing.T, f config.Files) (lines []string) {
	t.Helper()
	merged, problem := f.Parse()
	if problem != nil {
		t.Fatal(problem)
	}
	for _, s := range merged.Settings() {
		if s.File != "" {
			lines = append(lines, s.Key+": "+s.Value+" # "+s.Source())
		}
	}
	return lines
}

func TestMerging(t *testing.T) {
	const daily = "cron: '@daily', run: fix"
	for name, c := range map[string]struct{ own, org, want string }{
		"no file of its own": {"", "who: admin", "who: admin # org:1"},
		"a value":            {"\nwho: write", "who: admin", "who: write # own:2"},
		"a key left empty":   {"who:\ntriggers:", "\nwho: admin", "who: admin # org:2"},
		"a map":              {"limits: {run_usd: 1}", "limits:\n  run_usd: 2\n  day_usd: 3", "limits.run_usd: 1 # own:1|limits.day_usd: 3 # org:3"},
		"a map in a map":     {"environment: {vars: {A: 1, C: }}", "environment: {vars: {A: 2, B: 3, C: 4}}", `environment.vars.A: 1 # own:1|environment.vars.B: 3 # org:1|environment.vars.C: "" # own:1`},
		"a value over a map": {"environment: {image: example.com/dev}", "environment: {image: {build: Dockerfile}}", "environment.image: example.com/dev # own:1"},
		"a map over a value": {"environment: {image: {build: F}}", "environment: {image: example.com/dev}", "environment.image.build: F # own:1"},
		"an alias":           {"aliases: {LINT: {task: b}}", "aliases: {Lint: {workbench: x, task: a}}", "aliases.lint.workbench: x # org:1|aliases.lint.task: b # own:1"},
		"a list":             {"verify: [c]", "verify: [a, b]", "verify: [c] # own:1"},
		"an empty list":      {"verify: []", "verify: [a, b]", "verify: none # own:1"},
		"a list of one map": {
			"triggers: {events: issues.opened, run: b}", "triggers: {events: issues.labeled, label: x, run: a}",
			"triggers[0]: {events: [issues.opened], run: b} # own:1",
		},
		"rules": {
			"permissions: {allow: {action: a, resource: r}, deny: {action: b, resource: r}}",
			"permissions:\n  allow: [{action: c, resource: r}]\n  deny:\n  - {action: d, resource: r}",
			"permissions.allow[0]: {action: a, resource: r} # own:1|permissions.deny[0]: {action: b, resource: r} # own:1|permissions.deny[1]: {action: d, resource: r} # org:4",
		},
		"deny cannot be emptied": {"permissions: {deny: []}", "permissions: {deny: [{action: d, resource: r}]}", "permissions.deny[0]: {action: d, resource: r} # org:1"},
		"opting out":             {"inherit: no", "who: admin\npermissions: {deny: [{action: d, resource: r}]}", "inherit: false # own:1"},
		"anchors of one name":    {"limits: {run_usd: &a 1, day_usd: *a}", "own_pulls: {ci_rounds: &a 2}", "limits.run_usd: 1 # own:1|limits.day_usd: 1 # own:1|own_pulls.ci_rounds: 2 # org:1"},
		"only its own schedules": {
			"", "schedules:\n- {name: a, repos: [web, other/api], " + daily + "}\n- {name: b, repos: [secret, 'ACME/a*'], " + daily + "}",
			`schedules[0]: {name: b, cron: "@daily", run: fix} # org:1`,
		},
		"schedules are a list": {
			"schedules: [{name: b, " + daily + "}]", "schedules: [{name: a, repos: '*', " + daily + "}]",
			`schedules[0]: {name: b, cron: "@daily", run: fix} # own:1`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(strings.Split(c.want, "|"), written(t, files(c.own, c.org))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAMistakeNamesItsFile(t *testing.T) {
	const schedule = "schedules:\n- {name: a, cron: '@daily', run: fix"
	for _, c := range []struct{ own, org, want string }{
		{"whom: x", "who: admin", "own is not valid:\nline 1: unknown key"},
		{"who: admin", "\nlimits: {usd: 1}", "org is not valid:\nline 2: unknown key"},
		{"who: admin", "who: [", "org is not valid:\nline 1"},
		{"", "inherit: false", "org is not valid:\nline 1: inherit is for a repository's own file"},
		{"", schedule + "}", "org is not valid:\nline 2: schedules[0] needs repos"},
		{"", schedule + ", repos: []}", "needs repos"},
		{"", schedule + ", repos: 'api, web'}", "repos must be one repository's name"},
		{"", schedule + ", repos: ['*', '!old']}", "repos[1] must be one repository's name"},
		{"", schedule + ", repos: [!old x]}", "needs quotes"},
		{schedule + ", repos: '*'}", "", "own is not valid:\nline 2: schedules[0].repos is only for the organization's config"},
		{"environment: {vars: {A: 1}}", "environment: {setup: x, secrets: A}", "org is not valid:\nline 1: environment.secrets has A, which is also under vars"},
		{"", strings.Repeat("#", config.MaxRepoBytes+1), "org is not valid:\nthe file is larger"},
	} {
		if _, problem := files(c.own, c.org).Parse(); problem == nil || !strings.Contains(problem.Error(), c.want) {
			t.Errorf("%q over %.80q: got %v, want %q", c.own, c.org, problem, c.want)
		}
	}
}

// However the example's keys are dealt between the two files, the result is the example, and no key goes unlisted.
func TestDealingTheExampleBetweenTheFiles(t *testing.T) {
	var example yaml.MapSlice
	if err := yaml.UnmarshalWithOptions([]byte(read(t, "example.yml")), &example, yaml.UseOrderedMap()); err != nil {
		t.Fatal(err)
	}
	want := parse(t, read(t, "example.yml"))
	for seed := range uint64(50) {
		d := dealer{Rand: rand.New(rand.NewPCG(seed, 0)), fileOf: map[string]string{}}
		own, org := d.deal("", example)
		ownText, _ := yaml.Marshal(own)
		orgText, _ := yaml.Marshal(org)
		merged, problem := files(string(ownText), string(orgText)).Parse()
		if problem != nil {
			t.Fatalf("seed %d: %v", seed, problem)
		}
		if diff := cmp.Diff(want, merged.Repo); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
		for _, s := range merged.Settings() {
			if key, _, _ := strings.Cut(s.Key, "["); d.fileOf[key] == s.File {
				delete(d.fileOf, key)
			}
		}
		if len(d.fileOf) > 0 {
			t.Fatalf("seed %d: not listed with their file: %v", seed, d.fileOf)
		}
	}
}

type dealer struct {
	*rand.Rand
	fileOf map[string]string
}

func (d dealer) deal(prefix string, all yaml.MapSlice) (own, org yaml.MapSlice) {
	for _, item := range all {
		key := fmt.Sprint(prefix, item.Key)
		if inner, isMap := item.Value.(yaml.MapSlice); isMap {
			innerOwn, innerOrg := d.deal(key+".", inner)
			own, org = append(own, yaml.MapItem{Key: item.Key, Value: innerOwn}), append(org, yaml.MapItem{Key: item.Key, Value: innerOrg})
		} else if key == "inherit" || key == "schedules" || d.IntN(2) == 0 {
			own, d.fileOf[key] = append(own, item), "own"
		} else {
			org, d.fileOf[key] = append(org, item), "org"
		}
	}
	return own, org
}
