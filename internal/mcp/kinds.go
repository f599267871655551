package mcp

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// kind is a set of values, as a schema and in words.
type kind struct {
	schema  *jsonschema.Schema
	expects string
}

var (
	anyText       = kind{&jsonschema.Schema{Type: "string"}, "a string"}
	runID         = matching(`^wb_[A-Za-z0-9_-]{1,100}$`, "a run's ID, such as wb_k3v9…")
	sessionID     = matching(`^wbs_[A-Za-z0-9_-]{1,100}$`, "a session's ID, such as wbs_p2n8…")
	workbenchName = matching(`^[^/\s@]{1,100}/[^/\s@]{1,100}$`, "org/name, such as acme/code-review")
)

func text(most int) kind {
	return kind{&jsonschema.Schema{Type: "string", MinLength: new(1), MaxLength: &most}, fmt.Sprintf("a string of 1 to %d characters", most)}
}

func matching(pattern, expects string) kind {
	return kind{&jsonschema.Schema{Type: "string", Pattern: pattern}, expects}
}

func integer(least, most int64) kind {
	schema := &jsonschema.Schema{Type: "integer", Minimum: new(float64(least)), Maximum: new(float64(most))}
	return kind{schema, fmt.Sprintf("an integer from %d to %d", least, most)}
}

func oneOf[Word ~string](words ...Word) kind {
	schema, spelled := &jsonschema.Schema{Type: "string"}, []string{}
	for _, word := range words {
		schema.Enum, spelled = append(schema.Enum, string(word)), append(spelled, string(word))
	}
	return kind{schema, "one of " + strings.Join(spelled, ", ")}
}

func listOf(item kind, most int) kind {
	schema := &jsonschema.Schema{Type: "array", Items: item.schema, MinItems: new(1), MaxItems: &most}
	return kind{schema, fmt.Sprintf("a list of 1 to %d entries, each %s", most, item.expects)}
}

func either(a, b kind) kind {
	return kind{&jsonschema.Schema{AnyOf: []*jsonschema.Schema{a.schema, b.schema}}, a.expects + ", or " + b.expects}
}

func byDefault[Value int | string](k kind, value Value) kind {
	k.schema = k.schema.CloneSchemas()
	k.schema.Default = must(json.Marshal(value))
	return k
}

// nothing is the schema that no value fits.
func nothing() *jsonschema.Schema { return &jsonschema.Schema{Not: &jsonschema.Schema{}} }
