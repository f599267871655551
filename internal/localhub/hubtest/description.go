package hubtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/tidwall/gjson"
)

// A description is GitHub's, of its REST API or of its webhooks. It is parsed piece by piece as requests need it:
// the whole has many megabytes, which would take each test binary many seconds under the race detector.
type description struct {
	routes     []route
	events     map[string]gjson.Result // by name and action, as in "check-run-created"
	components map[string]gjson.Result // by reference

	mu         sync.Mutex
	operations map[string]*operation     // by method and template
	payloads   map[string]*payloadSchema // by the key of events
	schemas    map[schemaKey]*openapi3.Schema
}

type route struct {
	template string
	segments []string
	methods  gjson.Result
}

type operation struct {
	parameters openapi3.Parameters
	body       *openapi3.Schema // nil if it takes none
	// answers has each documented status, with a nil schema for one that has no JSON.
	answers map[string]*openapi3.Schema
}

// A direction matters to a schema: an answer may leave out what a request must have.
type direction bool

const request, answer direction = false, true

type schemaKey struct {
	ref string
	direction
}

func load(path string) (*description, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	d := &description{
		payloads: map[string]*payloadSchema{}, events: map[string]gjson.Result{}, components: map[string]gjson.Result{},
		operations: map[string]*operation{}, schemas: map[schemaKey]*openapi3.Schema{},
	}
	document := gjson.Parse(string(data)).Map()
	for template, methods := range document["paths"].ForEach {
		d.routes = append(d.routes, route{template.Str, strings.Split(template.Str, "/"), methods})
	}
	for name, methods := range document["webhooks"].ForEach {
		d.events[name.Str] = methods
	}
	for kind, members := range document["components"].ForEach {
		for name, member := range members.ForEach {
			d.components["#/components/"+kind.Str+"/"+name.Str] = member
		}
	}
	if len(d.routes)+len(d.events) == 0 {
		return nil, fmt.Errorf("%s is no OpenAPI description", path)
	}
	return d, nil
}

func (d *description) follow(value gjson.Result) gjson.Result {
	if ref := value.Get("$ref"); ref.Exists() {
		return d.components[ref.Str]
	}
	return value
}

func (d *description) operation(method string, r route) (*operation, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if op := d.operations[method+r.template]; op != nil {
		return op, nil
	}
	source := r.methods.Get(strings.ToLower(method))
	if !source.Exists() {
		return nil, fmt.Errorf("%s has no such method", r.template)
	}
	op := &operation{answers: map[string]*openapi3.Schema{}}
	for _, raw := range source.Get("parameters").Array() {
		parameter := &openapi3.Parameter{}
		if err := json.Unmarshal([]byte(d.follow(raw).Raw), parameter); err != nil {
			return nil, err
		}
		if err := d.resolve(parameter.Schema, request, true); err != nil {
			return nil, err
		}
		op.parameters = append(op.parameters, &openapi3.ParameterRef{Value: parameter})
	}
	var err error
	if op.body, err = d.jsonSchema(source.Get("requestBody"), request); err != nil {
		return nil, err
	}
	for status, response := range source.Get("responses").ForEach {
		if op.answers[status.Str], err = d.jsonSchema(response, answer); err != nil {
			return nil, err
		}
	}
	d.operations[method+r.template] = op
	return op, nil
}

func (d *description) jsonSchema(message gjson.Result, dir direction) (*openapi3.Schema, error) {
	raw := d.follow(message).Get("content.application/json.schema")
	if !raw.Exists() {
		return nil, nil
	}
	ref := &openapi3.SchemaRef{}
	if err := json.Unmarshal([]byte(raw.Raw), ref); err != nil {
		return nil, err
	}
	err := d.resolve(ref, dir, true)
	return ref.Value, err
}

// resolve fills in a schema's references, and adapts it to its direction. If closed, it takes no unknown field.
func (d *description) resolve(ref *openapi3.SchemaRef, dir direction, closed bool) error {
	if ref == nil {
		return nil
	}
	if ref.Ref != "" {
		key := schemaKey{ref.Ref, dir}
		if ref.Value = d.schemas[key]; ref.Value != nil {
			return nil
		}
		ref.Value = &openapi3.Schema{}
		d.schemas[key] = ref.Value
		if err := json.Unmarshal([]byte(d.components[ref.Ref].Raw), ref.Value); err != nil {
			return fmt.Errorf("%s: %w", ref.Ref, err)
		}
	}
	s := ref.Value
	// With fields left out, an answer may fit several alternatives.
	s.AnyOf, s.OneOf, s.Discriminator = slices.Concat(s.AnyOf, s.OneOf), nil, nil
	for _, part := range slices.Concat(s.AllOf, slices.Collect(maps.Values(s.Properties)), openapi3.SchemaRefs{s.Items, s.AdditionalProperties.Schema}) {
		if err := d.resolve(part, dir, true); err != nil {
			return err
		}
	}
	for _, alternative := range s.AnyOf {
		// Beside properties, an alternative speaks of only some of them.
		if err := d.resolve(alternative, dir, len(s.Properties) == 0); err != nil {
			return err
		}
	}
	merge(s)
	if repo := s.Properties["repo"]; repo != nil && s.Properties["sha"] != nil {
		repo.Value.Nullable = true // a pull request outlives its fork, though the description says otherwise
	}
	if dir == answer {
		s.Required = nil
	}
	if closed && len(s.Properties) > 0 && s.AdditionalProperties.Schema == nil {
		s.AdditionalProperties.Has = new(false)
	}
	return nil
}

// merge turns an allOf of objects into one object, since each part would refuse the fields of the others.
func merge(s *openapi3.Schema) {
	s.AllOf = slices.DeleteFunc(s.AllOf, func(part *openapi3.SchemaRef) bool {
		for name, property := range part.Value.Properties {
			s.WithPropertyRef(name, property)
		}
		s.Required = append(s.Required, part.Value.Required...)
		return len(part.Value.Properties) > 0
	})
}
