package engine_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wbbot/internal/engine/gitproxy"
	"wbbot/internal/engine/publish"
	"wbbot/internal/engine/registry"
	"wbbot/internal/engine/repos"
	wb "wbbot/internal/workbenches"
	"wbbot/internal/workerapi"
)

// repositories hands out folders and records what is published.
type repositories struct {
	mu           sync.Mutex
	sources      map[string]gitproxy.Source
	environments map[string]workerapi.Environment
	published    []publish.Change
	refusal      error
}

func (r *repositories) Source(_ context.Context, name string) (gitproxy.Source, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	source, known := r.sources[name]
	if !known {
		return source, fmt.Errorf("%s is not known here", name)
	}
	return source, nil
}

func (r *repositories) Environment(_ context.Context, name string) (workerapi.Environment, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	environment := r.environments[name]
	if environment.Owner == "" {
		environment.Owner = "test-" + strings.ReplaceAll(name, "/", "-")
	}
	return environment, nil
}

// WorkbenchSources reads each repository's own Workbenches from its folder, as for WBBOT_LOCAL_REPOS.
func (r *repositories) WorkbenchSources(ctx context.Context, name string) ([]registry.Source, error) {
	source, err := r.Source(ctx, name)
	if err != nil {
		return nil, err
	}
	return repos.Repositories{Local: map[string]string{name: source.URL}}.WorkbenchSources(ctx, name)
}

func (r *repositories) Push(_ context.Context, change publish.Change, _ publish.Progress) (wb.PullRequest, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.published = append(r.published, change)
	if change.Title == "" {
		return wb.PullRequest{}, r.refusal
	}
	return wb.PullRequest{Number: 7, URL: "https://example.com/pull/7"}, r.refusal
}

func (r *repositories) offer(name string, source gitproxy.Source) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sources[name] = source
}

func (r *repositories) refuse(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refusal = err
}

func (r *repositories) publications() []publish.Change {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.published)
}

type repository struct {
	t         testing.TB
	name, dir string
	repos     *repositories
}

// repository makes one with a commit of files, given as paths and contents in turn.
func (w *world) repository(name string, files ...string) *repository {
	r := &repository{w, name, w.TempDir(), w.repos}
	r.sh("git init -q -b main")
	r.commit(files...)
	w.repos.offer(name, gitproxy.Source{URL: r.dir})
	return r
}

// configure stands for a config on the default branch, for the runs that start from now on. The Owner may be left out.
func (r *repository) configure(environment workerapi.Environment) *repository {
	r.repos.mu.Lock()
	defer r.repos.mu.Unlock()
	r.repos.environments[r.name] = environment
	return r
}

func (r *repository) commit(files ...string) string {
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(r.dir, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			r.t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o644); err != nil {
			r.t.Fatal(err)
		}
	}
	return r.sh("git add -A && git commit -q --allow-empty -m change && git rev-parse HEAD")
}

func (r *repository) sh(script string) string { return r.pipe("", script) }

func (r *repository) pipe(stdin, script string) string {
	r.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Stdin, cmd.Stderr = r.dir, strings.NewReader(stdin), r.t.Output()
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=octocat", "GIT_AUTHOR_EMAIL=octocat@example.com", "GIT_COMMITTER_NAME=octocat", "GIT_COMMITTER_EMAIL=octocat@example.com",
	}
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("%s: %v", script, err)
	}
	return strings.TrimSpace(string(out))
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func contains(t testing.TB, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%.2000s", want, got)
		}
	}
}

func lacks(t testing.TB, got string, unwanted ...string) {
	t.Helper()
	for _, text := range unwanted {
		if strings.Contains(got, text) {
			t.Errorf("want no %q in:\n%.2000s", text, got)
		}
	}
}
