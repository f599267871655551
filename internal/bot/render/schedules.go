package render

import (
	"fmt"
	"strings"
	"time"

	"wbbot/config"
	"wbbot/internal/bot/thread"
	"wbbot/internal/text/markdown"
)

// Schedules answers /wb schedules.
func Schedules(schedules []thread.Schedule) string {
	if len(schedules) == 0 {
		return "This repository has no schedules. They go under `schedules` in `.github/wbbot.yml`."
	}
	rows := make([]string, len(schedules))
	for i, s := range schedules {
		var issue string
		if s.Issue != 0 {
			issue = fmt.Sprintf("#%d", s.Issue)
		}
		name := "`" + s.Name + "`"
		if s.FromOrg {
			name += " (the organization's)"
		}
		rows[i] = fmt.Sprintf("| %s | %s | %s | %s |", name, NextFiring(s), markdown.Text(lastFiring(s), 200), issue)
	}
	return "| Schedule | Next | Last | Thread |\n|---|---|---|---|\n" + strings.Join(rows, "\n")
}

// NextFiring says when a schedule fires next, in its own zone.
func NextFiring(s thread.Schedule) string {
	if s.Paused() {
		return "paused"
	}
	return InZone(s.Next, s.Timezone)
}

// lastFiring says, in plain text, how a schedule's latest firing went.
func lastFiring(s thread.Schedule) string {
	if s.Last.Planned.IsZero() {
		return "never"
	}
	return joined(", ", InZone(s.Last.Planned, s.Timezone)+": "+string(s.Last.Result), s.Last.Note)
}

// InZone words a time in the zone of a schedule.
func InZone(at time.Time, name string) string {
	if zone, err := time.LoadLocation(name); err == nil {
		at = at.In(zone)
	}
	return at.Format("Mon 2 Jan 2006, 15:04 MST")
}

// ScheduleIssue words the issue that is a schedule's thread.
func ScheduleIssue(s config.Schedule) (title, body string) {
	source, ending := "`.github/wbbot.yml`", "To end it, remove it from the config"
	if s.FromOrg {
		source, ending = "the organization's config", "To end it here, set `schedules: []` in `.github/wbbot.yml`"
	}
	return "Schedule: " + s.Name, blocks(
		fmt.Sprintf("The schedule `%s` of %s reports here, and its runs ask their questions here.", s.Name, source),
		fmt.Sprintf("`/wb schedules` shows when it fires next, and `/wb schedules run %s` fires it now. "+
			"%s: if this issue is closed, the next firing reopens it.", s.Name, ending))
}
