package starter_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wbbot/config"
	"wbbot/internal/cli/starter"
)

type files = map[string]string

func repository(t *testing.T, content files) string {
	t.Helper()
	dir := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "git", "init", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for name, text := range content {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func write(t *testing.T, dir string) (written config.Repo, said string) {
	t.Helper()
	var out strings.Builder
	if err := starter.Write(t.Context(), dir, &out); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(filepath.Join(dir, config.Paths[0]))
	if err == nil {
		written, err = config.ParseRepo(content)
	}
	if err != nil {
		t.Fatalf("%v:\n%s", err, content)
	}
	return written, out.String()
}

func TestCommandsFollowTheManifests(t *testing.T) {
	const (
		scripts = `"scripts": {"//": ["a comment"], "test": "jest", "lint": "eslint ."}`
		project = "[project]\nname = 'a'\n[project.optional-dependencies]\ntest = ['mock']\ngpu = ['torch']\n"
	)
	for name, c := range map[string]struct {
		files             files
		inSetup, inOutput string
		verify            []string
	}{
		"nothing":    {files{"web/package.json": "{}"}, "", "Add commands for web/package.json", nil},
		"Go":         {files{"go.mod": ""}, "go mod download", "for Go.", []string{"go vet ./...", "go test ./..."}},
		"npm":        {files{"package.json": "\ufeff{" + scripts + "}", "package-lock.json": ""}, "npm ci", "Add node_modules/ to .gitignore", []string{"npm run lint", "npm run test"}},
		"npm init":   {files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "--no-package-lock", "No tests were found for Node", nil},
		"pnpm":       {files{"package.json": `{"packageManager": "pnpm@9.1.0+sha512.ab", ` + scripts + "}"}, "pnpm@9.1.0\npnpm install --frozen-lockfile", "", []string{"pnpm run lint", "pnpm run test"}},
		"Yarn 1":     {files{"package.json": "{}", "yarn.lock": ""}, "yarn\nyarn install --frozen-lockfile", "", nil},
		"Yarn 4":     {files{"package.json": `{"packageManager": "yarn@4.1.0"}`}, "corepack\nyarn install --immutable", "", nil},
		"pip":        {files{"requirements.txt": "", "requirements-dev.txt": "", "pyproject.toml": "[tool.ruff]", "test_a.py": ""}, "-r requirements.txt -r requirements-dev.txt\n", "", []string{"python -m pytest"}},
		"a package":  {files{"pyproject.toml": project + "[dependency-groups]\ndev = []"}, "-e '.[test]' --group dev", "No tests were found for Python", nil},
		"uv":         {files{"pyproject.toml": project, "uv.lock": "", "tests/test_a.py": ""}, "uv sync --locked --extra test", "", []string{"uv run --no-sync python -m pytest"}},
		"Poetry":     {files{"pyproject.toml": "", "poetry.lock": "", "conftest.py": ""}, "poetry install", "", []string{"poetry run python -m pytest"}},
		"Rust":       {files{"Cargo.toml": "", "Cargo.lock": "", ".gitignore": "/target\n"}, "cargo fetch --locked", "for Rust.\nRead it", []string{"cargo test --workspace --locked"}},
		"Maven":      {files{"pom.xml": "", "mvnw": ""}, "dependency:go-offline", "Add target/", []string{"sh mvnw --batch-mode --offline verify"}},
		"two at top": {files{"go.mod": "", "Cargo.toml": ""}, "|| true\ncargo fetch\n", "for Go, Rust.", []string{"go vet ./...", "go test ./...", "cargo test --workspace"}},
	} {
		t.Run(name, func(t *testing.T) {
			written, said := write(t, repository(t, c.files))
			if !strings.Contains(written.Environment.Setup, c.inSetup) || !strings.Contains(said, c.inOutput) {
				t.Errorf("want %q in setup and %q in the output:\n%s\n\n%s", c.inSetup, c.inOutput, written.Environment.Setup, said)
			}
			if diff := cmp.Diff(c.verify, written.Verify); diff != "" {
				t.Errorf("verify (-want +got):\n%s", diff)
			}
		})
	}
}

func TestTheCommandsForGoTellAPassFromAFailure(t *testing.T) {
	const test = "package main\n\nimport \"testing\"\n\nfunc TestIt(t *testing.T) { if broken { t.Fail() } }\n"
	for module, more := range map[string]files{"": {}, "app/": {"go.work": "go 1.21\nuse ./app\n"}} {
		more[module+"go.mod"], more[module+"main_test.go"] = "module example.com/app\ngo 1.21\n", test
		dir := repository(t, more)
		written, _ := write(t, dir)
		run := func(script, declaration string) error {
			if err := os.WriteFile(filepath.Join(dir, module, "main.go"), []byte("package main\nfunc main() {}\n"+declaration), 0o600); err != nil {
				t.Fatal(err)
			}
			cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
			cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "GOPROXY=off", "GOFLAGS="), t.Output()
			return cmd.Run()
		}
		if err := run(written.Environment.Setup, "does not compile"); err != nil {
			t.Errorf("setup in %q fails on a broken branch: %v", module, err)
		}
		verify := strings.Join(written.Verify, "\n")
		if good, bad := run(verify, "var broken = false"), run(verify, "var broken = true"); good != nil || bad == nil {
			t.Errorf("verify in %q gave %v for good code and %v for bad", module, good, bad)
		}
	}
}

func TestTheDevContainersImageIsTaken(t *testing.T) {
	const usual = ".devcontainer/devcontainer.json"
	for name, c := range map[string]struct {
		file, content string
		want          config.Image
		said          string
	}{
		"by name":           {usual, "// Ours\r\n{\"image\": \"example.com/dev:3\", /* more */} // end", config.Image{Reference: "example.com/dev:3"}, "podman or Docker"},
		"built":             {usual, `{"build": {"dockerfile": "Dockerfile #1", "context": ".."}}`, config.Image{Build: ".devcontainer/Dockerfile #1", Context: "."}, ""},
		"the older form":    {".devcontainer/go/devcontainer.json", `{"dockerFile": "../Dockerfile #1"}`, config.Image{Build: ".devcontainer/Dockerfile #1", Context: ".devcontainer/go"}, ""},
		"with features":     {".devcontainer.json", `{"image": "dev", "features": {"node": {}}}`, config.Image{Reference: "dev"}, "without features"},
		"by Compose":        {usual, `{"dockerComposeFile": "compose.yml"}`, config.Image{}, "Set environment.image yourself"},
		"from a variable":   {usual, `{"image": "${localEnv:IMAGE}"}`, config.Image{}, "names no plain image"},
		"a context outside": {usual, `{"build": {"dockerfile": "Dockerfile #1", "context": "../.."}}`, config.Image{}, "names no plain image"},
	} {
		t.Run(name, func(t *testing.T) {
			written, said := write(t, repository(t, files{c.file: c.content, ".devcontainer/Dockerfile #1": "FROM scratch\n"}))
			if written.Environment.Image != c.want || !strings.Contains(said, c.said) {
				t.Errorf("got %+v, want %+v and %q in:\n%s", written.Environment.Image, c.want, c.said, said)
			}
		})
	}
}

func TestNothingIsWrittenAfterAnError(t *testing.T) {
	for want, c := range map[string]struct {
		files files
		in    string
	}{
		"wbbot.yaml exists already":       {files{".github/wbbot.yaml": "who: admin"}, ""},
		"read package.json: invalid":      {files{"package.json": "{,}"}, ""},
		"read pyproject.toml: toml: line": {files{"pyproject.toml": "[project"}, ""},
		"read .devcontainer.json: hujson": {files{".devcontainer.json": "{"}, ""},
		"belongs at the repository's top": {files{"sub/go.mod": ""}, "sub"},
		`no-such-folder" is not a folder`: {nil, "no-such-folder"},
	} {
		dir := filepath.Join(repository(t, c.files), c.in)
		if err := starter.Write(t.Context(), dir, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := os.Stat(filepath.Join(dir, config.Paths[0])); err == nil {
			t.Errorf("it wrote a config although %s", want)
		}
	}
}
