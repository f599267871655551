package engine_test

import (
	"errors"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"wbbot/internal/engine/gitproxy"
	"wbbot/internal/engine/publish"
	wb "wbbot/internal/workbenches"
)

func TestPatchReproducesTheTree(t *testing.T) {
	test := func(s *server) {
		repo := s.repository("acme/app",
			".gitignore", "*.log\n", ".gitattributes", "*.txt text=auto\n", "edit.txt", "one\ntwo\n", "same-size", "aaa\n",
			"gone", "x\n", "moved", strings.Repeat("a line\n", 20), "tool", "true\n", "image", "\x00\x01", "becomes-folder", "x\n")
		r := s.scriptOn(repo, `set -e
			echo bbb >same-size
			echo three >>edit.txt; git commit -qam 'my own'
			git mv moved 'café menu'; rm gone becomes-folder; chmod +x tool; printf '\0\2\3' >image
			mkdir -p becomes-folder/deep; printf 'no newline' >becomes-folder/deep/new; : >empty; ln -s edit.txt link
			printf 'crlf\r\n' >windows; echo x >'tab	and"quote'; echo noise >debug.log; echo x >review.diff
			git add -A; git write-tree`)
		tree := strings.TrimSpace(r.ends(wb.StatusCompleted).Text)
		status, header, patch := s.raw(http.MethodGet, "/v1/runs/"+r.id+"/changes", "")
		equal(s, []any{status, header.Get("Content-Type")}, []any{200, "text/x-diff"})
		equal(s, repo.pipe(patch, "git apply 2>/dev/null; git add -A; git write-tree"), tree)
		lacks(s, patch, "debug.log")
		equal(s, must(s.OutcomeSummary(s.Context(), r.id)).Changesets[0].Stats, wb.ChangeStats{Additions: 7, Modifications: 4, Deletions: 3, BinaryFiles: 1})
	}
	t.Run("sandbox", func(t *testing.T) { test(newServer(t)) })
	t.Run("host", func(t *testing.T) { test(newServer(t, onHost)) })
}

func TestPatchOutlastsADamagedRepository(t *testing.T) {
	s := newServer(t)
	repo := s.repository("acme/app", "file", "old\n")
	private := s.repository("acme/private", "notes", "private words\n")
	r := s.scriptOn(repo, `set -e
		git config filter.swap.clean 'echo swapped'; echo '* filter=swap' >.gitattributes
		echo '*' >"$HOME/ignore"; git config --global core.excludesFile "$HOME/ignore"
		echo new >file
		mkfifo .gitignore pipe; ln -s `+private.dir+`/notes link; ln -s `+private.dir+` folder
		git init -q nested; echo inner >nested/file; chmod 0 nested/file nested
		rm -r .git/objects`)
	r.ends(wb.StatusCompleted)
	equal(t, repo.pipe(r.patch(), "git apply; cat file; test -L link; test ! -e pipe"), "new")
	contains(t, r.warnings(), `change_left_out "nested" was left out: it is another repository`)
	_, _, archive := s.raw(http.MethodGet, "/v1/runs/"+r.id+"/outcome", "")
	lacks(t, archive, "private words")
	s.stop()
	equal(t, s.runFolders(), nil)
}

func TestWarningsShowNoPathOfTheServer(t *testing.T) {
	s := newServer(t, onHost)
	repo := s.repository("acme/app")
	deep := s.scriptOn(repo, `echo kept >file; mkdir top; touch top/last
		for i in $(seq 21); do mkdir up; mv top up/`+strings.Repeat("n", 200)+`; mv up top; done`)
	broken := s.scriptOn(repo, "rm -r ../git/objects")
	deep.ends(wb.StatusCompleted)
	broken.ends(wb.StatusCompleted)
	contains(t, deep.patch(), "+kept")
	contains(t, deep.warnings(), `"top/nnn`, "n…n", `nnn/last" was left out: its path has 4,096 bytes or more.`)
	contains(t, broken.warnings(), "The patch could not be taken", "repository: 'git'")
	lacks(t, deep.warnings()+broken.warnings(), s.dir)
}

func TestUntouchedCheckoutHasNoChanges(t *testing.T) {
	s := newServer(t)
	repo := s.repository("acme/app", "dos.txt", "a\r\n")
	repo.sh("git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),module; echo '* text ident' >.gitattributes; git add .gitattributes; git commit -qm more")
	r := s.scriptOn(repo, "git status --short")
	equal(t, r.ends(wb.StatusCompleted).Text, "")
	if patch, err := s.Changes(t.Context(), r.id); !errors.Is(err, wb.ErrNoChanges) {
		t.Errorf("got %s, %v", patch, err)
	}
}

func TestHugePatchIsNotCalledEmpty(t *testing.T) {
	s := newServer(t)
	r := s.scriptOn(s.repository("acme/app"), "yes 'a line of a generated file' | head -c 11000000 >big; echo kept >/outbox/note")
	r.ends(wb.StatusCompleted)
	if _, err := s.Changes(t.Context(), r.id); !errors.Is(err, wb.ErrChangesTooLarge) {
		t.Errorf("got %v", err)
	}
	equal(t, r.file("note"), "kept\n")
}

func TestRefsAreFetchedWithCredentials(t *testing.T) {
	s := newServer(t)
	repo := s.repository("acme/app")
	first, tip := repo.sh("git tag -am release v1; git branch '機能/a+b'; git rev-parse HEAD"), repo.commit()
	fork := repo.sh("c=$(git commit-tree -p HEAD -m fork HEAD^{tree}); git update-ref refs/pull/1/head $c; echo $c")
	backend := &cgi.Handler{Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + repo.dir, "GIT_HTTP_EXPORT_ALL=1"}}
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "the-token" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer host.Close()
	s.repos.offer(repo.name, gitproxy.Source{URL: host.URL, Username: "x-access-token", Password: "the-token"})
	s.repos.offer("acme/locked", gitproxy.Source{URL: host.URL + "/.git", Username: "x-access-token", Password: "wrong-token"})

	on := func(name, ref string) *run {
		request := s.order("git rev-parse HEAD; git fsck --no-dangling 2>&1")
		request.Workspace = &wb.Workspace{Repository: name, Ref: ref}
		return s.launch(request)
	}
	runs := map[*run]string{}
	for ref, commit := range map[string]string{"": tip, "main": tip, "v1": first, "機能/a+b": first, fork: fork, first: first, first[:7]: first} {
		runs[on(repo.name, ref)] = commit
	}
	for r, commit := range runs {
		final := r.ends(wb.StatusCompleted)
		equal(t, []string{final.Text, final.Revision}, []string{commit + "\n", commit})
	}
	contains(t, on(repo.name, "absent").ends(wb.StatusFailed).Error, "fetch absent of acme/app", "couldn't find remote ref")
	contains(t, on(repo.name, "0000000").ends(wb.StatusFailed).Error, "nor the start of exactly one commit")
	contains(t, on("acme/unknown", "").ends(wb.StatusFailed).Error, "is not known here")
	lacks(t, on("acme/locked", "").ends(wb.StatusFailed).Error, "wrong-token")
	s.stop()
	equal(t, repo.sh("grep -rlE 'the-token|eC1hY2Nlc3MtdG9rZW4' "+s.dir+" || true"), "")
}

func TestShallowRepository(t *testing.T) {
	s := newServer(t)
	repo := s.repository("acme/app")
	repo.commit("a", "1\n")
	repo.commit("a", "2\n")
	shallow := filepath.Join(t.TempDir(), "with space")
	repo.sh("git clone -q --depth 2 file://$PWD '" + shallow + "'")
	s.repos.offer(repo.name, gitproxy.Source{URL: shallow})
	for range 2 {
		r := s.scriptOn(repo, "git rev-list --count HEAD; echo 3 >a")
		equal(t, r.ends(wb.StatusCompleted).Text, "2\n")
		contains(t, r.patch(), "+3")
	}
}

func TestPublishing(t *testing.T) {
	bot := newServer(t)
	s, repo := bot.withKey(nil, "acme/app"), bot.repository("acme/app")
	const edit = "echo new >file\n"
	bot.scriptOn(repo, edit).ends(wb.StatusCompleted)
	s.scriptOn(repo, edit+"exit 1").ends(wb.StatusFailed)
	s.scriptOn(repo, "true").ends(wb.StatusCompleted)
	equal(t, s.repos.publications(), nil)

	r := s.scriptOn(repo, edit+`printf '# Add a file\r\n\r\nBecause.\r\n' >/outbox/pull-request.md`)
	final, record := r.ends(wb.StatusCompleted), r.record()
	branch := "workbenches/" + record.SessionID
	equal(t, s.repos.publications(), []publish.Change{{
		Repository: "acme/app", Base: final.Revision, Branch: branch, Patch: []byte(r.patch()), RunID: r.id,
		Workbench: "local/" + record.Workbench.Slug, Title: "Add a file", Body: "Because.",
	}})
	equal(t, record.PullRequest, &wb.PullRequest{Number: 7, URL: "https://example.com/pull/7", Branch: branch})

	for refusal, warnings := range map[error]int{publish.ErrReadOnly: 0, errors.New("the branch is protected"): 1} {
		s.repos.refuse(refusal)
		r := s.scriptOn(repo, edit)
		equal(t, r.ends(wb.StatusCompleted).Outcome.Warnings, warnings)
		equal(t, strings.Count(r.warnings(), refusal.Error()), warnings)
		contains(t, r.patch(), "+new")
	}
}
