package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"wbbot/config/cronline"
	"wbbot/internal/text/yamlfile"
)

const maxSchedules = 100

// Schedule starts a run at planned times.
type Schedule struct {
	Name     string   `json:"name"`
	Cron     string   `json:"cron"`
	Timezone string   `json:"timezone,omitempty"`
	Run      string   `json:"run"`
	Task     string   `json:"task,omitempty"`
	Notify   []string `json:"notify,omitempty"`
	// FromOrg marks a schedule of the organization's config, which fires in many repositories.
	FromOrg bool `json:"from_org,omitempty"`
	// Repos are patterns of those repositories. They may name private ones, so a repository's own config lacks them.
	Repos []string `json:"-"`
}

// Line returns the schedule's firing times.
func (s Schedule) Line() (cronline.Line, error) {
	zone, err := cronline.Zone(s.Timezone)
	if err != nil {
		return cronline.Line{}, err
	}
	return cronline.Parse(s.Cron, zone)
}

// firesIn reports whether the schedule is for the repository owner/name. Without an owner, only names are compared.
func (s Schedule) firesIn(fullName string) bool {
	owner, name := splitOwner(strings.ToLower(fullName))
	return !s.FromOrg || slices.ContainsFunc(s.Repos, func(glob string) bool {
		ownerGlob, nameGlob := splitOwner(glob)
		return doublestar.MatchUnvalidated(nameGlob, name) && (owner == "" || ownerGlob == "" || doublestar.MatchUnvalidated(ownerGlob, owner))
	})
}

func splitOwner(fullName string) (owner, name string) {
	if owner, name, found := strings.Cut(fullName, "/"); found {
		return owner, name
	}
	return "", fullName
}

var (
	login       = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,38}(?:/[\w.-]{1,100})?$`)
	repoPattern = regexp.MustCompile(`^(?:[\w*?-]{1,100}/)?[\w.*?-]{1,100}$`)
)

func repoGlob(v yamlfile.Value) string {
	glob := strings.ToLower(strings.TrimSpace(v.Verbatim()))
	v.Require(repoPattern.MatchString(glob), `must be one repository's name, where * stands for any text; several go in a list, and ! is not supported`)
	return glob
}

func (r *reader) readSchedule(v yamlfile.Value) {
	if len(r.Schedules) == maxSchedules {
		v.Fail(fmt.Sprintf("is past the limit of %d schedules", maxSchedules))
		return
	}
	s := Schedule{FromOrg: v.File() == r.orgFile}
	var cron yamlfile.Value
	v.Fields(fields{
		"name": func(v yamlfile.Value) {
			s.Name = strings.ToLower(strings.TrimSpace(v.Text()))
			v.Require(shortName.MatchString(s.Name), "must be up to 50 letters, digits, dashes and underscores")
			v.Require(!slices.ContainsFunc(r.Schedules, func(other Schedule) bool { return other.Name == s.Name }), "is used twice")
		},
		"cron": func(v yamlfile.Value) { text(&s.Cron)(v); cron = v },
		"timezone": func(v yamlfile.Value) {
			if _, err := cronline.Zone(strings.TrimSpace(v.Text())); err != nil {
				v.Fail(err.Error())
			} else {
				text(&s.Timezone)(v)
			}
		},
		"repos": func(v yamlfile.Value) {
			v.Require(s.FromOrg, "is only for the organization's config, "+OrgPaths[0]+" in OWNER/"+OrgRepo)
			listOf(&s.Repos, repoGlob)(v)
		},
		"run":  workbench(&s.Run),
		"task": text(&s.Task),
		"notify": listOf(&s.Notify, func(v yamlfile.Value) string {
			name := strings.TrimPrefix(strings.TrimSpace(v.Text()), "@")
			v.Require(login.MatchString(name), "must be a GitHub login, or a team as org/team")
			return name
		}),
	})
	v.Require(s.Name != "", "needs a name")
	v.Require(s.Run != "", "needs run: a Workbench or an alias")
	v.Require(!s.FromOrg || len(s.Repos) > 0, `needs repos: the repositories to fire in, such as ["*"] or [api, "web-*"]`)
	if s.Cron == "" {
		v.Fail("needs a cron expression")
	} else if _, err := s.Line(); err != nil {
		cron.Fail(err.Error())
	}
	r.Schedules = append(r.Schedules, s)
}
