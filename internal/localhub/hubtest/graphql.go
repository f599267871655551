package hubtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator"
)

// graph is GitHub's GraphQL schema.
type graph struct{ *ast.Schema }

// A graphExchange is the bodies of a GraphQL request and its answer.
type graphExchange struct{ request, answer string }

func loadGraph(path string) (graph, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return graph{}, err
	}
	schema, err := gqlparser.LoadSchema(&ast.Source{Name: path, Input: string(text)})
	return graph{schema}, err
}

func (g graph) check(e graphExchange) error {
	if err := g.checkExchange(e); err != nil {
		return fmt.Errorf("GraphQL %.60q: %w", gjson.Get(e.request, "query").Str, err)
	}
	return nil
}

func (g graph) checkExchange(e graphExchange) error {
	var input struct {
		Query     string
		Variables map[string]any
	}
	if err := json.Unmarshal([]byte(e.request), &input); err != nil {
		return err
	}
	document, problems := gqlparser.LoadQueryWithRules(g.Schema, input.Query, nil)
	if len(problems) > 0 {
		return problems
	}
	if len(document.Operations) != 1 {
		return errors.New("the document must hold one operation")
	}
	operation := document.Operations[0]
	if _, err := validator.VariableValues(g.Schema, operation, input.Variables); err != nil {
		return err
	}
	return g.checkSelection(operation.SelectionSet, gjson.Get(e.answer, "data"))
}

// checkSelection refuses deprecated fields. It also checks that the object, unless it is null or absent, has each
// selected field with the right type. The hub answers with more than was selected, and the rest is not looked at.
func (g graph) checkSelection(selected ast.SelectionSet, object gjson.Result) error {
	for _, selection := range selected {
		field, plain := selection.(*ast.Field)
		if !plain { // a fragment, which may not apply to the object
			continue
		}
		value := object.Get(field.Alias)
		var err error
		switch {
		case field.Definition.Directives.ForName("deprecated") != nil:
			err = errors.New("it is deprecated")
		case !object.IsObject():
			err = g.checkSelection(field.SelectionSet, value)
		case !value.Exists():
			err = errors.New("the answer lacks it")
		default:
			err = g.checkValue(field, field.Definition.Type, value)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", field.Name, err)
		}
	}
	return nil
}

func (g graph) checkValue(field *ast.Field, want *ast.Type, value gjson.Result) error {
	var fits bool
	switch definition := g.Types[want.Name()]; {
	case value.Type == gjson.Null:
		fits = !want.NonNull
	case want.Elem != nil && value.IsArray():
		var faults []error
		for _, item := range value.Array() {
			faults = append(faults, g.checkValue(field, want.Elem, item))
		}
		return errors.Join(faults...)
	case want.Elem != nil:
	case definition.IsCompositeType():
		fits = value.IsObject()
	case definition.Kind == ast.Enum:
		fits = definition.EnumValues.ForName(value.Str) != nil
	case definition.OneOf("Int", "Float"):
		fits = value.Type == gjson.Number
	case definition.OneOf("Boolean"):
		fits = value.IsBool()
	default: // GitHub's own scalars, BigInt among them, are all strings
		fits = value.Type == gjson.String
	}
	if !fits {
		return fmt.Errorf("%.40s is no %s", value.Raw, want)
	}
	return g.checkSelection(field.SelectionSet, value)
}
