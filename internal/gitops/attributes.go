package gitops

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const attributesName = ".gitattributes"

// attributeFiles lists the .gitattributes files that could apply to the paths, outermost first.
func attributeFiles(paths ...string) []string {
	folders := map[string]bool{".": true}
	for _, name := range paths {
		for folder := path.Dir(name); !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	var files []string
	for folder := range folders {
		files = append(files, path.Join(folder, attributesName))
	}
	slices.SortFunc(files, func(a, b string) int { return len(a) - len(b) })
	return files
}

// An attribute looks up one git attribute in a tree, whose .gitattributes files have been loaded.
// It does not use go-git's matcher, which panics on a pattern that ends in a slash and lets an earlier line win.
type attribute struct {
	tree   tree
	name   string
	rules  map[string][]attributeRule // by attributes file
	macros map[string]string          // the setting, for each macro that has one
}

// An attributeRule is a line of .gitattributes that has a setting for the attribute.
type attributeRule struct{ glob, setting string }

func newAttribute(t tree, name string) *attribute {
	a := &attribute{tree: t, name: name, rules: map[string][]attributeRule{}, macros: map[string]string{}}
	if setting := a.settingIn([]string{"-diff", "-merge", "-text"}); setting != "" {
		a.macros["binary"] = setting // git's one built-in macro
	}
	return a
}

// of returns the setting for a path as it is written, such as "filter=lfs" or "-merge". It is empty if there is none.
func (a *attribute) of(name string) (setting string, err error) {
	for _, source := range attributeFiles(name) {
		rules, err := a.read(source)
		if err != nil {
			return "", err
		}
		relative := strings.TrimPrefix(name, strings.TrimSuffix(source, attributesName))
		for _, rule := range rules {
			if doublestar.MatchUnvalidated(rule.glob, relative) {
				setting = rule.setting
			}
		}
	}
	return setting, nil
}

func (a *attribute) read(source string) ([]attributeRule, error) {
	if rules, known := a.rules[source]; known {
		return rules, nil
	}
	f, err := a.tree.get(source)
	if err != nil || !f.isRegular() {
		return nil, err
	}
	content, err := a.tree.objects.read(f.id)
	var rules []attributeRule
	for line := range strings.Lines(strings.TrimPrefix(string(content), "\ufeff")) {
		pattern, settings := splitAttributeLine(line)
		setting := a.settingIn(settings)
		macro, isMacro := strings.CutPrefix(pattern, "[attr]")
		switch {
		case setting != "" && isMacro && source == attributesName:
			a.macros[macro] = setting
		case setting != "" && !isMacro:
			rules = append(rules, attributeRule{glob(pattern), setting})
		}
	}
	a.rules[source] = rules
	return rules, err
}

func splitAttributeLine(line string) (pattern string, settings []string) {
	line = strings.TrimSpace(line)
	if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
		pattern, _ = strconv.Unquote(quoted)
		return pattern, strings.Fields(line[len(quoted):])
	}
	if line == "" || line[0] == '#' || line[0] == '!' {
		return "", nil
	}
	fields := strings.Fields(line)
	return fields[0], fields[1:]
}

// settingIn returns the last of a line's settings that is for the attribute, if there is one.
func (a *attribute) settingIn(settings []string) string {
	for _, setting := range slices.Backward(settings) {
		if expanded, isMacro := a.macros[setting]; isMacro {
			return expanded
		}
		if name, _, _ := strings.Cut(strings.TrimLeft(setting, "-!"), "="); name == a.name {
			return setting
		}
	}
	return ""
}

// globDialect bridges git's patterns and doublestar's, which has braces and lacks named classes.
var globDialect = strings.NewReplacer("{", `\{`, "}", `\}`,
	"[:space:]", " \t", "[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z", "[:alpha:]", "a-zA-Z", "[:alnum:]", "a-zA-Z0-9")

func glob(pattern string) string {
	pattern = globDialect.Replace(pattern)
	switch {
	case !strings.Contains(pattern, "/"):
		pattern = "**/" + pattern
	case strings.HasSuffix(pattern, "/**"):
		pattern += "/*" // what is inside a folder, and not a file of its name
	}
	return strings.TrimPrefix(pattern, "/")
}
