package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"wbbot/config"
	"wbbot/internal/bot/command"
	"wbbot/internal/text/markdown"
)

// Help answers /wb help.
func Help(repo config.Merged, problem *config.Problem, workbenches []string) string {
	var commands, options, aliases []string
	for _, form := range command.Forms {
		if _, replaced := repo.Aliases[string(form.Verb)]; !replaced {
			commands = append(commands, fmt.Sprintf("| `%s` | %s |", form.Usage, form.Does))
		}
	}
	for _, option := range command.RunOptions {
		options = append(options, "`"+option.Usage()+"`")
	}
	for _, name := range slices.Sorted(maps.Keys(repo.Aliases)) {
		alias := repo.Aliases[name]
		line := fmt.Sprintf("`/wb %s [task]` runs %s", name, markdown.Code(alias.Workbench))
		if chosen := (command.Options{Model: alias.Model, Effort: alias.Effort}).String(); chosen != "" {
			line += " with " + markdown.Code(chosen)
		}
		aliases = append(aliases, line)
	}
	available := make([]string, len(workbenches))
	for i, name := range workbenches {
		available[i] = markdown.Code(name)
	}
	if repo.Mentions {
		commands = append(commands, "| the App's name after `@`, then any text | Asks a question, or asks for a change |")
	}
	return blocks(
		"| Comment | Does |\n|---|---|\n"+strings.Join(commands, "\n"),
		"Options of `run`: "+strings.Join(options, ", ")+". Anyone with "+string(repo.Who)+" access may use these.",
		"**Aliases**\n"+list(aliases, len(aliases), 10_000),
		"**Workbenches**\n"+cmp.Or(list(available, len(available), 5000), "None could be listed."),
		settings(repo.Settings(), problem))
}

// settings shows the config in force, folded. A code block keeps its text from being read as Markdown.
func settings(all []config.Setting, problem *config.Problem) string {
	lines := make([]string, len(all))
	for i, s := range all {
		lines[i] = fmt.Sprintf("%s: %s  # %s", s.Key, markdown.Shorten(s.Value, 500), s.Source())
	}
	var warning string
	if problem != nil {
		warning = "⚠️ " + markdown.Code(problem.File) + " is not valid, so no run can start. Its last valid version is shown below."
	}
	return blocks(warning, "<details><summary>The config, and where each value comes from</summary>",
		fence(strings.Join(lines, "\n"), "yaml", 30_000), "</details>")
}
