package report_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wbbot/config"
	"wbbot/internal/bot/budget"
	"wbbot/internal/cli/report"
)

const (
	yml    = ".github/wbbot.yml"
	yaml   = ".github/wbbot.yaml"
	weekly = "schedules:\n- {name: weekly, cron: '0 9 * * MON', timezone: Europe/Paris, run: acme/fix}\n"
)

// The clocks in Paris change between the second and third firing after this.
var from = time.Date(2026, time.March, 14, 0, 0, 0, 0, time.UTC)

func enterRepo(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestValidConfig(t *testing.T) {
	for _, c := range []struct {
		name, path string
		files      map[string]string
		text, json string
	}{
		{"found under either name", "", map[string]string{yaml: ""}, yaml + " is valid.\n", `{"schedules":[]}`},
		{"a named file wins", "other.yml", map[string]string{yml: "bad", "other.yml": ""}, "other.yml is valid.\n", `{"schedules":[]}`},
		{
			"firings in the schedule's zone", "", map[string]string{yml: weekly},
			yml + ` is valid.

weekly
  Mon 2026-03-16 09:00 CET
  Mon 2026-03-23 09:00 CET
  Mon 2026-03-30 09:00 CEST
  Mon 2026-04-06 09:00 CEST
  Mon 2026-04-13 09:00 CEST
`,
			`{"schedules":[{"name":"weekly","next":["2026-03-16T09:00:00+01:00","2026-03-23T09:00:00+01:00",` +
				`"2026-03-30T09:00:00+02:00","2026-04-06T09:00:00+02:00","2026-04-13T09:00:00+02:00"]}]}`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			enterRepo(t, c.files)
			checked, err := report.CheckConfig(report.ConfigOptions{File: c.path, From: from})
			if err != nil {
				t.Fatal(err)
			}
			var text, json strings.Builder
			if err := checked.WriteText(&text); err != nil || text.String() != c.text {
				t.Errorf("got %v:\n%s\nwant:\n%s", err, &text, c.text)
			}
			if err := checked.WriteJSON(&json); err != nil || json.String() != c.json+"\n" {
				t.Errorf("got %v:\n%s\nwant:\n%s", err, &json, c.json)
			}
		})
	}
}

func TestConfigErrors(t *testing.T) {
	for _, c := range []struct {
		name, path string
		files      map[string]string
		want       string
	}{
		{"no config", "", nil, "there is no " + yml + " here"},
		{"two configs", "", map[string]string{yml: "", yaml: ""}, "both " + yml + " and " + yaml + " exist"},
		{"the named file is missing", "gone.yml", map[string]string{yml: ""}, "open gone.yml"},
		{"invalid", "", map[string]string{yml: "\nshedules: []"}, yml + " is not valid:\nline 2: unknown key"},
		{"too large", "", map[string]string{yml: strings.Repeat("#", config.MaxRepoBytes+1)}, config.ErrTooLarge.Error()},
	} {
		t.Run(c.name, func(t *testing.T) {
			enterRepo(t, c.files)
			if _, err := report.CheckConfig(report.ConfigOptions{File: c.path, From: from}); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestWriteCost(t *testing.T) {
	for _, c := range []struct {
		name   string
		by     budget.Grouping
		totals []budget.Total
		want   string
	}{
		{"nothing spent", budget.ByRepo, nil, `
REPO   RUNS  TOKENS  COST
total  0     0       $0.00
`},
		{"by cost, then by name", budget.ByUser, []budget.Total{
			{Name: "", Runs: 1, Usage: budget.Usage{Tokens: 10, Spent: 1500}},
			{Name: "cy", Runs: 1, Usage: budget.Usage{Spent: 1e6}},
			{Name: "bo", Runs: 1, Usage: budget.Usage{Spent: 1e6}},
			{Name: "di", Runs: 2, Usage: budget.Usage{Tokens: 1_234_000, Spent: 12.5e6}},
		}, `
USER    RUNS  TOKENS     COST
di      2     1,234,000  $12.50
bo      1     0          $1.00
cy      1     0          $1.00
(none)  1     10         $0.0015
total   5     1,234,010  $14.50
`},
		{"names that differ in case are one row", budget.ByRepo, []budget.Total{
			{Name: "Acme/App", Runs: 1, Usage: budget.Usage{Tokens: 1, Spent: 2e6}},
			{Name: "acme/web", Runs: 1, Usage: budget.Usage{Tokens: 4, Spent: 3e6}},
			{Name: "acme/app", Runs: 2, Usage: budget.Usage{Tokens: 2, Spent: 2e6}},
		}, `
REPO      RUNS  TOKENS  COST
acme/app  3     3       $4.00
acme/web  1     4       $3.00
total     4     7       $7.00
`},
		{"a sum is estimated if a part is", budget.ByRepo, []budget.Total{
			{Name: "acme/app", Runs: 1, Usage: budget.Usage{Spent: 2e6, Estimated: true}},
			{Name: "acme/app", Runs: 1, Usage: budget.Usage{Spent: 2e6}},
			{Name: "acme/web", Runs: 1, Usage: budget.Usage{Spent: 3e6}},
		}, `
REPO      RUNS  TOKENS  COST
acme/app  2     0       $4.00 (estimated)
acme/web  1     0       $3.00
total     3     0       $7.00 (estimated)
`},
	} {
		t.Run(c.name, func(t *testing.T) {
			var out strings.Builder
			if err := report.WriteCost(&out, c.by, c.totals); err != nil || "\n"+out.String() != c.want {
				t.Errorf("got %v:\n%s\nwant:%s", err, &out, c.want)
			}
		})
	}
}

func TestCheckSaysWhatAnEnvironmentNeeds(t *testing.T) {
	enterRepo(t, map[string]string{yml: "environment: {image: {build: Dockerfile, context: app}, secrets: TOKEN, setup: make}", "app/Dockerfile": ""})
	checked, err := report.CheckConfig(report.ConfigOptions{File: "", From: from})
	var text strings.Builder
	if err != nil || checked.WriteText(&text) != nil {
		t.Fatal(err)
	}
	for part, want := range map[string]bool{"podman or Docker": true, "WBBOT_REPO_SECRETS: TOKEN": true, `"Dockerfile", which is not in`: true, `"app"`: false} {
		if strings.Contains(text.String(), part) != want {
			t.Errorf("want %t for %q in:\n%s", want, part, &text)
		}
	}
}

func TestOrganizationsConfig(t *testing.T) {
	const org, shared = ".github/wbbot-org.yml", "limits: {run_usd: 2, day_usd: 9}\nschedules: [{name: deps, cron: '@daily', run: fix, repos: [api, 'web-*']}]\n"
	for _, c := range []struct {
		name         string
		options      report.ConfigOptions
		files        map[string]string
		holds, lacks string
	}{
		{"in its own repository", report.ConfigOptions{}, map[string]string{org: shared, yml: ""}, org + " is valid.\n" + yml + " is valid.\n\ndeps\n", "limits"},
		{"named", report.ConfigOptions{File: org, Show: true}, map[string]string{org: shared}, "repos: [api, web-*]", "wbbot.yml"},
		{"merged", report.ConfigOptions{Org: "o.yml"}, map[string]string{"o.yml": shared, yml: "limits: {run_usd: 1}"}, "# " + yml + ":1\nlimits.day_usd: 9 ", "deps"},
		{"by the folder's name", report.ConfigOptions{File: "api/" + yml, Org: "o.yml"}, map[string]string{"o.yml": shared, "api/" + yml: ""}, "\ndeps\n", "repos"},
		{"for a repository with no file", report.ConfigOptions{Org: "o.yml", Repo: "acme/web-shop"}, map[string]string{"o.yml": shared}, "\ndeps\n", "repos"},
		{"a mistake that the repository overrides", report.ConfigOptions{Org: "o.yml"}, map[string]string{"o.yml": "who: me", yml: "who: admin"}, "o.yml is not valid:\nline 1: who", "is valid"},
		{"from a clone, for a folder with no file", report.ConfigOptions{File: "shop", Org: "clone"}, map[string]string{"clone/" + org: shared, "shop/a": ""}, "schedules: none", "deps"},
		{"at the top of its clone", report.ConfigOptions{File: ".github/wbbot-org.yml"}, map[string]string{org: shared, ".github/.git/HEAD": ""}, "Warning: wbbot reads an organization's file only as", "limits"},
		{"half an alias", report.ConfigOptions{}, map[string]string{yml: "aliases: {lint: {task: x}}"}, "name that with --org", "is valid"},
		{"a name without the file", report.ConfigOptions{Repo: "api"}, map[string]string{yml: ""}, "it needs --org", "is valid"},
	} {
		t.Run(c.name, func(t *testing.T) {
			enterRepo(t, c.files)
			var text strings.Builder
			checked, err := report.CheckConfig(c.options)
			if err == nil {
				err = checked.WriteText(&text)
			}
			if err != nil {
				text.WriteString(err.Error())
			}
			if !strings.Contains(text.String(), c.holds) || strings.Contains(text.String(), c.lacks) {
				t.Errorf("want %q and no %q in:\n%s", c.holds, c.lacks, &text)
			}
		})
	}
}
