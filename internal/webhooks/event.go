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

// Event is the part of a delivery that the bot acts on. Exactly one of Invocation, Rerun, Reconfigured and
// Reinstalled is set.
type Event struct {
	Account ghapp.Account // the owner of the repository or installation

	Invocation *thread.Invocation
	Rerun      *Rerun
	// Reconfigured is a repository whose config may have changed.
	Reconfigured *ghref.Repo
	// Reinstalled is an installation whose repositories may have changed.
	Reinstalled int64
	// Granted are the repositories that the installation has just been given access to.
	Granted []int64
}

// Rerun is a click on "Re-run all checks". GitHub names only the commit, so the bot must look up the runs.
type Rerun struct {
	thread.Invocation       // without a thread or a command
	AppID             int64 // whose checks are meant
}

// kind is one of GitHub's events that the bot listens to.
type kind struct {
	actions      []string // nil for all
	needsCommand bool
	read         func(*payload) *Event
}

var kinds = map[string]kind{
	"issue_comment":               {[]string{"created"}, true, (*payload).comment},
	"pull_request_review_comment": {[]string{"created"}, true, (*payload).reviewComment},
	"pull_request_review":         {[]string{"submitted"}, true, (*payload).review},
	"pull_request":                {[]string{"opened", "reopened", "ready_for_review", "synchronize", "labeled", "closed"}, false, (*payload).change},
	"issues":                      {[]string{"opened", "labeled", "closed"}, false, (*payload).change},
	"check_run":                   {[]string{"requested_action", "rerequested"}, false, (*payload).click},
	"check_suite":                 {[]string{"rerequested"}, false, (*payload).rerun},
	"push":                        {nil, false, (*payload).push},
	"repository":                  {[]string{"renamed", "transferred", "edited", "archived", "unarchived", "deleted"}, false, (*payload).repository},
	"installation":                {nil, false, (*payload).installation},
	"installation_target":         {[]string{"renamed"}, false, (*payload).installation},
	"installation_repositories":   {nil, false, (*payload).installation},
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
	if !known || k.needsCommand && !mayHoldCommand(body) {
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

// mayHoldCommand reports whether body contains "/wb", ignoring case. It searches for the w rather than the slash,
// which is faster because payloads are full of URLs.
func mayHoldCommand(body []byte) bool {
	for _, w := range []byte("wW") {
		for at := 0; ; {
			skipped := bytes.IndexByte(body[at+1:], w)
			if at += 1 + skipped; skipped < 0 || at+1 == len(body) {
				break
			}
			if body[at-1] == '/' && (body[at+1] == 'b' || body[at+1] == 'B') {
				return true
			}
		}
	}
	return false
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
