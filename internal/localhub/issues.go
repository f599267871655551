package localhub

import (
	"fmt"
	"slices"
	"time"

	"github.com/google/go-github/v62/github"
)

// Thread is an issue or a pull request.
type Thread struct {
	repo     *Repo
	id       int64
	number   int
	info     ThreadInfo
	headRepo *Repo // nil for an issue
	comments []*Comment
	reviews  []*Review
	labels   []string
}

// ThreadInfo is a thread's state at one moment.
type ThreadInfo struct {
	Author, Title, Body            string
	Closed, Locked                 bool
	CreatedAt, UpdatedAt, ClosedAt time.Time

	// The rest is set for pull requests only.
	Head, HeadSHA string
	Base, BaseSHA string
	Draft, Merged bool
	MergeSHA      string
}

// OpenIssue opens an issue as a person.
func (r *Repo) OpenIssue(author, title, body string) *Thread {
	defer r.hub.lock()()
	return r.addThread(ThreadInfo{Author: author, Title: title, Body: body}, nil)
}

func (r *Repo) addThread(info ThreadInfo, headRepo *Repo) *Thread {
	info.CreatedAt = r.hub.now()
	t := &Thread{repo: r, id: r.hub.nextID(), number: len(r.threads) + 1, info: info, headRepo: headRepo}
	r.threads = append(r.threads, t)
	t.announce(info.Author, event{Action: "opened"})
	return t
}

// Issues lists the issues, open or closed, oldest first.
func (r *Repo) Issues() []*Thread {
	defer r.hub.lock()()
	return slices.DeleteFunc(slices.Clone(r.threads), (*Thread).isPull)
}

// Number is the thread's number in its repository.
func (t *Thread) Number() int { return t.number }

// URL is the address that a person would open.
func (t *Thread) URL() string {
	if t.isPull() {
		return fmt.Sprintf("%s/pull/%d", t.repo.htmlURL(), t.number)
	}
	return fmt.Sprintf("%s/issues/%d", t.repo.htmlURL(), t.number)
}

// Info returns the thread's present state.
func (t *Thread) Info() ThreadInfo {
	defer t.repo.hub.lock()()
	return t.info
}

// Close closes the thread as a person.
func (t *Thread) Close(user string) {
	defer t.repo.hub.lock()()
	t.setClosed(user, true)
}

// Reopen opens a closed thread again as a person. A merged pull request stays closed.
func (t *Thread) Reopen(user string) {
	defer t.repo.hub.lock()()
	t.setClosed(user, t.info.Merged)
}

// Label adds a label as a person.
func (t *Thread) Label(user, name string) {
	defer t.repo.hub.lock()()
	if !slices.Contains(t.labels, name) {
		t.labels = append(t.labels, name)
		t.announce(user, event{Action: "labeled", Label: &github.Label{Name: &name}})
	}
}

// Lock makes the thread refuse the App's comments, edits and reactions.
func (t *Thread) Lock() {
	defer t.repo.hub.lock()()
	t.info.Locked = true
	t.announce(t.repo.owner, event{Action: "locked"})
}

func (t *Thread) isPull() bool { return t.headRepo != nil }

func (t *Thread) setClosed(user string, closed bool) {
	if t.info.Closed == closed {
		return
	}
	action := "reopened"
	t.info.Closed, t.info.ClosedAt = closed, time.Time{}
	if closed {
		action, t.info.ClosedAt = "closed", t.repo.hub.now()
	}
	t.announce(user, event{Action: action})
}

// announce sends the event for a change to the thread itself.
func (t *Thread) announce(sender string, e event) {
	t.info.UpdatedAt = t.repo.hub.now()
	if t.isPull() {
		e.Number, e.Pull = t.number, t.pullJSON()
		t.repo.emit("pull_request", sender, e)
		return
	}
	e.Issue = t.issueJSON()
	t.repo.emit("issues", sender, e)
}

func (t *Thread) state() string {
	if t.info.Closed {
		return "closed"
	}
	return "open"
}

func (t *Thread) apiURL(resource string) string {
	return fmt.Sprintf("%s/%s/%d", t.repo.apiURL(), resource, t.number)
}

func (t *Thread) issueJSON() *github.Issue {
	view := &github.Issue{
		ID:                new(t.id),
		Number:            new(t.number),
		Title:             new(t.info.Title),
		Body:              new(t.info.Body),
		State:             new(t.state()),
		Locked:            new(t.info.Locked),
		User:              t.repo.hub.userJSON(t.info.Author),
		AuthorAssociation: new(t.repo.association(t.info.Author)),
		Comments:          new(len(conversation.of(t))),
		CreatedAt:         stamp(t.info.CreatedAt),
		UpdatedAt:         stamp(t.info.UpdatedAt),
		ClosedAt:          stamp(t.info.ClosedAt),
		URL:               new(t.apiURL("issues")),
		HTMLURL:           new(t.URL()),
		RepositoryURL:     new(t.repo.apiURL()),
	}
	for _, name := range t.labels {
		view.Labels = append(view.Labels, &github.Label{Name: &name})
	}
	if t.isPull() {
		view.Draft = new(t.info.Draft)
		view.PullRequestLinks = &github.PullRequestLinks{URL: new(t.apiURL("pulls")), HTMLURL: view.HTMLURL}
	}
	return view
}
