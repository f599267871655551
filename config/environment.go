package config

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"wbbot/internal/text/yamlfile"
)

// Environment is what a repository's runs need around its code. Only the embedded engine provides it.
type Environment struct {
	Image    Image             `json:"image,omitzero"`
	Vars     map[string]string `json:"vars,omitempty"`
	Secrets  []string          `json:"secrets,omitempty"` // names, for Setup only
	Setup    string            `json:"setup,omitempty"`
	KeyFiles []string          `json:"key_files,omitempty"` // globs; none means the usual manifests and lock files
	Start    string            `json:"start,omitempty"`
}

// IsZero reports whether the environment asks for nothing.
func (e Environment) IsZero() bool {
	return e.Image == Image{} && len(e.Vars) == 0 && e.Setup == "" && e.Start == ""
}

// Image is a reference to an image, or how to build one. The zero value is the worker's own system.
type Image struct {
	Reference string `json:"reference,omitempty"`
	// Build is a Dockerfile and Context a folder, both as clean paths from the repository's top.
	Build   string `json:"build,omitempty"`
	Context string `json:"context,omitempty"`
}

const (
	maxVars         = 100
	maxVarBytes     = 8000
	maxSecrets      = 20
	maxKeyFiles     = 100
	maxScriptBytes  = 32_000
	maxChecks       = 20
	maxCommandBytes = 2000
)

func (e *Environment) read(v yamlfile.Value) {
	var secrets yamlfile.Value
	v.Fields(fields{
		"image": e.Image.read,
		"vars": func(v yamlfile.Value) {
			v.Pairs(e.readVar)
			requireAtMost(v, len(e.Vars), maxVars)
		},
		"secrets": func(v yamlfile.Value) {
			listOf(&e.Secrets, secretName)(v)
			requireAtMost(v, len(e.Secrets), maxSecrets)
			e.Secrets, secrets = slices.Compact(slices.Sorted(slices.Values(e.Secrets))), v
		},
		"setup": script(&e.Setup),
		"key_files": func(v yamlfile.Value) {
			listOf(&e.KeyFiles, keyFileGlob)(v)
			requireAtMost(v, len(e.KeyFiles), maxKeyFiles)
		},
		"start": script(&e.Start),
	})
	for _, name := range e.Secrets {
		_, isVar := e.Vars[name]
		secrets.Require(!isVar, "has "+name+", which is also under vars: keep one")
		secrets.Require(e.Setup != "", "needs setup, since nothing else gets them")
	}
}

func (r *Repo) readVerify(v yamlfile.Value) {
	listOf(&r.Verify, func(v yamlfile.Value) string {
		command := strings.TrimSpace(v.Verbatim())
		v.Require(command != "", "must be a command")
		requireText(v, command, maxCommandBytes)
		return command
	})(v)
	requireAtMost(v, len(r.Verify), maxChecks)
}

func requireAtMost(v yamlfile.Value, entries, most int) {
	v.Require(entries <= most, fmt.Sprintf("has more than %d entries", most))
}

// requireText checks what will be a process's argument or variable.
func requireText(v yamlfile.Value, text string, mostBytes int) {
	v.Require(len(text) <= mostBytes, fmt.Sprintf("is longer than %d bytes", mostBytes))
	v.Require(!strings.Contains(text, "\x00"), "has a NUL character")
}

// script reads a shell script, or a list of its lines.
func script(into *string) func(yamlfile.Value) {
	return func(v yamlfile.Value) {
		var lines []string
		v.Each(func(line yamlfile.Value) { lines = append(lines, strings.TrimSpace(line.Verbatim())) })
		*into = strings.TrimSpace(strings.Join(lines, "\n"))
		requireText(v, *into, maxScriptBytes)
		v.Require(!actionsSecret.MatchString(*into), "cannot read a secret of GitHub Actions: name it under environment.secrets, and use it as $NAME in setup")
	}
}

var actionsSecret = regexp.MustCompile(`\$\{\{\s*secrets\.`)

func (e *Environment) readVar(name string, v yamlfile.Value) {
	if fault := variableFault(name); fault != "" {
		v.Fail(fault)
	}
	value := v.Verbatim()
	requireText(v, value, maxVarBytes)
	v.Require(!actionsSecret.MatchString(value), "is plain text, and cannot read a secret of GitHub Actions: name it under environment.secrets")
	if e.Vars == nil {
		e.Vars = map[string]string{}
	}
	e.Vars[name] = value
}

func secretName(v yamlfile.Value) string {
	if v.IsMap() {
		v.Fail("must be names only, such as [NPM_TOKEN]: the values are set on the server")
		return ""
	}
	name := strings.TrimSpace(v.Text())
	if short, prefixed := strings.CutPrefix(name, secretPrefix); prefixed && variableName.MatchString(short) {
		v.Fail("must leave out " + secretPrefix + ": write " + short)
	} else if fault := variableFault(name); fault != "" {
		v.Fail(fault)
	}
	return name
}

func keyFileGlob(v yamlfile.Value) string {
	glob := pathGlob(v)
	v.Require(!slices.Contains(strings.Split(glob, "/"), ".."), "must stay inside the repository")
	return glob
}

func (i *Image) read(v yamlfile.Value) {
	if !v.IsMap() {
		i.Reference = strings.TrimSpace(v.Text())
		v.Require(IsImageReference(i.Reference), "must be an image's name in lower case, such as example.com/team/dev:3, or {build: PATH} for a Dockerfile")
		return
	}
	i.Context = "."
	v.Fields(fields{"build": repoPath(&i.Build), "context": repoPath(&i.Context)})
	v.Require(i.Build != "" && i.Build != ".", "needs build: the path of a Dockerfile")
}

// repoPath reads a path from the repository's top. As in a path pattern, a leading / stands for that top.
func repoPath(into *string) func(yamlfile.Value) {
	return func(v yamlfile.Value) {
		written := strings.TrimSpace(v.Text())
		*into = path.Clean(strings.TrimLeft(written, "/"))
		v.Require(*into != ".." && !strings.HasPrefix(*into, "../"), "must stay inside the repository; it starts at the repository's top")
		v.Require(!strings.Contains(written, `\`) && !strings.Contains(written, "://"), "must be a path in the repository, with / between its parts")
		requireText(v, *into, 1000)
	}
}

var (
	imageReference = regexp.MustCompile(`^(?:[a-zA-Z0-9][a-zA-Z0-9.-]*(?::\d+)?/)?` + // registry
		`[a-z0-9]+(?:(?:[._/]|__|-+)[a-z0-9]+)*(?::\w[\w.-]{0,127})?(?:@sha256:[0-9a-f]{64})?$`)
	// imageTransport looks like a name with a tag, but makes podman read the worker's own files.
	imageTransport = regexp.MustCompile(`^(?:atomic|containers-storage|dir|docker-archive|docker-daemon|oci|oci-archive|ostree|sif|tarball):`)
)

// IsImageReference reports whether text has the form [registry/]name[:tag][@digest].
func IsImageReference(text string) bool {
	return len(text) <= 500 && imageReference.MatchString(text) && !imageTransport.MatchString(text)
}
