package ghapp

import (
	"time"

	"wbbot/internal/github/ghref"
)

// These types hold only the fields that wbbot reads. With go-github's, a field that we have no use for can fail a
// whole reply: its Repository cannot decode a custom property that is a list, and its pull requests, issues and
// checks all embed a Repository.

type repoJSON struct {
	ID            int64
	Name          string
	Owner         Account
	Archived      bool
	Private       bool      // an enterprise's internal repositories too
	DefaultBranch string    `json:"default_branch"`
	PushedAt      time.Time `json:"pushed_at"`
}

func (r repoJSON) installed(installationID int64) Installed {
	return Installed{ghref.Repo{ID: r.ID, InstallationID: installationID, Owner: r.Owner.Login, Name: r.Name}, r.Owner, r.PushedAt, r.Private}
}

type repoPage struct{ Repositories []repoJSON }

func (p repoPage) items() []repoJSON { return p.Repositories }

// numberJSON is an issue or a pull request of which only the number matters.
type numberJSON struct{ Number int }

// threadJSON is an issue or a pull request.
type threadJSON struct {
	Number             int
	Title, Body, State string
	URL                string `json:"html_url"`
	User               Account
	Comments           int
	Labels             []struct{ Name string }
	Locked             bool
	CreatedAt          time.Time `json:"created_at"`
	UpdatedAt          time.Time `json:"updated_at"`
	// PullRequest marks a pull request among issues.
	PullRequest *struct{} `json:"pull_request"`
}

type pullJSON struct {
	threadJSON
	Draft, Merged  bool
	ReviewComments int `json:"review_comments"`
	ChangedFiles   int `json:"changed_files"`
	Head, Base     struct {
		Ref, SHA string
		Repo     repoJSON // zero once a fork is deleted
	}
}

type checkJSON struct {
	ID               int64
	Name, Conclusion string
	ExternalID       string `json:"external_id"`
	App              struct {
		ID   int64
		Slug string
	}
	Output struct {
		Title, Summary string
		Annotations    int `json:"annotations_count"`
	}
}

type checkPage struct {
	CheckRuns []checkJSON `json:"check_runs"`
}

func (p checkPage) items() []checkJSON { return p.CheckRuns }

type statusJSON struct {
	State, Context, Description string
	TargetURL                   string `json:"target_url"`
}

type statusPage struct{ Statuses []statusJSON }

func (p statusPage) items() []statusJSON { return p.Statuses }

type installationJSON struct {
	ID          int64
	Account     Account
	Permissions Access
	SuspendedAt string `json:"suspended_at"`
}

func (in installationJSON) installation() Installation {
	return Installation{in.ID, in.Account, in.Permissions}
}

type installationPage struct{ Installations []installationJSON }

func (p installationPage) items() []installationJSON { return p.Installations }
