package manifest_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"

	"wbbot/fixtures"
	"wbbot/internal/workbenches/manifest"
)

// everyKey has two valid manifests, which between them have every key.
var everyKey = []string{`
spec: 1
name: review
version: 1.2.3-rc.1
description: Reviews code.
runner: opencode
runner_config: skills
model: {id: lab/model, routes: [{provider: lab, model: other}]}
instructions: instructions.md
skills: [skills/lint]
tools: [git]
env: {TOKEN: {required: false}}
workspaces: {docs: {required: false, access: read-only}}
mcps: [{name: docs, url: "https://example.com/mcp", transport: http, headers: {Accept: text}}]
runtimes:
  local: {}
  docker: {image: {build: instructions.md, context: .}, docker: {engine: {mode: host}}}
  e2b: {image: example.com/a}
  daytona: {class: linux, image: example.com/a}
requirements: {os: [linux], arch: [x64], cpu: 2, memory_gb: 0.5, disk_gb: 10, gpu: true}
`, `{spec: 0, name: a, version: 1.0.0, runner: script, instructions: instructions.md, runtime: docker, image: example.com/a, docker: {}}`}

func loadSchema(t *testing.T) *jsonschema.Resolved {
	var schema jsonschema.Schema
	content, err := os.ReadFile("../../../config/workbench.schema.json")
	if err = errors.Join(err, json.Unmarshal(content, &schema)); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return resolved
}

func decoded(t *testing.T, source []byte) (document any) {
	encoded, err := yaml.YAMLToJSON(source)
	if err = errors.Join(err, json.Unmarshal(encoded, &document)); err != nil {
		t.Fatal(err)
	}
	return document
}

// edits returns the documents that differ from one in a single place: a key less, a key more, or another value.
func edits(document any, moreKeys map[string]any) (edited []any) {
	switch value := document.(type) {
	case map[string]any:
		with := func(key string, item any) any {
			other := maps.Clone(value)
			other[key] = item
			return other
		}
		for key, item := range value {
			less := maps.Clone(value)
			delete(less, key)
			edited = append(edited, less)
			for _, other := range edits(item, moreKeys) {
				edited = append(edited, with(key, other))
			}
		}
		for key, item := range moreKeys {
			edited = append(edited, with(key, item))
		}
		return append(edited, "text", []any{"text"})
	case []any:
		for _, other := range edits(value[0], moreKeys) {
			edited = append(edited, []any{other})
		}
		return append(edited, value[0], []any{})
	case string:
		return []any{"Not/a valid one", "pi", "script", "macos", []any{value}, map[string]any{"a": value}}
	case float64:
		return []any{0.0, 1.0, -1.0, 1.5, "many", true}
	default:
		return []any{false, "no", 1.0}
	}
}

var (
	// beyondTheSchema matches the mistakes that depend on the package's files.
	beyondTheSchema = regexp.MustCompile(`must name a (file|folder)`)
	knownKeys       = regexp.MustCompile(`the keys at this level are (.*)`)
)

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	t.Parallel()
	schema := loadSchema(t)
	moreKeys := map[string]any{"unheard_of": "x", "class": "linux", "image": "example.com/a", "docker": map[string]any{}, "runtime": "local", "requirements": map[string]any{}}
	for _, source := range everyKey {
		document := decoded(t, []byte(source))
		if _, err := manifest.LoadNew(packageOf(source)); err != nil || schema.Validate(document) != nil {
			t.Fatal(err, schema.Validate(document))
		}
		for _, edited := range edits(document, moreKeys) {
			text, _ := json.Marshal(edited)
			_, byLoader := manifest.LoadNew(packageOf(string(text)))
			if bySchema := schema.Validate(edited); (bySchema == nil) != (byLoader == nil) && !beyondTheSchema.MatchString(fmt.Sprint(byLoader)) {
				t.Errorf("%s\nloader: %v\nschema: %v", text, byLoader, bySchema)
			}
			// A key that the loader gains must join everyKey, and so the schema.
			if listed := knownKeys.FindStringSubmatch(fmt.Sprint(byLoader)); listed != nil {
				for key := range strings.SplitSeq(listed[1], ", ") {
					if !slices.ContainsFunc(everyKey, func(source string) bool {
						return strings.Contains(source, key+": ") || strings.Contains(source, key+":\n")
					}) {
						t.Fatalf("everyKey lacks %s", key)
					}
				}
			}
		}
	}
}

func TestSchemaAcceptsTheBundledManifests(t *testing.T) {
	schema, found := loadSchema(t), 0
	err := fs.WalkDir(fixtures.Workbenches(), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Base(name) != manifest.File {
			return err
		}
		found++
		content, err := fs.ReadFile(fixtures.Workbenches(), name)
		return errors.Join(err, schema.Validate(decoded(t, content)))
	})
	if err != nil || found == 0 {
		t.Error(found, err)
	}
}
