package webhooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/ghref"
)

// Event is the part of a delivery that the bot acts on. Exactly one of Invocation, Rerun, Failure, Reconfigured and
// Reinstalled is set.
type Event struct {
	Account ghapp.Account // the owner of the repository or installation

	Invocation *thread.Invocation
	Rerun      *Rerun
	Failure    *Failure
	// Reconfigured is a repository whose config may have changed.
	Reconfigured *ghref.Repo
	// Reinstalled is an installation whose repositories may have changed.
	Reinstalled int64
	// Granted are the repositories that the installation has just been given access to.
	Granted []int64
}

// kind is one of GitHub's events that the bot listens to.
type kind struct {
	actions []string // nil for all
	// mayMatter is a quick look at the body, which spares parsing most deliveries. It may be nil.
	mayMatter func(delivery) bool
	read      func(*payload) *Event
}

var kinds = map[string]kind{
	"issue_comment":               {[]string{"created"}, delivery.mayAddressBot, (*payload).comment},
	"pull_request_review_comment": {[]string{"created"}, delivery.mayAddressBot, (*payload).reviewComment},
	"pull_request_review":         {[]string{"submitted"}, delivery.mayAskForWork, (*payload).review},
	"pull_request":                {[]string{"opened", "reopened", "ready_for_review", "synchronize", "labeled", "closed"}, nil, (*payload).change},
	"issues":                      {[]string{"opened", "labeled", "closed"}, nil, (*payload).change},
	"check_run":                   {[]string{"requested_action", "rerequested", "completed"}, nil, (*payload).checkRun},
	"status":                      {nil, nil, (*payload).status},
	"check_suite":                 {[]string{"rerequested"}, nil, (*payload).rerun},
	"push":                        {nil, nil, (*payload).push},
	"repository":                  {[]string{"renamed", "transferred", "edited", "archived", "unarchived", "deleted", "publicized", "privatized"}, nil, (*payload).repository},
	"installation":                {nil, nil, (*payload).installation},
	"installation_target":         {[]string{"renamed"}, nil, (*payload).installation},
	"installation_repositories":   {nil, nil, (*payload).installation},
}

// wanted reports whether the bot handles an event with this action.
func wanted(name, action string) bool {
	k, known := kinds[name]
	return known && (k.actions == nil || slices.Contains(k.actions, action))
}

// maxCommentBytes is four times GitHub's limit. Reading a comment takes memory for each of its lines.
const maxCommentBytes = 1 << 20

// GitHub sends "action" as the first key, so an unwanted action can be dropped without parsing the body.
var leadingAction = regexp.MustCompile(`^\{\s*"action":\s*"(\w+)"`)

// delivery is an event as GitHub sends it.
type delivery struct {
	name, id string
	body     []byte
	at       time.Time
	app      ghapp.Identity // that it was sent to
}

// parse returns nil for a delivery that the bot ignores.
func (d delivery) parse() (*Event, error) {
	name, body := d.name, bytes.TrimSpace(d.body)
	if name == "" {
		return nil, errors.New("X-GitHub-Event is missing")
	}
	if !bytes.HasPrefix(body, []byte("{")) || !bytes.HasSuffix(body, []byte("}")) {
		return nil, errors.New("the body is not a JSON object: set the webhook's content type to application/json")
	}
	k, known := kinds[name]
	if !known || k.mayMatter != nil && !k.mayMatter(d) {
		return nil, nil
	}
	if action := leadingAction.FindSubmatch(body[:min(len(body), 100)]); action != nil && !wanted(name, string(action[1])) {
		return nil, nil
	}
	p := &payload{delivery: d}
	if err := json.Unmarshal(body, p); err != nil {
		return nil, fmt.Errorf("the body is not a valid %s event: %w", name, err)
	}
	if !wanted(name, p.Action) {
		return nil, nil
	}
	if max(len(p.Comment.Body), len(p.Review.Body)) > maxCommentBytes {
		return nil, errors.New("the comment is longer than GitHub allows")
	}
	event := k.read(p)
	if event == nil {
		return nil, nil
	}
	event.Account = cmp.Or(p.Repository.Owner, p.Installation.Account, p.Account).Account
	return event, p.check(event)
}

func (p *payload) check(event *Event) error {
	var missing string
	switch inv := event.Invocation; {
	case p.Installation.ID == 0:
		missing = "installation, so it is not from a GitHub App"
	case event.Reinstalled == 0 && (p.Repository.ID == 0 || p.Repository.Name == ""):
		missing = "repository"
	case inv != nil && inv.Number == 0:
		missing = "issue or pull request"
	case inv != nil && (inv.Actor == "" || inv.At.IsZero() || inv.Cause == thread.ByComment && inv.Place.ID == 0):
		missing = "author, time or comment ID"
	case event.Rerun != nil && (event.Rerun.Actor == "" || !plumbing.IsHash(event.Rerun.HeadSHA)):
		missing = "sender or commit"
	case event.Failure != nil && !plumbing.IsHash(event.Failure.Failure.Commit):
		missing = "commit"
	default:
		return nil
	}
	return fmt.Errorf("the %s event names no %s", p.name, missing)
}

func (p *payload) push() *Event {
	touched := p.Forced || p.Created || p.Commits.mayTouchConfig
	if !touched || p.Ref != "refs/heads/"+p.Repository.DefaultBranch {
		return nil
	}
	return &Event{Reconfigured: new(p.repo())}
}

func (p *payload) repository() *Event {
	if p.Action == "edited" { // perhaps its default branch
		return &Event{Reconfigured: new(p.repo())}
	}
	return p.installation()
}

func (p *payload) installation() *Event {
	event := &Event{Reinstalled: p.Installation.ID}
	for _, repo := range slices.Concat(p.Repositories, p.Added) {
		event.Granted = append(event.Granted, repo.ID)
	}
	return event
}
