package manifest

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"wbbot/internal/text/yamlfile"
)

var (
	slug         = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	modelID      = regexp.MustCompile(`^[^/\s]+/\S+$`)
	variableName = regexp.MustCompile(`^[A-Z][A-Z0-9_]*$`)
	variableUse  = regexp.MustCompile(`\$\{([^}]*)\}`)
	frontMatter  = regexp.MustCompile(`(?s)\A(---\n.*?\n)---(\n|\z)`)
)

var agentRunners = []string{"opencode", "pi", "claude-code"}

// IsSlug reports whether name is lower-case words joined by dashes.
func IsSlug(name string) bool { return slug.MatchString(name) }

// Load checks a package and returns its manifest. It reports all mistakes at once, each as an [*Error].
func Load(pkg Package) (*Manifest, error) { return load(pkg, true) }

// LoadNew is [Load] for a package that is not stored yet. It refuses what only a stored version may have:
// more names of variables, and a spec with a fraction.
func LoadNew(pkg Package) (*Manifest, error) { return load(pkg, false) }

func load(pkg Package, isStored bool) (*Manifest, error) {
	if err := pkg.check(); err != nil {
		return nil, &Error{Cause: err.Error()}
	}
	content, found := pkg.File(File)
	if !found {
		return nil, &Error{Cause: "the package has no " + File + " at its top"}
	}
	source, err := Text(content)
	if err != nil {
		return nil, &Error{File: File, Cause: err.Error()}
	}
	c := checker{Manifest: &Manifest{}, pkg: pkg, isStored: isStored}
	if c.lines, err = readYAML(File, source, c.read); err != nil {
		return nil, err
	}
	c.checkIdentity()
	c.checkModel()
	c.checkFiles()
	c.checkSkills()
	c.checkMCPs()
	c.checkInputs()
	c.checkRuntimes()
	if len(c.mistakes) > 0 {
		return nil, errors.Join(c.mistakes...)
	}
	return c.Manifest, nil
}

type checker struct {
	*Manifest
	pkg      Package
	isStored bool
	lines    lines
	mistakes []error
}

// require records a mistake at field unless the rule holds.
func (c *checker) require(holds bool, field, cause string) {
	if holds {
		return
	}
	if _, written := c.lines[field]; !written && strings.HasPrefix(cause, "must") {
		cause = "is missing; it " + cause
	}
	c.mistakes = append(c.mistakes, &Error{File, c.lines.of(field), field + " " + cause})
}

func (c *checker) oneOf(value, field string, allowed ...string) {
	cause := "must be one of: " + strings.Join(allowed, ", ")
	if value != "" {
		cause += fmt.Sprintf("; not %+.40q", value) // in ASCII, which shows up a letter that only looks right
	}
	c.require(slices.Contains(allowed, value), field, cause)
}

func (c *checker) checkIdentity() {
	c.require(c.Spec != nil && (*c.Spec == 0 || *c.Spec == 1), "spec", "must be 0 or 1")
	_, err := semver.StrictNewVersion(c.Version)
	c.require(err == nil, "version", "must be a semantic version, such as 1.0.0")
	c.require(strings.TrimSpace(c.Name) != "", "name", "is required")
	c.oneOf(c.Runner, "runner", append(slices.Clone(agentRunners), RunnerScript)...)
}

func (c *checker) checkModel() {
	if c.Model == nil {
		c.require(!slices.Contains(agentRunners, c.Runner), "model", "is required, except for runner: script")
		return
	}
	c.require(modelID.MatchString(c.Model.ID), "model.id", "must look like lab/model")
	seen := map[string]bool{}
	for i, route := range c.Model.Routes {
		field := fmt.Sprintf("model.routes[%d].provider", i)
		c.require(route.Provider != "" && !seen[route.Provider], field, "is required, and must differ from route to route")
		seen[route.Provider] = true
	}
}

func (c *checker) checkFiles() {
	_, found := c.pkg.File(c.Instructions)
	c.require(found && len(c.pkg.Files) > 1, "instructions", "must name a file in the package")
	if c.RunnerConfig != "" {
		_, found := c.pkg.File(c.RunnerConfig)
		c.require(found || c.pkg.hasFolder(c.RunnerConfig), "runner_config", "must name a file or folder in the package")
	}
	for i, tool := range c.Tools {
		c.require(tool != "" && !strings.ContainsAny(tool, "/\\ \t\n"), fmt.Sprintf("tools[%d]", i), "must be the bare name of a program")
	}
}

func (c *checker) checkSkills() {
	seen := map[string]bool{}
	for i, folder := range c.Skills {
		field, name := fmt.Sprintf("skills[%d]", i), path.Base(folder)
		c.require(!seen[name], field, "repeats the skill "+name)
		file := path.Join(folder, "SKILL.md")
		content, found := c.pkg.File(file)
		c.require(found, field, "must name a folder of the package that holds a SKILL.md")
		if found && !seen[name] {
			if err := checkSkill(file, name, content); err != nil {
				c.mistakes = append(c.mistakes, err)
			}
		}
		seen[name] = true
	}
}

func checkSkill(file, name string, content []byte) error {
	source, err := Text(content)
	if err != nil {
		return &Error{File: file, Cause: err.Error()}
	}
	match := frontMatter.FindStringSubmatch(source)
	if match == nil {
		return &Error{file, 1, "front matter between two lines of --- is required"}
	}
	var skill struct{ Name, Description string }
	keys, err := readYAML(file, match[1], func(top yamlfile.Value) {
		top.Pairs(func(key string, value yamlfile.Value) { // other keys are the agent's business
			if into := map[string]*string{"name": &skill.Name, "description": &skill.Description}[key]; into != nil {
				*into = value.Text()
			}
		})
	})
	switch {
	case err != nil:
		return err
	case skill.Name != name || !slug.MatchString(name):
		return &Error{file, keys.of("name"), "name must be a slug, equal to the folder's name"}
	case strings.TrimSpace(skill.Description) == "":
		return &Error{file, keys.of("description"), "description is required"}
	default:
		return nil
	}
}

func (c *checker) checkMCPs() {
	seen := map[string]bool{}
	for i, server := range c.MCPs {
		field := fmt.Sprintf("mcps[%d]", i)
		c.require(slug.MatchString(server.Name) && !seen[server.Name], field+".name", "must be a slug that no other server has")
		seen[server.Name] = true
		address, err := url.Parse(server.URL)
		c.require(err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https"), field+".url", "must be an HTTP(S) URL")
		c.require(server.Transport == "" || server.Transport == "http", field+".transport", "must be http")
		for _, header := range slices.Sorted(maps.Keys(server.Headers)) {
			for _, use := range variableUse.FindAllStringSubmatch(server.Headers[header], -1) {
				_, declared := c.Env[use[1]]
				c.require(declared, field+".headers."+header, "uses "+use[0]+", which env does not declare")
			}
		}
	}
}

func (c *checker) checkInputs() {
	reserved := isReserved
	if c.isStored {
		reserved = wasAlwaysReserved
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		c.require(variableName.MatchString(name), "env."+name, "must be named in capitals, digits and underscores")
		c.require(!reserved(name), "env."+name, "is a reserved name")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Workspaces)) {
		c.require(slug.MatchString(name) && name != "primary", "workspaces."+name, "must be named by a slug other than primary")
		if access := c.Workspaces[name].Access; access != "" {
			c.oneOf(access, "workspaces."+name+".access", "read-only", "read-write")
		}
	}
}

// Expand replaces each ${NAME} in the value of an MCP server's header.
func Expand(value string, lookUp func(name string) string) string {
	return variableUse.ReplaceAllStringFunc(value, func(use string) string { return lookUp(use[2 : len(use)-1]) })
}
