package engine_test

import (
	"crypto/rand"
	"errors"
	"testing"

	wb "wbbot/internal/workbenches"
)

// review runs the bundled reviewer on a pull request that adds files.
func (s *server) review(files ...string) (*run, *repository) {
	repo := s.repository("acme/"+rand.Text(), "old.txt", "old fault \n")
	base := repo.sh("git rev-parse HEAD")
	repo.commit(files...)
	return s.launch(wb.RunRequest{
		Workbench: wb.Selector{Name: "acme/code-review"}, IdempotencyKey: rand.Text(),
		Task:      "Review this.\n\n## Context from wbbot\n\nMerge base: " + base + "\n",
		Workspace: &wb.Workspace{Repository: repo.name, Ref: repo.commit(), Branch: "pr-1-2"},
	}), repo
}

func TestCodeReviewAsksThenFixes(t *testing.T) {
	test := func(s *server) {
		r, repo := s.review("old.txt", "old fault \nnew fault \n", "main.go", "package main\n\nfunc main( ) {}\n")
		question := r.asks().Questions[0]
		contains(s, r.state.Text, "no model", "2 findings", "`main.go:3`", "`old.txt:2`")
		equal(s, r.record().Status, wb.StatusNeedsInput)
		r.answer(question.Options[0].Label)
		permission := r.asks()
		equal(s, append(permission.Resources, permission.Action), []string{"main.go, old.txt", "edit"})
		r.answer("allow")
		contains(s, r.ends(wb.StatusCompleted).Text, "I fixed 2 findings")
		equal(s, repo.pipe(r.patch(), "git apply; cat old.txt main.go"), "old fault \nnew fault\npackage main\n\nfunc main() {}")
		contains(s, r.file("review.json"), `"text": "func main() {}"`)
	}
	t.Run("sandbox", func(t *testing.T) { onBothDatabases(t, func(w *world) { test(w.start()) }) })
	t.Run("host", func(t *testing.T) { test(newServer(t, onHost)) })
}

func TestCodeReviewFixesNothingUnlessTold(t *testing.T) {
	s := newServer(t)
	for _, c := range []struct {
		content string
		answers []string
		says    string
	}{
		{"clean\n", nil, "No findings"},
		{"<<<<<<< ours\n", nil, "conflict"},
		{"fault \n", []string{"Use your judgement."}, "I changed nothing"},
		{"fault \n", []string{"Fix them", "deny"}, "not allowed"},
	} {
		r, _ := s.review("new.txt", c.content)
		for _, answer := range c.answers {
			r.answer(answer)
		}
		contains(t, r.ends(wb.StatusCompleted).Text, c.says)
		contains(t, r.file("review.json"), "diagnostics")
		if _, err := s.Changes(t.Context(), r.id); !errors.Is(err, wb.ErrNoChanges) {
			t.Errorf("%q: changes gave %v", c.says, err)
		}
	}
}
