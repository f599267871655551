package localhub

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"
)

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

func editIssue(c *call) reply { return c.editThread("Issue", getIssue) }

func (c *call) editThread(resource string, answer endpoint) reply {
	t := c.thread
	input := struct{ Title, Body, State string }{t.info.Title, t.info.Body, t.state()}
	if !c.decode(&input) {
		return badJSON()
	}
	if err := checkThreadText(resource, input.Title, input.Body); err != nil {
		return failure(err)
	}
	if input.State != "closed" && (input.State != "open" || t.info.Merged) {
		return failure(invalid(resource, "state", "state cannot be changed to "+input.State))
	}
	var changes github.EditChange
	if input.Title != t.info.Title {
		changes.Title = &github.EditTitle{From: new(t.info.Title)}
	}
	if input.Body != t.info.Body {
		changes.Body = &github.EditBody{From: new(t.info.Body)}
	}
	if changes != (github.EditChange{}) {
		t.info.Title, t.info.Body = input.Title, input.Body
		t.announce(BotLogin, event{Action: "edited", Changes: &changes})
	}
	t.setClosed(BotLogin, input.State == "closed")
	return answer(c)
}
