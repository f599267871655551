package rules_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wbbot/internal/worker/checkout/checkouttest"
	"wbbot/internal/worker/rules"
	"wbbot/internal/worker/runtime"
	"wbbot/internal/worker/runtime/host"
)

var (
	quotedFile = regexp.MustCompile(`(?s)<rules file="(.*?)">\n(.*?)\n</rules>`)
	namedFile  = regexp.MustCompile(`(?m)^- (.*)$`)
)

// gathered is what an agent would get.
type gathered struct{ Quoted, Named, Skills, LeftOut []string }

func gather(t *testing.T, script string) (got gathered) {
	found, err := rules.Gather(t.Context(), checkouttest.Commits(t, script)[0], runtime.NewBox(host.Runtime{}, t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range quotedFile.FindAllStringSubmatch(found.Prompt, -1) {
		got.Quoted = append(got.Quoted, match[1]+": "+match[2])
	}
	for _, match := range namedFile.FindAllStringSubmatch(found.Prompt, -1) {
		got.Named = append(got.Named, match[1])
	}
	for _, folder := range found.Skills {
		files, _ := filepath.Glob(folder + "/*")
		for _, file := range files {
			got.Skills = append(got.Skills, filepath.Base(folder)+strings.TrimPrefix(file, folder))
		}
	}
	got.LeftOut = found.LeftOut
	return got
}

func TestGather(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		want   gathered
	}{
		"no rules":            {"echo hello >README.md", gathered{}},
		"a byte order mark":   {`printf '\357\273\277Use tabs.\r\n' >AGENTS.md`, gathered{Quoted: []string{"AGENTS.md: Use tabs."}}},
		"a link to the other": {"echo Use tabs. >AGENTS.md; ln -s AGENTS.md CLAUDE.md", gathered{Quoted: []string{"AGENTS.md: Use tabs."}}},
		"a link that leaves the repository": {
			"ln -s ../elsewhere AGENTS.md", gathered{LeftOut: []string{"AGENTS.md: it links to no file of the repository"}},
		},
		"imports in a circle": {
			"mkdir docs; echo 'See @docs/a.md, @acme/team.' >CLAUDE.md; echo 'Back to @../CLAUDE.md' >docs/a.md",
			gathered{Quoted: []string{"CLAUDE.md: See @docs/a.md, @acme/team.", "docs/a.md: Back to @../CLAUDE.md"}},
		},
		"Claude Code's folder": {
			"mkdir -p .claude/rules; echo One. >.claude/CLAUDE.md; echo Two. >.claude/rules/go.md; echo {} >.claude/settings.json",
			gathered{Quoted: []string{".claude/CLAUDE.md: One.", ".claude/rules/go.md: Two."}},
		},
		"a folder's rules": {"mkdir web; echo Use npm. >web/AGENTS.md", gathered{Named: []string{"web/AGENTS.md"}}},
		"too long to quote": {
			"seq 40000 >AGENTS.md; echo Short. >CLAUDE.md", gathered{Quoted: []string{"CLAUDE.md: Short."}, Named: []string{"AGENTS.md"}},
		},
		"a linked skill": {
			"mkdir -p tools/dig .claude/skills; touch tools/dig/SKILL.md tools/dig/run.sh; ln -s ../../tools/dig .claude/skills/dig",
			gathered{Skills: []string{"dig/SKILL.md", "dig/run.sh"}},
		},
		"links in linked folders": {
			"mkdir -p ai/skills docs tools/dig; touch tools/dig/SKILL.md; echo One. >docs/go.md; ln -s ai .claude; ln -s ../docs ai/rules; ln -s ../../tools/dig ai/skills/dig",
			gathered{Quoted: []string{".claude/rules/go.md: One."}, Skills: []string{"dig/SKILL.md"}},
		},
		"a link to too much": {
			"mkdir -p .claude/skills all; (cd all; touch $(seq 1001)); ln -s ../../all .claude/skills/all",
			gathered{LeftOut: []string{".claude/skills/all: the rules and skills pass 1000 files or 20 MiB"}},
		},
		"skills": {
			"mkdir -p .agents/skills/dig .claude/skills/notes; touch .agents/skills/dig/SKILL.md .agents/skills/dig/run.sh .claude/skills/notes/todo.md",
			gathered{Skills: []string{"dig/SKILL.md", "dig/run.sh"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, gather(t, c.script)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestPullRequestTemplate(t *testing.T) {
	const several = "mkdir -p docs/PULL_REQUEST_TEMPLATE; touch docs/PULL_REQUEST_TEMPLATE/bug.md docs/PULL_REQUEST_TEMPLATE/feature.md"
	scripts, wanted := []string{
		"mkdir src; touch src/pull_request_template.md pull_request_template.go", several,
		"echo In docs. >docs/pull_request_template.txt", "echo At the top. >Pull_Request_Template",
		"mkdir .github; echo Hidden. >.github/pull_request_template.md", "seq 9000 >.github/pull_request_template.md",
	}, []string{
		"", "- docs/PULL_REQUEST_TEMPLATE/bug.md\n- docs/PULL_REQUEST_TEMPLATE/feature.md\n",
		"In docs.\n</template>\n", "At the top.\n</template>\n", "Hidden.\n</template>\n", "- .github/pull_request_template.md\n",
	}
	for i, commit := range checkouttest.Commits(t, scripts...) {
		found, err := rules.Gather(t.Context(), commit, runtime.NewBox(host.Runtime{}, t.TempDir()))
		if got := found.PullRequestTemplate; err != nil || !strings.HasSuffix(got, wanted[i]) || (got == "") != (wanted[i] == "") {
			t.Errorf("after %s: got %q, %v", scripts[i], got, err)
		}
	}
}
