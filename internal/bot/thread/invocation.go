package thread

import (
	"fmt"
	"time"

	"wbbot/config"
	"wbbot/internal/bot/command"
	"wbbot/internal/github/ghref"
)

// Cause is the way in which something was asked of the bot.
type Cause string

// The causes.
const (
	ByComment   Cause = "comment"
	ByButton    Cause = "button"  // on a check
	ByPage      Cause = "page"    // a button on a run's web page
	ByEvent     Cause = "event"   // which a trigger may match
	ByFailure   Cause = "failure" // of a check
	ByReview    Cause = "review"  // that requests changes to a pull request of the bot's
	ByFiring    Cause = "firing"  // of a schedule
	ByClosing   Cause = "closing" // of the thread
	ByUninstall Cause = "uninstall"
)

// IsCommand reports whether a person chose the command and its words.
func (c Cause) IsCommand() bool { return c == ByComment || c == ByPage }

// Origin says who asked for something, where and when.
type Origin struct {
	// Source identifies the event, and stays the same if GitHub delivers it again. Run IDs and idempotency keys derive
	// from it.
	Source string      `json:"source"`
	Cause  Cause       `json:"cause"`
	Actor  string      `json:"actor,omitempty"`
	At     time.Time   `json:"at"`
	Place  ghref.Place `json:"place,omitzero"`
}

// Before reports whether o certainly came before other. GitHub's times are in whole seconds, so two comments of the
// same kind are ordered by ID.
func (o Origin) Before(other Origin) bool {
	if o.Place.Kind != "" && o.Place.Kind == other.Place.Kind && o.Place.Kind != ghref.InReviewBody {
		return o.Place.ID < other.Place.ID
	}
	return o.At.Before(other.At)
}

// Invocation is one thing asked of the bot in a thread, whatever its cause.
type Invocation struct {
	Origin
	Repo       ghref.Repo `json:"repo"`
	Number     int        `json:"number"`
	IsPull     bool       `json:"is_pull,omitempty"`
	DeliveryID string     `json:"delivery_id,omitempty"`

	// Found is the command of a comment or a button.
	command.Found
	// OnPageOf is the ID of the run on whose page the command was given.
	OnPageOf string `json:"on_page_of,omitempty"`
	// Choices is an answer from that page's form, one list for each question. Unlike a comment's, it needs no parsing.
	Choices [][]string `json:"choices,omitempty"`
	// RequestsChanges is set if the command is in a review that requests changes to a pull request of the bot's.
	RequestsChanges bool `json:"requests_changes,omitempty"`
	// Lines is the place in the code that an inline comment is on, as path:line.
	Lines string `json:"lines,omitempty"`
	// DraftedAt is when an inline comment was written. It can be long before At, when its review was submitted.
	// For a command from a run's page, it is when that run was asked for.
	DraftedAt time.Time `json:"drafted_at,omitzero"`
	// HeadSHA is the commit that an event or a button was about.
	HeadSHA string       `json:"head_sha,omitempty"`
	Event   config.Event `json:"event,omitempty"`
	// Labels holds the label that was added or, for other events, all of the thread's.
	Labels  []string    `json:"labels,omitempty"`
	Failure FailedCheck `json:"failure,omitzero"`
	// MergedOwn is set when a pull request was closed by its merge, and came from a branch that is named like the bot's.
	MergedOwn bool    `json:"merged_own,omitempty"`
	Firing    *Firing `json:"firing,omitempty"`
	// Merge is set, with no Text, when /wb update has met conflicts that a run is to resolve.
	Merge *Merge `json:"merge,omitempty"`
}

// Ref identifies the invocation's thread.
func (i Invocation) Ref() Ref { return Ref{i.Repo.ID, i.Number} }

// ButtonID is the external ID of a run's check, which leads a click back to the run.
type ButtonID struct {
	Number, Tag int
	RunID       string
}

const buttonFormat = "wbbot/%d/r%d/%s"

func (b ButtonID) String() string { return fmt.Sprintf(buttonFormat, b.Number, b.Tag, b.RunID) }

// ParseButtonID reads what [ButtonID.String] wrote.
func ParseButtonID(text string) (b ButtonID, ok bool) {
	_, err := fmt.Sscanf(text, buttonFormat, &b.Number, &b.Tag, &b.RunID)
	return b, err == nil && b.Number > 0 && b.Tag > 0
}
