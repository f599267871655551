package localhub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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
	if t.isPull() {
		view.Draft = new(t.info.Draft)
		view.PullRequestLinks = &github.PullRequestLinks{URL: new(t.apiURL("pulls")), HTMLURL: view.HTMLURL}
	}
	return view
}

func onThread(e endpoint) endpoint {
	return func(c *call) reply {
		number := c.number("number")
		if number < 1 || number > int64(len(c.repo.threads)) {
			return notFound()
		}
		c.thread = c.repo.threads[number-1]
		return e(c)
	}
}

// threads lists those in the state asked for that match, newest first unless asked otherwise.
func (c *call) threads(matches func(*Thread) bool) []*Thread {
	state := cmp.Or(c.query("state"), "open")
	found := slices.DeleteFunc(slices.Clone(c.repo.threads), func(t *Thread) bool {
		return state != "all" && state != t.state() || !matches(t)
	})
	if c.query("direction") != "asc" {
		slices.Reverse(found)
	}
	return found
}

func getIssue(c *call) reply { return ok(c.thread.issueJSON()) }

func listIssues(c *call) reply {
	creator := c.query("creator")
	found := c.threads(func(t *Thread) bool { return creator == "" || strings.EqualFold(creator, t.info.Author) })
	return paged(c, found, (*Thread).issueJSON)
}

func checkThreadText(resource, title, body string) error {
	if strings.TrimSpace(title) == "" {
		return invalid(resource, "title", "title can't be blank")
	}
	return checkLength(resource, body)
}

func createIssue(c *call) reply {
	var input github.IssueRequest
	if !c.decode(&input) {
		return badJSON()
	}
	if err := checkThreadText("Issue", input.GetTitle(), input.GetBody()); err != nil {
		return failure(err)
	}
	return created(c.repo.addThread(ThreadInfo{Author: BotLogin, Title: input.GetTitle(), Body: input.GetBody()}, nil).issueJSON())
}

func editIssue(c *call) reply {
	t := c.thread
	input := struct{ Title, Body, State string }{t.info.Title, t.info.Body, t.state()}
	if !c.decode(&input) {
		return badJSON()
	}
	if err := checkThreadText("Issue", input.Title, input.Body); err != nil {
		return failure(err)
	}
	if input.State != "closed" && (input.State != "open" || t.info.Merged) {
		return failure(invalid("Issue", "state", "state cannot be changed to "+input.State))
	}
	if input.Title != t.info.Title || input.Body != t.info.Body {
		t.info.Title, t.info.Body = input.Title, input.Body
		t.announce(BotLogin, event{Action: "edited"})
	}
	t.setClosed(BotLogin, input.State == "closed")
	return ok(t.issueJSON())
}
