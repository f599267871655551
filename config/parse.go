package config

import (
	"errors"
	"regexp"
	"slices"

	"wbbot/internal/text/yamlfile"
	"wbbot/internal/workbenches"
)

// ErrTooLarge refuses a config of more than [MaxRepoBytes].
var ErrTooLarge = errors.New("the file is larger than 256 kB")

// CommandWords cannot name an alias. A newer verb is not among them, since a config may already have an alias of its
// name. That alias then wins.
var CommandWords = []string{
	"run", "answer", "allow", "deny", "send", "steer", "queue", "cancel",
	"apply", "changes", "retry", "status", "schedules", "help",
}

var shortName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,49}$`)

// fields maps each known key to what reads its value.
type fields = map[string]func(yamlfile.Value)

// ParseRepo reads a repository's file by itself. The error lists each mistake on a line of its own.
func ParseRepo(content []byte) (Repo, error) {
	merged, err := Files{Own: File{Name: Paths[0], Content: content}}.Parse()
	if err != nil {
		return Repo{}, err.Err
	}
	return merged.Repo, nil
}

// reader reads a repository's file, an organization's, or one merged over the other.
type reader struct {
	Repo
	orgFile string
}

func (r *reader) read(file yamlfile.Value) {
	file.Fields(fields{
		"inherit": func(v yamlfile.Value) {
			flag(&r.Inherit)(v)
			v.Require(v.File() != r.orgFile, "is for a repository's own file, to ignore this one")
		},
		"who":             oneOf(&r.Who, roles),
		"workbenches":     listOf(&r.Workbenches, workbenchGlob),
		"deliver":         oneOf(&r.Deliver, Deliveries),
		"model":           model(&r.Model),
		"effort":          oneOf(&r.Effort, workbenches.Efforts),
		"protected_paths": listOf(&r.ProtectedPaths, pathGlob),
		"commits":         func(v yamlfile.Value) { v.Fields(fields{"sign_off": flag(&r.SignOff)}) },
		"park_after":      duration(&r.ParkAfter),
		"limits":          r.Limits.read,
		"environment":     r.Environment.read,
		"verify":          r.readVerify,
		"aliases":         func(v yamlfile.Value) { v.Names(r.readAlias) },
		"permissions":     r.Permissions.read,
		"mentions":        flag(&r.Mentions),
		"own_pulls":       r.OwnPulls.read,
		"review":          func(v yamlfile.Value) { v.Fields(fields{"skip_paths": listOf(&r.SkipPaths, pathGlob)}) },
		"triggers": func(v yamlfile.Value) {
			listOf(&r.Triggers, readTrigger)(v)
			requireAtMost(v, len(r.Triggers), maxTriggers)
		},
		"schedules": func(v yamlfile.Value) { v.Each(r.readSchedule) },
	})
}

func (l *Limits) read(v yamlfile.Value) {
	v.Fields(fields{
		"run_usd":              dollars(&l.RunUSD),
		"day_usd":              dollars(&l.DayUSD),
		"max_minutes":          count(&l.MaxMinutes, 1, LongestRunMinutes),
		"thread_runs_per_hour": count(&l.ThreadRunsPerHour, 1, 1000),
	})
}

func (r *Repo) readAlias(name string, v yamlfile.Value) {
	v.Require(shortName.MatchString(name) && IsWorkbench(name), "needs a name of up to 50 letters, digits and dashes")
	v.Require(!slices.Contains(CommandWords, name), "has the name of a command")
	var alias Alias
	v.Fields(fields{
		"workbench": workbench(&alias.Workbench),
		"task":      text(&alias.Task),
		"deliver":   oneOf(&alias.Deliver, Deliveries),
		"model":     model(&alias.Model),
		"effort":    oneOf(&alias.Effort, workbenches.Efforts),
	})
	v.Require(alias.Workbench != "", "needs a workbench")
	r.Aliases[name] = alias
}

func (p *Permissions) read(v yamlfile.Value) {
	v.Fields(fields{
		"allow": listOf(&p.Allow, readRule),
		"deny":  func(v yamlfile.Value) { v.EachOfBoth(func(v yamlfile.Value) { p.Deny = append(p.Deny, readRule(v)) }) },
	})
}

func readRule(v yamlfile.Value) Rule {
	var rule Rule
	v.Fields(fields{"action": text(&rule.Action), "resource": text(&rule.Resource)})
	v.Require(rule.Action != "" && rule.Resource != "", `needs an action and a resource; "*" stands for any`)
	return rule
}
