package manifest_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"wbbot/internal/workbenches/manifest"
)

const valid = `spec: 1
name: review
version: 1.2.3
description: Reviews café code.
runner: opencode
model: {id: lab/model, routes: [{provider: lab}]}
instructions: ./instructions.md
skills: [skills/lint]
tools: [git]
env:
  TOKEN: {}
  EXTRA: {required: false}
mcps:
  - {name: docs, url: "https://example.com/mcp", headers: {Authorization: "Bearer ${TOKEN}"}}
runtimes:
  local: {}
  docker: {image: {build: instructions.md}}
  daytona: {class: linux}
requirements: {os: [linux], cpu: 2}
`

func packageOf(yaml string, more ...manifest.Entry) manifest.Package {
	return manifest.Package{Format: 1, Files: append([]manifest.Entry{
		{Path: manifest.File, Content: []byte(yaml)},
		{Path: "instructions.md", Content: []byte("Review.")},
		{Path: "skills/lint/SKILL.md", Content: []byte("---\r\nname: lint\r\ndescription: Lints.\r\n---\r\n")},
		{Path: "skills/other/SKILL.md", Content: []byte("---\nname: wrong\ndescription: Lints.\n---\n")},
	}, more...)}
}

func failsWith(t *testing.T, pkg manifest.Package, cause string) {
	t.Helper()
	if _, err := manifest.LoadNew(pkg); !strings.Contains(fmt.Sprint(err), cause) {
		t.Errorf("want an error with %q, got %v", cause, err)
	}
}

func TestManifestReadsTheSameHoweverItIsSaved(t *testing.T) {
	want, err := manifest.Load(packageOf(valid))
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(want.RuntimeNames(), want.Env["TOKEN"].IsRequired(), want.Env["EXTRA"].IsRequired()); got != "[local docker daytona] true false" {
		t.Error(got)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(valid)
	for name, saved := range map[string]string{
		"CRLF": strings.ReplaceAll(valid, "\n", "\r\n"), "BOM": "\uFEFF" + valid, "UTF-16": wide,
		"markers": "---\n" + valid + "...\n", "comment first": "# A reviewer\n---\n" + valid, "marker last": valid + "---\n",
		"no final newline": strings.TrimSpace(valid), "trailing spaces": strings.ReplaceAll(valid, "\n", "  \n"),
		"bare keys": strings.ReplaceAll(valid, ": {}", ":"),
	} {
		got, err := manifest.Load(packageOf(saved))
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(manifest.Manifest{})); err != nil || diff != "" {
			t.Errorf("%s: %v\n%.400s", name, err, diff)
		}
	}
}

func TestMistakesNameTheirLineAndCause(t *testing.T) {
	for _, c := range [][3]string{
		{"spec: 1", "spec: 2", "line 1: spec must be 0 or 1"},
		{"spec: 1", "spec: 0", "runtime is required in spec 0"},
		{"spec: 1\n", "", "line 1: spec is missing; it must be 0 or 1"},
		{"spec: 1", "spec: 1.5", "line 1: spec must be 0 or 1"},
		{"é", "\xe9", "line 4: the text is not UTF-8"},
		{"1.2.3", "1.2", "line 3: version must be a semantic version"},
		{"runner: opencode", "runer: opencode", `line 5: unknown key "runer"; the nearest is "runner"`},
		{"runner: opencode", "agent: opencode", `line 5: unknown key "agent"; the keys at this level are`},
		{"runner: opencode", "runner: cursor", "line 5: runner must be one of"},
		{"runner: opencode", "runner: ｐi", `script; not "\uff50i"`},
		{"runner: opencode", "runner: opencode\nrunner: pi", "line 6: at runner, mapping key \"runner\" already defined"},
		{"model: {id: lab/model, routes: [{provider: lab}]}\n", "", "model is required"},
		{"[{provider: lab}]", "[{provider: lab}, {provider: lab}]", "line 6: model.routes[1].provider"},
		{"./instructions.md", "../instructions.md", "line 7: instructions must name a file"},
		{"[skills/lint]", "[skills/absent]", "line 8: skills[0]"},
		{"[skills/lint]", "[skills/other]", "skills/other/SKILL.md, line 2: name"},
		{"[git]", "!!str git", "line 9: tools must be a list"},
		{"[git]", "git", "line 9: tools must be a list"},
		{"[git]", "\n  - git\n  - {name: jq}", "line 11: tools[1] must be a single value"},
		{"Reviews café code.", "Reviews: code", `line 4: at description, mapping value is not allowed in this context; a value that has ": " in it needs quotes`},
		{"{id: lab/model, routes: [{provider: lab}]}", "lab/model", "line 6: model must be a map, such as {id: lab/model}"},
		{"{id: lab/model, routes: [{provider: lab}]}", "\n  routes: []", "line 6: model.id is missing"},
		{"TOKEN: {}", "TOKEN: hunter2", "line 11: env.TOKEN must be {} or {required: false}"},
		{"EXTRA: {required: false}", "my.extra:\n    required: false", "line 12: env.my.extra must be named in capitals"},
		{"required: false", "required: no", "line 12: env.EXTRA.required must be true or false"},
		{"cpu: 2", "memory_gb: 4GB", "line 19: requirements.memory_gb must be a number"},
		{"cpu: 2", "cpu: .inf", "line 19: requirements.cpu must be a number"},
		{"[git]", "[/bin/git]", "line 9: tools[0]"},
		{"EXTRA", "GIT_DIR", "line 12: env.GIT_DIR is a reserved name"},
		{"EXTRA", "extra", "line 12: env.extra"},
		{"{required: false}", "{optional: true}", `line 12: unknown key "optional"`},
		{"${TOKEN}", "${ABSENT}", "line 14: mcps[0].headers.Authorization uses ${ABSENT}"},
		{"local: {}", "lokal: {}", "line 16: runtimes.lokal must be one of"},
		{"  local", "\tlocal", "line 16: "},
		{"{build: instructions.md}", "{build: instructions.md, contxt: .}", `line 17: unknown key "contxt"`},
		{"{image: {build: instructions.md}}", "{}", "line 17: runtimes.docker.image is required"},
		{"cpu: 2", "cpu: 0", "line 19: requirements.cpu"},
		{valid, "", "is empty"},
		{valid, "# only a comment", "is empty"},
		{valid, "null", "line 1: "},
		{valid, "- a list", "line 1: "},
		{valid, valid + "---\n" + valid, "a second YAML document"},
		{"[git]", strings.Repeat("[", 5000), "nested more than"},
		{"[git]", "\n" + strings.Repeat("- ", 20_000) + "x", "nested more than"},
		{"[git]", "[&a " + strings.Repeat("x", 2000) + strings.Repeat(", *a", 1000) + "]", "aliases"},
		{"[git]", "[" + strings.Repeat("git, ", 20_000) + "]", "64 KiB"},
	} {
		failsWith(t, packageOf(strings.Replace(valid, c[0], c[1], 1)), c[2])
	}
}

func TestPackageLimits(t *testing.T) {
	for path, cause := range map[string]string{
		"../x": "relative path", "/x": "relative path", `a\b`: "relative path", "instructions.md": "twice", "skills": "twice", "\xff": "relative path",
	} {
		failsWith(t, packageOf(valid, manifest.Entry{Path: path}), cause)
	}
	failsWith(t, packageOf(valid, manifest.Entry{Path: "big", Content: make([]byte, 2<<20+1)}), "2 MiB")
	failsWith(t, packageOf(valid, make([]manifest.Entry, 253)...), "256 files")

	folder := fstest.MapFS{"run": {Data: []byte("x"), Mode: 0o755}, ".git/HEAD": {}, "submodule/.git": {}}
	if pkg, err := manifest.ReadPackage(folder); err != nil || len(pkg.Files) != 1 || !pkg.Files[0].Executable {
		t.Errorf("got %v, %v", pkg, err)
	}
	folder["link"] = &fstest.MapFile{Data: []byte("run"), Mode: fs.ModeSymlink}
	if _, err := manifest.ReadPackage(folder); !strings.Contains(fmt.Sprint(err), "no symlinks") {
		t.Errorf("got %v", err)
	}
}

func TestDigestMatchesTheHostedPlatform(t *testing.T) {
	pkg := manifest.Package{Files: []manifest.Entry{
		{Path: "workbench.yml", Content: []byte("a\n")}, {Path: "README.md", Content: []byte("b\n")},
		{Path: "instructions.md", Content: []byte("c\n"), Executable: true},
	}}
	if got := pkg.Digest(); got != "ad78c68dfefdbc368da470641161d852be457d0598f8e36666552ea7b7d356bd" {
		t.Error(got)
	}

	// The order of JavaScript's localeCompare.
	var inOrder strings.Builder
	pkg.Files = nil
	for path := range strings.FieldsSeq("a_b a-b a.b a/b a1 ab aB Ab b") {
		inOrder.WriteString(path + "\x00-\x00\x00")
		pkg.Files = append([]manifest.Entry{{Path: path}}, pkg.Files...)
	}
	if pkg.Digest() != fmt.Sprintf("%x", sha256.Sum256([]byte(inOrder.String()))) {
		t.Error("the files count in another order")
	}
}

func TestOddSpellingsOfStoredVersionsStillOpen(t *testing.T) {
	pkg := packageOf(strings.NewReplacer("spec: 1", "spec: 1.1", "cpu: 2", "cpu: 0x10, disk_gb: 1_000", "name: docs", "name: True",
		"tools: [git]", "? tools\n: [git]").Replace(valid))
	m, err := manifest.Load(pkg)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(*m.Spec, *m.Requirements.CPU, *m.Requirements.DiskGB, m.MCPs[0].Name, m.Tools); got != "1 16 1000true[git]" {
		t.Errorf("got %s", got)
	}
	if _, err := manifest.LoadNew(pkg); err == nil || !strings.Contains(err.Error(), "line 1: spec must be 0 or 1") {
		t.Errorf("a new package got %v", err)
	}
}
