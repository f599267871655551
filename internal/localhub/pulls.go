package localhub

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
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
	defer r.hub.lock()()
	return r.openPull(p)
}

func (r *Repo) openPull(p NewPull) (*Thread, error) {
	from, base := cmp.Or(p.From, r), cmp.Or(p.Base, DefaultBranch)
	info := ThreadInfo{
		Author: p.Author, Title: p.Title, Body: p.Body, Draft: p.Draft,
		Head: p.Head, HeadSHA: from.tips[p.Head], Base: base, BaseSHA: r.tips[base],
	}
	switch {
	case info.HeadSHA == "":
		return nil, invalid("PullRequest", "head", "There is no branch "+p.Head)
	case info.BaseSHA == "":
		return nil, invalid("PullRequest", "base", "There is no branch "+base)
	case slices.ContainsFunc(r.threads, func(t *Thread) bool { return t.isOpenFrom(from, p.Head) && t.info.Base == base }):
		return nil, invalid("PullRequest", "", fmt.Sprintf("A pull request already exists for %s:%s.", from.owner, p.Head))
	}
	if from != r {
		if err := r.fetch(from.Dir(), heads+p.Head); err != nil {
			return nil, err
		}
	}
	switch r.mergeBase(info.BaseSHA, info.HeadSHA) {
	case "":
		return nil, invalid("PullRequest", "", fmt.Sprintf("The %s branch has no history in common with %s", p.Head, base))
	case info.HeadSHA:
		return nil, invalid("PullRequest", "", fmt.Sprintf("No commits between %s and %s", base, p.Head))
	}
	if _, err := r.git("update-ref", pullRef(len(r.threads)+1), info.HeadSHA); err != nil {
		return nil, err
	}
	return r.addThread(info, from), nil
}

func pullRef(number int) string { return fmt.Sprintf("refs/pull/%d/head", number) }

func (t *Thread) isOpenFrom(r *Repo, branch string) bool {
	return !t.info.Closed && t.headRepo == r && t.info.Head == branch
}

// Pulls lists the pull requests, open or closed, oldest first.
func (r *Repo) Pulls() []*Thread {
	defer r.hub.lock()()
	return slices.DeleteFunc(slices.Clone(r.threads), func(t *Thread) bool { return !t.isPull() })
}

// updatePulls follows a branch that has moved or gone.
func (r *Repo) updatePulls(branch, pusher string) error {
	tip := r.tips[branch]
	for _, target := range r.hub.repos {
		for _, t := range target.threads {
			switch from := t.isOpenFrom(r, branch); {
			case tip == "" && (from || target == r && t.info.Base == branch):
				t.setClosed(pusher, true)
			case from:
				if err := target.fetch(r.Dir(), heads+branch+":"+pullRef(t.number)); err != nil {
					return err
				}
				before := t.info.HeadSHA
				t.info.HeadSHA, t.info.BaseSHA = tip, target.tips[t.info.Base]
				if err := t.trackComments(); err != nil {
					return err
				}
				t.announce(pusher, event{Action: "synchronize", Before: before, After: tip})
			}
		}
	}
	return nil
}

// MarkReady takes a pull request out of draft, as a person.
func (t *Thread) MarkReady(user string) {
	defer t.repo.hub.lock()()
	if t.info.Draft {
		t.info.Draft = false
		t.announce(user, event{Action: "ready_for_review"})
	}
}

// Merge merges the pull request with a merge commit, as a person. The head branch stays.
func (t *Thread) Merge(user string) error {
	r := t.repo
	defer r.hub.lock()()
	if !t.isPull() || t.info.Closed {
		return errors.New("only an open pull request can be merged")
	}
	base, head := r.tips[t.info.Base], t.info.HeadSHA
	tree, err := trimmed(r.git("merge-tree", "--write-tree", base, head))
	if err != nil {
		return err
	}
	cmd := gitCommand(r.Dir(), "-c", "user.name="+user, "-c", "user.email="+user+"@example.com",
		"commit-tree", "-p", base, "-p", head, "-m", fmt.Sprintf("Merge pull request #%d", t.number), tree)
	date := fmt.Sprintf("@%d +0000", r.hub.now().Unix())
	cmd.Env = append(cmd.Env, "GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date)
	merge, err := trimmed(output(cmd))
	if err != nil {
		return err
	}
	if _, err := r.git("update-ref", heads+t.info.Base, merge); err != nil {
		return err
	}
	t.info.Merged, t.info.MergeSHA = true, merge
	t.setClosed(user, true)
	return r.announcePushes(user)
}
