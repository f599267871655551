package config

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Setting is one value of a config as wbbot understood it, and where it came from.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"` // YAML, on one line
	File  string `json:"file,omitempty"`
	Line  int    `json:"line,omitempty"`
}

// Source is file:line, or "default".
func (s Setting) Source() string {
	if s.File == "" {
		return "default"
	}
	return fmt.Sprintf("%s:%d", s.File, s.Line)
}

// Settings lists every value that a file has set, and the defaults that are not empty.
func (m Merged) Settings() []Setting {
	l := &settingList{Merged: m}
	l.add("inherit", strconv.FormatBool(m.Inherit))
	l.add("who", scalar(m.Who))
	l.add("workbenches", list(m.Workbenches))
	l.add("deliver", scalar(m.Deliver))
	l.add("model", scalar(m.Model))
	l.add("effort", scalar(m.Effort))
	l.add("protected_paths", list(m.ProtectedPaths))
	l.add("commits.sign_off", strconv.FormatBool(m.SignOff))
	l.add("park_after", strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(m.ParkAfter.String()))
	l.add("limits.run_usd", usd(m.Limits.RunUSD))
	l.add("limits.day_usd", usd(m.Limits.DayUSD))
	l.add("limits.max_minutes", strconv.Itoa(m.Limits.MaxMinutes))
	l.add("limits.thread_runs_per_hour", strconv.Itoa(m.Limits.ThreadRunsPerHour))
	l.addEnvironment()
	l.addAliases()
	l.addRules("permissions.allow", m.Permissions.Allow)
	l.addRules("permissions.deny", m.Permissions.Deny)
	l.add("mentions", strconv.FormatBool(m.Mentions))
	l.add("own_pulls.reviews", strconv.FormatBool(m.OwnPulls.Reviews))
	l.add("own_pulls.ci_rounds", strconv.Itoa(m.OwnPulls.CIRounds))
	l.add("review.skip_paths", list(m.SkipPaths))
	l.addTriggers()
	l.addSchedules()
	return l.all
}

type settingList struct {
	Merged
	all []Setting
}

func (l *settingList) add(key, value string) { l.addFrom(key, key, value) }

// addFrom lists a value under key, as coming from where origin is written.
func (l *settingList) addFrom(origin, key, value string) {
	if place, written := l.places[origin]; written || value != "" {
		l.all = append(l.all, Setting{key, cmp.Or(value, "none"), place.File, place.Line})
	}
}

func (l *settingList) addEntries(key string, entries []string) {
	if len(entries) == 0 {
		l.add(key, "")
	}
	for i, entry := range entries {
		l.add(fmt.Sprintf("%s[%d]", key, i), entry)
	}
}

func (l *settingList) addEnvironment() {
	e := l.Environment
	if e.Image.Build == "" {
		l.add("environment.image", scalar(e.Image.Reference))
	}
	l.add("environment.image.build", scalar(e.Image.Build))
	l.add("environment.image.context", scalar(e.Image.Context))
	for _, name := range slices.Sorted(maps.Keys(e.Vars)) {
		l.add("environment.vars."+name, cmp.Or(scalar(e.Vars[name]), `""`))
	}
	l.add("environment.secrets", list(e.Secrets))
	l.add("environment.setup", scalar(e.Setup))
	l.add("environment.key_files", list(e.KeyFiles))
	l.add("environment.start", scalar(e.Start))
	l.add("verify", list(l.Verify))
}

func (l *settingList) addAliases() {
	for _, name := range slices.Sorted(maps.Keys(l.Aliases)) {
		alias, key := l.Aliases[name], "aliases."+name
		l.add(key+".workbench", scalar(alias.Workbench))
		l.add(key+".task", scalar(alias.Task))
		l.add(key+".deliver", scalar(alias.Deliver))
		l.add(key+".model", scalar(alias.Model))
		l.add(key+".effort", scalar(alias.Effort))
	}
}

func (l *settingList) addRules(key string, rules []Rule) {
	entries := make([]string, len(rules))
	for i, rule := range rules {
		entries[i] = mapping(pair{"action", scalar(rule.Action)}, pair{"resource", scalar(rule.Resource)})
	}
	l.addEntries(key, entries)
}

func (l *settingList) addTriggers() {
	entries := make([]string, len(l.Triggers))
	for i, t := range l.Triggers {
		entries[i] = mapping(pair{"events", list(t.Events)}, pair{"paths", list(t.Paths)}, pair{"label", scalar(t.Label)},
			pair{"checks", list(t.Checks)}, pair{"from", list(t.From)}, pair{"run", scalar(t.Run)}, pair{"task", scalar(t.Task)})
	}
	l.addEntries("triggers", entries)
}

// addSchedules gives each schedule the place of the whole list, whose entries for other repositories are left out.
func (l *settingList) addSchedules() {
	if len(l.Schedules) == 0 {
		l.add("schedules", "")
	}
	for i, s := range l.Schedules {
		l.addFrom("schedules", fmt.Sprintf("schedules[%d]", i), mapping(pair{"name", scalar(s.Name)}, pair{"cron", scalar(s.Cron)},
			pair{"timezone", scalar(s.Timezone)}, pair{"repos", list(s.Repos)}, pair{"run", scalar(s.Run)}, pair{"task", scalar(s.Task)},
			pair{"notify", list(s.Notify)}))
	}
}

// The functions below write YAML in its flow style. Each gives "" for an empty value.

var needsNoQuotes = regexp.MustCompile(`^(?:[\w./][\w./@=*-]*)?$`)

func scalar[Text ~string](text Text) string {
	if needsNoQuotes.MatchString(string(text)) {
		return string(text)
	}
	return strconv.Quote(string(text))
}

func usd(amount float64) string {
	if amount == 0 {
		return ""
	}
	return strconv.FormatFloat(amount, 'f', -1, 64)
}

func list[Text ~string](items []Text) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = scalar(item)
	}
	return enclose("[", written, "]")
}

type pair struct{ key, value string }

func mapping(pairs ...pair) string {
	var written []string
	for _, p := range pairs {
		if p.value != "" {
			written = append(written, p.key+": "+p.value)
		}
	}
	return enclose("{", written, "}")
}

func enclose(opening string, items []string, closing string) string {
	if len(items) == 0 {
		return ""
	}
	return opening + strings.Join(items, ", ") + closing
}
