package report_test

import (
	"fmt"
	"strings"
	"testing"

	"wbbot/internal/cli/report"
)

const lint = "spec: 1\nname: lint\nversion: 1.0.0\nrunner: script\ninstructions: run.sh\nruntimes: {local: {}}\n"

// printed is what wbbot check says of a path.
func printed(path string) string {
	checked, err := report.CheckConfig(report.ConfigOptions{File: path, From: from})
	var text strings.Builder
	if err == nil {
		err = checked.WriteText(&text)
	}
	if err != nil {
		return fmt.Sprint("error: ", err)
	}
	return text.String()
}

func TestFolders(t *testing.T) {
	enterRepo(t, map[string]string{
		"good/.workbenches/lint/workbench.yml": lint, "good/.workbenches/lint/run.sh": "", "good/.workbenches/README.md": "",
		"both/.workbenches/lint/workbench.yml": lint, "both/.workbenches/lint/run.sh": "", "both/" + yml: "",
		"bad/.workbenches/My_Lint/workbench.yml": lint, "bad/.workbenches/b/workbench.yaml": lint, "bad/" + yml: "who: all",
		"cloud/workbench.yml": strings.Replace(lint, "local: {}", "e2b: {image: a}", 1), "cloud/run.sh": "", "empty/a": "",
	})
	const valid = "good/.workbenches/lint/workbench.yml is valid.\n"
	for path, want := range map[string]string{
		"good": valid, "good/.workbenches/lint/": valid, "good/.workbenches/lint/workbench.yml": valid,
		"both":  "both/.github/wbbot.yml is valid.\nboth/.workbenches/lint/workbench.yml is valid.\n",
		"cloud": "cloud/workbench.yml is valid.\nWarning: only the hosted platform can run cloud.",
		"empty": "error: there is no empty/.github/wbbot.yml here, and no workbench.yml",
		"bad": `error: bad/.github/wbbot.yml is not valid:
line 1: who must be one of write, maintain, admin
bad/.workbenches/My_Lint: the folder's name must be lower-case letters, digits and dashes, to be run as ./NAME
bad/.workbenches/My_Lint/workbench.yml, line 5: instructions must name a file in the package
not the folder of a Workbench: stat bad/.workbenches/b/workbench.yml`,
	} {
		if got := printed(path); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got\n%s\nwant\n%s", path, got, want)
		}
	}
}

func TestRunsThatMayNameNothing(t *testing.T) {
	const pushed = "is no alias, bundled Workbench or ./NAME, so it must have been pushed to the server"
	for run, want := range map[string]string{
		"review": "", "mine": "", "code-review": "", "acme/fix@1.0.0": "", "./lint": "",
		"acme/deploy": pushed + ".",
		"reviw":       pushed + `; the nearest is "review".`,
		"lint":        pushed + `; the nearest is "./lint".`,
		"./lnit":      `is not in .workbenches here, so it must be in that of OWNER/.github; the nearest is "./lint".`,
		"./x":         "workbenches does not allow: add ./* to that list.",
	} {
		enterRepo(t, map[string]string{
			".workbenches/lint/workbench.yml": lint, ".workbenches/lint/run.sh": "",
			yml: "workbenches: [./l*, acme/*]\naliases: {mine: {workbench: acme/pushed}}\ntriggers: [{events: [pull_request.opened], run: " + run + "}]",
		})
		if want != "" {
			want = fmt.Sprintf("Warning: triggers[0].run names %q, which %s\n", run, want)
		}
		if got := printed(yml); got != yml+" is valid.\n"+want {
			t.Errorf("%s: got %s", run, got)
		}
	}
}
