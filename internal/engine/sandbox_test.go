package engine_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"wbbot/internal/store/storetest"
	wb "wbbot/internal/workbenches"
	"wbbot/internal/worker"
)

func TestRunSeesOnlyItsOwn(t *testing.T) {
	toolchain := t.TempDir()
	(&repository{t: t, dir: toolchain}).sh("mkdir bin; echo 'echo compiled' >bin/compile; chmod +x bin/compile")
	s := newServer(t, func(o *setup) { o.SandboxPaths = []string{toolchain} })
	repo := s.repository("acme/app")
	s.script(gate).asks()
	r := s.scriptOn(repo, fmt.Sprintf(`
		for path in %q %q %q %q /git; do [ ! -e "$path" ] || echo "sees $path"; done
		for path in /wb /objects /socket %q; do [ ! -w "$path" ] || echo "writes $path"; done
		compile
		env | cut -d= -f1 | sort | tr '\n' ' '`, s.database, s.dir, repo.dir, s.runFolders()[0], toolchain),
		"tools: [compile]", "env: {TOKEN: {}, UNSET: {required: false}}")
	names, compiled := strings.CutPrefix(r.ends(wb.StatusCompleted).Text, "compiled\n")
	names = strings.NewReplacer("OLDPWD ", "", "SHLVL ", "", " _ ", " ").Replace(names) // some shells add these
	if !compiled || names != "GIT_CEILING_DIRECTORIES HOME LANG PATH PWD TOKEN WBBOT_RUN_SOCKET WORKBENCH_CONTEXT_DIR WORKBENCH_DIFF_BASE WORKBENCH_OUTPUT_DIR WORKBENCH_PACKAGE_DIR " {
		t.Error(r.state.Text)
	}
}

func TestRunHasNoNetwork(t *testing.T) {
	nearby := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(nearby.Close)
	script := "if git ls-remote " + nearby.URL + "; then echo reached; else echo unreachable; fi"
	t.Run("sandbox", func(t *testing.T) {
		equal(t, newServer(t).script(script).ends(wb.StatusCompleted).Text, "unreachable\n")
	})
	t.Run("host", func(t *testing.T) {
		equal(t, newServer(t, onHost).script(script).ends(wb.StatusCompleted).Text, "reached\n")
	})
}

func TestDataFolderMustNotBeShown(t *testing.T) {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	o := options(dir)
	link := filepath.Join(t.TempDir(), "tools")
	if err := os.Symlink(dir, link); err != nil {
		t.Fatal(err)
	}
	for _, shown := range []string{dir, link} {
		o.SandboxPaths = []string{shown}
		_, err := worker.Join(t.Context(), o.worker(), nil)
		contains(t, fmt.Sprint(err), "every run could read")
	}
	o.SandboxPaths, o.PrivatePaths = nil, []string{"/etc/ssl/certs/app.pem"}
	_, err := worker.Join(t.Context(), o.worker(), nil)
	contains(t, fmt.Sprint(err), "every run could read /etc/ssl/certs/app.pem")
}

func TestRunsAreRefusedWithoutBubblewrap(t *testing.T) {
	refusing := t.TempDir()
	if err := os.WriteFile(filepath.Join(refusing, "bwrap"), []byte("#!/bin/sh\necho 'uid map: Permission denied' >&2; exit 1"), 0o755); err != nil {
		t.Fatal(err)
	}
	for path, cause := range map[string]string{t.TempDir(): "apt install bubblewrap", refusing: "Permission denied"} {
		t.Setenv("PATH", path)
		s := (&world{TB: t, database: storetest.SQLite(t), dir: t.TempDir()}).start()
		_, err := s.CreateRun(t.Context(), s.order("true"))
		if !wb.IsRefusal(err) {
			t.Fatalf("got %v", err)
		}
		if runtime.GOOS == "linux" {
			contains(t, err.Error(), cause, "WBBOT_RUNTIME=host")
		}
	}
}

func TestSecretsAreRedactedEverywhere(t *testing.T) {
	s := newServer(t).withKey(nil, "acme/*")
	repo := s.repository("acme/app")
	r := s.scriptOn(repo, `
		printf 'split %.9s' "$TOKEN"; wbbot ask "Is it $TOKEN?" "$TOKEN" >/dev/null; echo "${TOKEN#?????????}"
		echo "key=$TOKEN" | tee config /outbox/log.txt >/dev/null
		touch "/outbox/$TOKEN"
		echo "{\"version\": 1, \"summary\": \"$TOKEN\"}" >/outbox/outcome.json`, "env: {TOKEN: {}}")
	r.answer("yes")
	equal(t, r.ends(wb.StatusCompleted).Text, "split [redacted]\n")
	equal(t, r.file("log.txt"), "key=[redacted]\n")
	equal(t, repo.pipe(r.patch(), "git apply; cat config"), "key=[redacted]")
	contains(t, r.warnings(), "Nothing was pushed")

	failed := s.scriptOn(repo, `printf '\0%s' "$TOKEN" >binary; echo "$TOKEN" >&2; exit 1`, "env: {TOKEN: {}}")
	contains(t, failed.ends(wb.StatusFailed).Error, "[redacted]")
	contains(t, failed.warnings(), "a binary file in it holds a secret")
	for _, id := range []string{r.id, failed.id} {
		for _, route := range []string{"", "/events", "/changes", "/outcome", "/outcome/files"} {
			_, _, reply := s.raw(http.MethodGet, "/v1/runs/"+id+route, "")
			lacks(t, reply, secret[:9], "GIT binary patch")
		}
	}
	equal(t, s.repos.publications(), nil)
}
