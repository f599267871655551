package control

import (
	"errors"
	"fmt"
	"strings"

	"wbbot/internal/localhub/gitcli"
	"wbbot/internal/localhub/state"
)

// NewPull describes a pull request to open.
type NewPull struct {
	Author, Title, Body string
	// Head is a branch of From.
	Head string
	// From is a fork. Default: the repository itself.
	From *Repo
	// Base defaults to DefaultBranch.
	Base  string
	Draft bool
}

// OpenPull opens a pull request as a person. It fails where GitHub would.
func (r *Repo) OpenPull(p NewPull) (*Thread, error) {
	defer r.lock()()
	pull := state.NewPull{Author: p.Author, Title: p.Title, Body: p.Body, Head: p.Head, Base: p.Base, Draft: p.Draft}
	if p.From != nil {
		pull.From = p.From.state
	}
	t, err := r.state.OpenPull(pull)
	if err != nil {
		return nil, err
	}
	return &Thread{t}, nil
}

// Pulls lists the pull requests, open or closed, oldest first.
func (r *Repo) Pulls() []*Thread {
	defer r.lock()()
	return threadHandles(state.Where(r.state.Threads, (*state.Thread).IsPull))
}

// Files lists the paths that the pull request shows as changed.
func (t *Thread) Files() ([]string, error) {
	defer t.lock()()
	names, err := t.state.Repo.Git().Diff(t.state.Info.BaseSHA, t.state.Info.HeadSHA, "--name-only", "-z")
	return strings.FieldsFunc(names, func(r rune) bool { return r == 0 }), err
}

// MarkReady takes a pull request out of draft, as a person.
func (t *Thread) MarkReady(user string) {
	defer t.lock()()
	if t.state.Info.Draft {
		t.state.Info.Draft = false
		t.state.Emit(user, state.Event{Action: "ready_for_review"})
	}
}

// Merge merges the pull request with a merge commit, as a person. The head branch stays.
func (t *Thread) Merge(user string) error {
	r := t.state.Repo
	defer t.lock()()
	if !t.state.IsPull() || t.state.Info.Closed {
		return errors.New("only an open pull request can be merged")
	}
	info := t.state.Info
	merge, err := r.Git().Merge(gitcli.NewCommit{
		Branch: info.Base, Parent: r.Tips[info.Base], Committer: user, When: r.Hub.Now(), Message: fmt.Sprintf("Merge pull request #%d", t.state.Number),
	}, info.HeadSHA)
	if err != nil {
		return err
	}
	t.state.Info.Merged, t.state.Info.MergeSHA = true, merge
	t.state.SetClosed(user, true)
	return r.SyncBranches(user)
}
