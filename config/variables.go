package config

import "regexp"

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,99}$`)

// reservedVariables are those that a repository may not set, since a run would then not work.
var reservedVariables = []struct {
	names  *regexp.Regexp
	reason string
}{
	{regexp.MustCompile(`^PATH$`), "wbbot sets it, and the programs that setup puts in ~/.local/bin are found first"},
	{regexp.MustCompile(`^(HOME|SHELL|PWD|XDG_(CONFIG|DATA|STATE)_HOME|WBBOT_.*|WORKBENCH_.*)$`), "wbbot and its agents depend on it"},
	{regexp.MustCompile(`(?i)_PROXY$`), "a run reaches the network only through wbbot's own proxy"},
	{regexp.MustCompile(`^(LD|DYLD)_`), "it would change how wbbot's own programs load; set it in the command that needs it"},
	{
		regexp.MustCompile(`^GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|NAMESPACE|EXEC_PATH|CONFIG.*|.*_DIRECTORY|.*_DIRECTORIES)$`),
		"wbbot takes a run's changes with git; use git config --global in setup",
	},
	{regexp.MustCompile(`^(OPENCODE|CLAUDE|ANTHROPIC|OPENAI|OPENROUTER)_`), "the agents read it; set it in the command that needs it"},
}

// variableFault says why a repository may not set a variable, as a cause for [yamlfile.Value.Fail]. It is empty if it may.
func variableFault(name string) string {
	if !variableName.MatchString(name) {
		return "is not a variable's name: use up to 100 letters, digits and underscores, and no digit first"
	}
	for _, reserved := range reservedVariables {
		if reserved.names.MatchString(name) {
			return "is reserved: " + reserved.reason
		}
	}
	return ""
}
