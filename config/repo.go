// Package config holds what people configure: the server's [Settings], from
// the environment, and a repository's [Repo], from .github/wbbot.yml and its organization's defaults.
//
// Whatever it returns without an error is valid in full. An error names the variable, or the
// line and key, and the cause.
package config

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/manifest"
)

// Paths are the names that a repository's config may have.
var Paths = []string{".github/wbbot.yml", ".github/wbbot.yaml"}

// Bounds that no config or option can pass.
const (
	MaxRepoBytes      = 256 << 10
	LongestRunMinutes = 1440
)

// Repo is a repository's config, with the defaults filled in.
type Repo struct {
	Inherit        bool // its organization's config gives it defaults
	Who            Role
	Workbenches    []string // globs; nil allows the repository's own, the organization's and the bundled ones
	Deliver        Deliver  // empty leaves it to the kind of thread
	Model          string   // lab/model, for the bundled agents; empty leaves it to the operator
	Effort         workbenches.Effort
	ProtectedPaths []string
	SignOff        bool // commits.sign_off
	ParkAfter      time.Duration
	Limits         Limits
	Environment    Environment
	Verify         []string // commands that a patch must pass
	Aliases        map[string]Alias
	Permissions    Permissions
	Mentions       bool // a comment that begins with the App's name is for the bot
	OwnPulls       OwnPulls
	SkipPaths      []string // review.skip_paths
	Triggers       []Trigger
	Schedules      []Schedule
}

// DefaultRepo is the config of a repository that has no file.
func DefaultRepo() Repo {
	return Repo{
		Inherit:        true,
		Who:            Write,
		ProtectedPaths: []string{".github/**", manifest.Folder + "/**", "**/CODEOWNERS"},
		ParkAfter:      15 * time.Minute,
		Limits:         Limits{MaxMinutes: 60, ThreadRunsPerHour: 10},
		Mentions:       true,
		Aliases: map[string]Alias{
			"assist": {Workbench: "assist"},
			"review": {Workbench: "ai-review"},
			"fix":    {Workbench: "fix"},
		},
	}
}

// Role is a person's permission on a repository.
type Role string

// The roles that may be allowed to command the bot.
const (
	Write    Role = "write"
	Maintain Role = "maintain"
	Admin    Role = "admin"
)

var roles = []Role{Write, Maintain, Admin}

// AtLeast reports whether r includes needed. Any other role, such as read, includes none.
func (r Role) AtLeast(needed Role) bool {
	rank := slices.Index(roles, r)
	return rank >= 0 && rank >= slices.Index(roles, needed)
}

// Deliver says where a completed run's changes go.
type Deliver string

// The places.
const (
	DeliverNone   Deliver = "none"
	DeliverBranch Deliver = "branch"
	DeliverPR     Deliver = "pr"
	DeliverApply  Deliver = "apply"
)

// Deliveries lists every [Deliver].
var Deliveries = []Deliver{DeliverNone, DeliverBranch, DeliverPR, DeliverApply}

// Limits bound a repository's runs. An amount of zero leaves it to the operator's ceiling.
type Limits struct {
	RunUSD            float64
	DayUSD            float64
	MaxMinutes        int
	ThreadRunsPerHour int
}

// Alias is a short name for a Workbench with a task.
type Alias struct {
	Workbench string
	Task      string
	Deliver   Deliver
	Model     string
	Effort    workbenches.Effort
}

// Permissions are permanent answers to what agents ask.
type Permissions struct {
	Allow []Rule `json:"allow,omitempty"`
	Deny  []Rule `json:"deny,omitempty"`
}

// Rule matches a permission request. In both fields, * stands for any text.
type Rule struct {
	Action   string `json:"action"`
	Resource string `json:"resource"`
}

var workbenchReference = regexp.MustCompile(`^(?:[a-z0-9][a-z0-9-]*/)?[a-z0-9][a-z0-9-]*(?:@[0-9A-Za-z.+-]+)?$`)

// IsWorkbench reports whether text has the form name, org/name, either with @version, or ./name.
func IsWorkbench(text string) bool {
	if name, isOwn := strings.CutPrefix(text, manifest.OwnPrefix); isOwn {
		return manifest.IsOwnName(name)
	}
	return len(text) <= 200 && workbenchReference.MatchString(text)
}
