package webhooks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"wbbot/config"
	"wbbot/internal/bot/command"
	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/ghref"
	"wbbot/internal/workbenches"
)

// payload is the few fields that the bot reads, of all events.
type payload struct {
	delivery

	Action     string
	Sender     account
	Repository struct {
		ID            int64
		Name          string
		Owner         account
		DefaultBranch string `json:"default_branch"`
	}
	Installation struct {
		ID      int64
		Account account
	}
	Account account // that was renamed
	// The repositories of a new installation, and those added to one.
	Repositories repositories
	Added        repositories `json:"repositories_added"`

	Issue           subject
	PullRequest     subject `json:"pull_request"`
	Comment, Review comment
	Label           label

	CheckRun struct {
		ID               int64
		Name, Conclusion string
		ExternalID       string `json:"external_id"`
		HeadSHA          string `json:"head_sha"`
		App              struct{ ID int64 }
		Pulls            checkedPulls `json:"pull_requests"`
	} `json:"check_run"`
	CheckSuite struct {
		HeadSHA string `json:"head_sha"`
		App     struct{ ID int64 }
	} `json:"check_suite"`
	RequestedAction struct{ Identifier string } `json:"requested_action"`

	// Of a commit status.
	ID                  int64
	SHA, State, Context string

	Ref             string
	Forced, Created bool
	Commits         commits
}

type account struct {
	ghapp.Account
	Type string
}

type label struct{ Name string }

type subject struct {
	Number      int
	User        account
	UpdatedAt   time.Time `json:"updated_at"`
	Labels      labels
	Head        struct{ SHA, Ref string }
	Merged      bool
	PullRequest *struct{} `json:"pull_request"` // marks an issue that is a pull request
}

type comment struct {
	ID          int64
	NodeID      string `json:"node_id"`
	InReplyTo   int64  `json:"in_reply_to_id"`
	User        account
	Body        string
	State       string // of a review
	Path        string
	Line        int
	CreatedAt   time.Time `json:"created_at"`
	UpdatedAt   time.Time `json:"updated_at"`
	SubmittedAt time.Time `json:"submitted_at"`
}

func (p *payload) repo() ghref.Repo {
	return ghref.Repo{ID: p.Repository.ID, InstallationID: p.Installation.ID, Owner: p.Repository.Owner.Login, Name: p.Repository.Name}
}

func (p *payload) invocation(origin thread.Origin) *thread.Invocation {
	origin.Source = fmt.Sprintf("%d/%s", p.Repository.ID, origin.Source)
	return &thread.Invocation{
		Origin: origin, Repo: p.repo(), DeliveryID: p.id,
		Number: cmp.Or(p.PullRequest.Number, p.Issue.Number), IsPull: p.PullRequest.Number != 0 || p.Issue.PullRequest != nil,
	}
}

func (p *payload) comment() *Event {
	return p.command(p.Comment, ghref.Place{Kind: ghref.InConversation})
}

// reviewComment dates a command from when its review was submitted. The comment was created when it was drafted,
// perhaps hours earlier. No field is documented as the submission's time, but submitting updates both the comment
// and the pull request.
func (p *payload) reviewComment() *Event {
	event := p.command(p.Comment, ghref.Place{Kind: ghref.InReviewThread, ReviewThread: cmp.Or(p.Comment.InReplyTo, p.Comment.ID)})
	if event != nil {
		inv := event.Invocation
		inv.Lines = strings.TrimSuffix(fmt.Sprintf("%s:%d", p.Comment.Path, p.Comment.Line), ":0")
		inv.DraftedAt, inv.At = inv.At, slices.MaxFunc([]time.Time{inv.At, p.Comment.UpdatedAt, p.PullRequest.UpdatedAt}, time.Time.Compare)
	}
	return event
}

// review reads a review's command or, failing that, its request for changes to a pull request of the bot's.
func (p *payload) review() *Event {
	place := ghref.Place{Kind: ghref.InReviewBody}
	event := p.command(p.Review, place)
	if p.Review.State != changesRequested || p.Review.User.Type == "Bot" || p.PullRequest.User.Login != p.app.Login() {
		return event
	}
	if event != nil {
		event.Invocation.RequestsChanges = true
		return event
	}
	inv := p.written(p.Review, place)
	inv.Cause, inv.Above = thread.ByReview, strings.TrimSpace(p.Review.Body)
	return &Event{Invocation: inv}
}

func (p *payload) command(c comment, place ghref.Place) *Event {
	if c.User.Type == "Bot" {
		return nil
	}
	found, ok := command.Find(c.Body, p.app.Slug)
	if !ok {
		return nil
	}
	inv := p.written(c, place)
	inv.Found = found
	return &Event{Invocation: inv}
}

// written begins the invocation for a comment or a review.
func (p *payload) written(c comment, place ghref.Place) *thread.Invocation {
	place.ID, place.NodeID = c.ID, c.NodeID
	return p.invocation(thread.Origin{
		Source: fmt.Sprintf("%s/%d", place.Kind, c.ID), Cause: thread.ByComment,
		Actor: c.User.Login, At: cmp.Or(c.SubmittedAt, c.CreatedAt), Place: place,
	})
}

// change reads what happened to an issue or a pull request.
func (p *payload) change() *Event {
	s := p.Issue
	if p.name == "pull_request" {
		s = p.PullRequest
	}
	inv := p.invocation(thread.Origin{
		Source: fmt.Sprintf("%s/%d/%s", p.Action, s.Number, thread.Digest(fmt.Sprint(s.UpdatedAt.Unix(), s.Head.SHA, p.Label.Name))),
		Cause:  thread.ByEvent, Actor: p.Sender.Login, At: s.UpdatedAt,
	})
	inv.Event, inv.HeadSHA = config.Event(p.name+"."+p.Action), s.Head.SHA
	switch p.Action {
	case "closed":
		inv.Cause, inv.MergedOwn = thread.ByClosing, s.Merged && strings.HasPrefix(s.Head.Ref, workbenches.BranchPrefix)
	case "ready_for_review":
		inv.Event = config.PullOpened
	case "labeled":
		s.Labels = []label{p.Label}
	}
	for _, l := range s.Labels {
		inv.Labels = append(inv.Labels, l.Name)
	}
	return &Event{Invocation: inv}
}
