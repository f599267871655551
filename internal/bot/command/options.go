package command

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"wbbot/config"
	"wbbot/internal/text/spelling"
	"wbbot/internal/workbenches"
)

// Options are the settings of one run. A zero field was not given.
type Options struct {
	Ref        string             `json:"ref,omitempty"`
	Branch     string             `json:"branch,omitempty"`
	Project    string             `json:"project,omitempty"`
	Worker     string             `json:"worker,omitempty"`
	Connection string             `json:"connection,omitempty"`
	Model      string             `json:"model,omitempty"`
	Effort     workbenches.Effort `json:"effort,omitempty"`
	MaxMinutes int                `json:"max_minutes,omitempty"`
	MaxCostUSD float64            `json:"max_cost_usd,omitempty"`
	Deliver    config.Deliver     `json:"deliver,omitempty"`
	Full       bool               `json:"full,omitempty"`
}

// String writes the options as they would be typed.
func (o Options) String() string {
	var words []string
	for _, option := range [][2]string{
		{"ref", o.Ref}, {"branch", o.Branch}, {"project", o.Project}, {"worker", o.Worker}, {"connection", o.Connection},
		{"model", o.Model}, {"effort", string(o.Effort)},
		{"max-minutes", number(float64(o.MaxMinutes))}, {"max-cost", number(o.MaxCostUSD)}, {"deliver", string(o.Deliver)},
	} {
		if name, value := option[0], option[1]; strings.ContainsFunc(value, isBlank) {
			words = append(words, "--"+name, `"`+value+`"`)
		} else if value != "" {
			words = append(words, "--"+name, value)
		}
	}
	if o.Full {
		words = append(words, "--full")
	}
	return strings.Join(words, " ")
}

func number(n float64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}

// Option describes one option of /wb run.
type Option struct {
	Name  string
	Value string // empty for a switch, which takes none
	Does  string

	wants string // what a valid value is, for an option whose set can fail
	set   func(o *Options, value string) (valid bool)
	// likeProse marks a name that a task may well begin with, or resemble: "—more tests", "—model names are wrong".
	// After anything but "--" it is an option only if "=" or a valid value follows.
	likeProse bool
}

// Usage shows the option with its value.
func (o Option) Usage() string { return strings.TrimSpace("--" + o.Name + " " + o.Value) }

// RunOptions lists the options of /wb run.
var RunOptions = []Option{
	{Name: "ref", Value: "REF", Does: "Runs on this branch, tag or commit.",
		set: func(o *Options, v string) bool { o.Ref = v; return true }},
	{Name: "branch", Value: "NAME", Does: "Names the run's branch `workbenches/NAME`.",
		wants: "up to 100 letters, digits, dots, dashes and underscores that git accepts as a branch, not starting with `wbs_`",
		set: func(o *Options, v string) bool {
			o.Branch = strings.TrimPrefix(v, "workbenches/")
			return branchName.MatchString(o.Branch) && !badBranch.MatchString(o.Branch)
		}},
	{Name: "project", Value: "NAME", Does: "Tracks the run in this project of the platform.",
		set: func(o *Options, v string) bool { o.Project = v; return true }},
	{Name: "worker", Value: "SLUG", Does: "Runs on this worker.",
		set: func(o *Options, v string) bool { o.Worker = v; return true }},
	{Name: "connection", Value: "PROVIDER", Does: "Uses this model provider.",
		set: func(o *Options, v string) bool { o.Connection = v; return true }},
	{Name: "model", Value: "LAB/MODEL", Does: "Gives a bundled agent this model.",
		wants: "`lab/model`, such as `anthropic/claude-sonnet-5-5`", likeProse: true,
		set: func(o *Options, v string) (valid bool) {
			o.Model, valid = config.ParseModel(strings.TrimRight(v, ".,:"))
			return valid
		}},
	{Name: "effort", Value: "LEVEL", Does: "Says how hard the model reasons: `low`, `medium`, `high` or `max`.",
		wants: "`low`, `medium`, `high` or `max`", likeProse: true,
		set: func(o *Options, v string) bool {
			o.Effort = workbenches.Effort(keyword(v))
			return slices.Contains(workbenches.Efforts, o.Effort)
		}},
	{Name: "max-minutes", Value: "N", Does: "Stops the run after this many minutes.",
		wants: "a whole number from 1 to 1440",
		set: func(o *Options, v string) bool {
			o.MaxMinutes, _ = strconv.Atoi(strings.TrimSuffix(v, "."))
			return o.MaxMinutes >= 1 && o.MaxMinutes <= config.LongestRunMinutes
		}},
	{Name: "max-cost", Value: "USD", Does: "Stops the run once it has cost this many dollars.",
		wants: "an amount of dollars above zero, such as `2` or `0.50`",
		set: func(o *Options, v string) (valid bool) {
			o.MaxCostUSD, valid = config.ParseUSD(strings.TrimSuffix(v, "."))
			return valid
		}},
	{Name: "deliver", Value: "WHERE", Does: "Says where changes go: `none`, `branch`, `pr` or `apply`.",
		wants: "`none`, `branch`, `pr` or `apply`",
		set: func(o *Options, v string) bool {
			o.Deliver = config.Deliver(keyword(v))
			return slices.Contains(config.Deliveries, o.Deliver)
		}},
	{Name: "full", Does: "Reviews the whole pull request, and not only what is new since the last review.", likeProse: true,
		set: func(o *Options, v string) bool { o.Full = true; return v == "" }},
}

var (
	branchName  = regexp.MustCompile(`^[A-Za-z0-9._-]{1,100}$`)
	badBranch   = regexp.MustCompile(`^(wbs_|\.|-)|\.\.|\.(lock)?$`)
	optionStart = regexp.MustCompile(`^([` + dashes + `]{1,2})([A-Za-z][A-Za-z_-]*)(=?)`)
)

// read takes the options at the start of text and returns what follows them.
func (o *Options) read(text string) (string, error) {
	var seen []string
	for {
		start := strings.TrimLeftFunc(text, isBlank)
		if word, rest := nextWord(start); word == "--" {
			return rest, nil
		}
		match := optionStart.FindStringSubmatch(start)
		if match == nil {
			return text, nil
		}
		name := strings.ReplaceAll(strings.ToLower(match[2]), "_", "-")
		option, isClose := nearestOption(name)
		try := "/wb run WORKBENCH " + option.Usage() + " [task]"
		value, rest, ok := nextValue(start[len(match[0]):])
		isProse := !isClose || option.likeProse && match[3] == "" && !option.set(&Options{}, value)
		switch {
		case isProse && match[1] != "--":
			return text, nil // a dash that starts the task
		case option.Name != name:
			if !isClose {
				try = "/wb " + string(Help)
			}
			return "", &Mistake{"%s is not an option. To start a task with dashes, put `--` before it.", "--" + name, try}
		case slices.Contains(seen, name):
			return "", &Mistake{"%s is given twice.", "--" + name, try}
		}
		if option.Value == "" {
			word, after := nextWord(start)
			if value, rest, ok = "", after, true; keyword(word) != strings.ToLower(match[1]+match[2]) {
				return "", &Mistake{"%s takes no value.", "--" + name, try}
			}
		}
		if !ok || optionStart.MatchString(value) {
			return "", &Mistake{"%s needs a value, with both its quotes if it has spaces.", "--" + name, try}
		}
		if !option.set(o, value) {
			return "", &Mistake{"`--" + name + "` takes " + option.wants + ", not %s.", value, try}
		}
		seen, text = append(seen, name), rest
	}
}

func nearestOption(name string) (Option, bool) {
	names := make([]string, len(RunOptions))
	for i, option := range RunOptions {
		names[i] = option.Name
	}
	nearest, isClose := spelling.Nearest(name, names)
	return RunOptions[slices.Index(names, nearest)], isClose
}
