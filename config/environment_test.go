package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wbbot/config"
)

func TestEnvironmentAsPeopleWriteIt(t *testing.T) {
	const text = `
environment:
  image: {build: ./.devcontainer//Dockerfile}
  vars: {NODE: 20.10, MODE: 0755, CI: True, OFF: no, EMPTY: , CACHE: $HOME/x, GOPROXY: direct, GIT_AUTHOR_NAME: bot}
  secrets: [B, A, B]
  setup: |
    cat > ~/.npmrc <<END
      fund=false
    END
  key_files: ./web/
  start:
    - |
      if true; then
        ./db
      fi
    - "! false"
verify: make test
`
	want := config.Environment{
		Image: config.Image{Build: ".devcontainer/Dockerfile", Context: "."},
		Vars: map[string]string{
			"NODE": "20.10", "MODE": "0755", "CI": "True", "OFF": "no", "EMPTY": "", "CACHE": "$HOME/x", "GOPROXY": "direct", "GIT_AUTHOR_NAME": "bot",
		},
		Secrets: []string{"A", "B"}, Setup: "cat > ~/.npmrc <<END\n  fund=false\nEND", KeyFiles: []string{"web/**"}, Start: "if true; then\n  ./db\nfi\n! false",
	}
	for _, lineEnd := range []string{"\n", "\r\n"} {
		got := parse(t, strings.ReplaceAll(text, "\n", lineEnd))
		if diff := cmp.Diff(want, got.Environment) + cmp.Diff([]string{"make test"}, got.Verify); diff != "" {
			t.Errorf("with %q (-want +got):\n%s", lineEnd, diff)
		}
	}
}

func TestImageReferences(t *testing.T) {
	for _, good := range []string{"golang", "node:22-bookworm", "docker:27", "localhost:5000/a/b__c:V1.2", "a/b@sha256:" + strings.Repeat("0a", 32)} {
		if !config.IsImageReference(good) {
			t.Errorf("%q is refused", good)
		}
	}
	for _, bad := range []string{"", "--privileged", "Node", "node 22", "node:", "docker://node", "oci:images", "dir:/etc", "./Dockerfile", "a/../b", "a@sha256:0"} {
		if config.IsImageReference(bad) {
			t.Errorf("%q is accepted", bad)
		}
	}
}

func TestMistakesInTheEnvironment(t *testing.T) {
	cases := map[string]string{
		"image: .devcontainer/Dockerfile":                  "or {build: PATH} for a Dockerfile",
		"image: {context: .}":                              "environment.image needs build",
		"image: {build: a/../../Dockerfile}":               "image.build must stay inside the repository",
		"image: {build: Dockerfile, context: ..}":          "image.context must stay inside the repository",
		`image: {build: 'docker\Dockerfile'}`:              "with / between its parts",
		"vars: [A=1]":                                      "vars must be a map",
		"vars: {MY-VAR: 1}":                                "vars.MY-VAR is not a variable's name",
		"vars: {PATH: /opt/bin}":                           "~/.local/bin are found first",
		"vars: {A: '${{ secrets.A }}'}":                    "name it under environment.secrets",
		`vars: {A: "\0"}`:                                  "has a NUL character",
		"secrets: A":                                       "environment.secrets needs setup",
		"secrets: {A: hunter2}, setup: x":                  "must be names only",
		"secrets: [A=hunter2], setup: x":                   "secrets[0] is not a variable's name",
		"secrets: WBBOT_SECRET_A, setup: x":                "write A",
		"secrets: [A], vars: {A: 1}, setup: x":             "also under vars",
		"key_files: [../go.mod]":                           "must stay inside the repository",
		"setup: [{echo done: yes}]":                        "needs quotes",
		"setup: " + strings.Repeat("x", 32_001):            "is longer than 32000 bytes",
		"}\nverify: ['']\n#":                               "verify[0] must be a command",
		"}\nverify:\n  - ! grep -r TODO .\n#":              "line 3: verify[0] starts with !",
		"}\nverify: [" + strings.Repeat("x,", 21) + "]\n#": "has more than 20 entries",
	}
	for name := range strings.FieldsSeq("HOME https_proxy NO_PROXY LD_PRELOAD GIT_DIR GIT_CONFIG_COUNT WBBOT_URL WORKBENCH_X OPENCODE_DB CLAUDE_X ANTHROPIC_API_KEY") {
		cases[fmt.Sprintf("vars: {%s: x}", name)] = name + " is reserved"
		cases[fmt.Sprintf("setup: x, secrets: %s", name)] = "secrets is reserved"
	}
	for text, want := range cases {
		_, err := config.ParseRepo([]byte("environment: {" + text + "}"))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60q: got %v, want %q and no secret", text, err, want)
		}
	}
}

func TestRepoSecrets(t *testing.T) {
	s, err := config.Load([]string{"WBBOT_REPO_SECRETS= NPM=Acme/*, NPM = other/app ,WBBOT_SECRET_ALL=*,"})
	if err != nil {
		t.Fatal(err)
	}
	for asked, want := range map[[2]string]bool{
		{"acme/Web", "NPM"}: true, {"other/app", "NPM"}: true, {"any/thing", "ALL"}: true,
		{"other/app2", "NPM"}: false, {"acme/web", "npm"}: false, {"acme/web", "OTHER"}: false,
	} {
		if got := s.Engine.RepoSecrets.Grants(asked[0], asked[1]); got != want {
			t.Errorf("%v: got %v", asked, got)
		}
	}
}
