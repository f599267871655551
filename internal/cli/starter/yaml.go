package starter

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	plainScalar = regexp.MustCompile(`^[a-z.][ -~]*$`)
	notPlain    = regexp.MustCompile(`: | #|[: ]$|^(true|false|null)$`)
)

func scalar(text string) string {
	if plainScalar.MatchString(text) && !notPlain.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

// yaml writes the config by hand, for the sake of its comments. A key with no value is shown as an example.
func (d *draft) yaml() string {
	var lines []string
	add := func(more ...string) { lines = append(lines, more...) }
	list := func(indent, key string, items []string, example string) {
		if len(items) == 0 {
			add(indent + "# " + key + ": " + example)
			return
		}
		add(indent + key + ":")
		for _, item := range items {
			add(indent + "  - " + scalar(item))
		}
	}
	add("# wbbot reads this file from the default branch. Every key is optional; `wbbot check` validates it.", "")
	if len(d.setup) == 0 && d.image.Reference+d.image.Build == "" {
		add("# environment:")
	} else {
		add("environment:")
	}
	add("  # Where runs execute. Without an image, they use the server's own programs.")
	switch {
	case d.image.Build != "":
		add("  image:", "    build: "+scalar(d.image.Build), "    context: "+scalar(d.image.Context))
	case d.image.Reference != "":
		add("  image: " + scalar(d.image.Reference))
	default:
		add("  # image: example.com/team/dev:3")
	}
	if len(d.vars) > 0 {
		add("", "  # Plain text, for every command of a run.", "  vars:")
		for _, name := range slices.Sorted(maps.Keys(d.vars)) {
			add("    " + name + ": " + scalar(d.vars[name]))
		}
	}
	add("", "  # Runs under `sh -e` in the checkout, and again only when a manifest or lock file changes.",
		"  # Later runs start with what it leaves in HOME, and with the files that git ignores.")
	list("  ", "setup", d.setup, "./scripts/install-dependencies")
	add("", "  # For setup only. The server must grant each in WBBOT_REPO_SECRETS.", "  # secrets: [NPM_TOKEN]",
		"", "  # Runs before each run. What it leaves running, such as a database, lasts for the run.", "  # start: ./scripts/start-database",
		"", `# wbbot runs these itself on each patch, and says "Verified" only if all of them pass.`)
	list("", "verify", d.verify, "[make test]")
	return strings.Join(lines, "\n") + "\n"
}
