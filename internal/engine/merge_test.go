package engine_test

import (
	"archive/tar"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"wbbot/internal/engine/publish"
	wb "wbbot/internal/workbenches"
)

var overTenMB = strings.Repeat("a line of a generated file\n", 420_000)

// diverged returns a repository whose branch topic conflicts with main in the file both, and main's tip.
func (s *server) diverged(onMain ...string) (*repository, string) {
	repo := s.repository("acme/app", "both", "old\n")
	repo.sh("git checkout -q -b topic; echo topic >both; git commit -qam topic; git checkout -q main")
	return repo, repo.commit(append(onMain, "both", "main\n")...)
}

// archive returns the outcome's names in their order, and its files.
func (r *run) archive() (names []string, files map[string]string) {
	_, _, packed := r.raw(http.MethodGet, "/v1/runs/"+r.id+"/outcome", "")
	files = map[string]string{}
	for archive := tar.NewReader(strings.NewReader(packed)); ; {
		header, err := archive.Next()
		if err != nil {
			return names, files
		}
		names, files[header.Name] = append(names, header.Name), string(must(io.ReadAll(archive)))
	}
}

func (r *run) commits() wb.Commits { return must(r.OutcomeSummary(r.Context(), r.id)).Commits }

func TestMergeIsKeptInTwoParts(t *testing.T) {
	s := newServer(t)
	repo, main := s.diverged("big", overTenMB)
	merging := func(script string) *run {
		request := s.order(script, "env: {TOKEN: {}}")
		request.Workspace, request.BaseBranch, request.Merge = &wb.Workspace{Repository: repo.name, Ref: "topic"}, "main", main
		r := s.launch(request)
		r.ends(wb.StatusCompleted)
		return r
	}
	r := merging(`grep -q '^<<<' both && echo "$TOKEN" >both && git commit -qam "Merge with $TOKEN"`)
	equal(t, r.commits(), wb.Commits{Messages: []string{"Merge with [redacted]"}, Merged: main})
	names, files := r.archive()
	equal(t, names[:3], []string{wb.SummaryPath, wb.MergeTakenPath, wb.MergePatchPath})
	equal(t, files[wb.MergeTakenPath], "big\x00")
	contains(t, files[wb.MergePatchPath], "-topic\n+[redacted]\n")
	contains(t, r.warnings(), wb.WarningChangesTooLarge, "changes_redacted")

	r = merging(`printf '\0%s' "$TOKEN" >both; for i in $(seq 22); do git init -q nested$i; done`)
	equal(t, r.commits(), wb.Commits{})
	contains(t, r.warnings(), "was not kept as a merge: a binary file in it holds a secret", "More paths were left out: 2 besides")
	equal(t, strings.Count(r.warnings(), "another repository"), 20)
}

func TestSessionKeepsAnUnpublishedMerge(t *testing.T) {
	s := newServer(t)
	repo, main := s.diverged("big", overTenMB)
	s = s.withKey(nil, "acme/*")
	s.repos.refuse(publish.ErrReadOnly)
	order := s.order(`eval "$(cat)"`)
	order.Task, order.Workspace = "git merge -q -s ours origin/main", &wb.Workspace{Repository: repo.name, Ref: "topic"}
	r := s.launch(order)
	// The first run changes no file, and the second has a patch that is too large to keep.
	for _, task := range []string{"git checkout -q origin/main big; echo more >>both", "test -s big && git commit -qa --no-edit && git log -1 origin/topic"} {
		r.ends(wb.StatusCompleted)
		equal(t, r.commits().Merged, main)
		r = s.launch(r.next(order, task))
	}
	r.ends(wb.StatusCompleted)
	equal(t, r.commits().Merged, main)
	_, files := r.archive()
	contains(t, files[wb.MergePatchPath], " topic\n+more\n")

	again := r.next(order, "true")
	again.BaseBranch, again.Merge = "main", main
	_, err := s.CreateRun(t.Context(), again)
	contains(t, err.Error(), "unpublished changes")
}

func TestBadMergeIsRefused(t *testing.T) {
	s := newServer(t)
	request := s.order("true")
	for want, extras := range map[string]wb.Extras{
		"base_branch must be":     {BaseBranch: "main:refs/x"},
		"merge must be":           {BaseBranch: "main", Merge: "main"},
		"merge needs base_branch": {Merge: strings.Repeat("a", 40)},
		"needs a workspace":       {BaseBranch: "main"},
	} {
		request.Extras, request.IdempotencyKey = extras, rand.Text()
		_, err := s.CreateRun(t.Context(), request)
		if refusal, refused := errors.AsType[*wb.APIError](err); !refused || !strings.Contains(refusal.Message, want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
