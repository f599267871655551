package hubtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
)

// repoByID is where GitHub redirects a renamed repository's requests, though its description does not say so.
var repoByID = regexp.MustCompile(`^/repositories/\d+`)

func (d *description) check(e Exchange) error {
	r, arguments := d.match(repoByID.ReplaceAllString(e.Path, "/repos/owner/name"))
	if arguments == nil {
		return fmt.Errorf("%s %s: there is no such path", e.Method, e.Path)
	}
	op, err := d.operation(e.Method, r)
	if err == nil {
		err = errors.Join(op.checkRequest(e, arguments), op.checkAnswer(e))
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", e.Method, e.Path, err)
	}
	return nil
}

// match picks the route that leaves the least of the path to its parameters.
func (d *description) match(path string) (best route, arguments map[string]string) {
	segments := strings.Split(path, "/")
	for _, r := range d.routes {
		if found := r.match(segments); found != nil && (arguments == nil || len(r.segments)-len(found) > len(best.segments)-len(arguments)) {
			best, arguments = r, found
		}
	}
	return best, arguments
}

// slashed lists the parameters that may span segments at the end of a path.
var slashed = []string{"{ref}", "{path}", "{branch}", "{basehead}"}

// match allocates only for a route that fits, since every request is tried against hundreds.
func (r route) match(segments []string) map[string]string {
	last := len(r.segments) - 1
	if len(segments) <= last || len(segments) > last+1 && !slices.Contains(slashed, r.segments[last]) {
		return nil
	}
	for i, want := range r.segments {
		if want != segments[i] && !strings.HasPrefix(want, "{") {
			return nil
		}
	}
	segments = append(segments[:last:last], strings.Join(segments[last:], "/"))
	arguments := map[string]string{}
	for i, want := range r.segments {
		if name, isParameter := strings.CutPrefix(want, "{"); isParameter {
			arguments[strings.TrimSuffix(name, "}")] = segments[i]
		}
	}
	return arguments
}

func (op *operation) checkRequest(e Exchange, arguments map[string]string) error {
	var faults []error
	for name := range e.Query {
		if op.parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			faults = append(faults, fmt.Errorf("the request has the unknown parameter %q", name))
		}
	}
	input := &openapi3filter.RequestValidationInput{
		Request: &http.Request{URL: &url.URL{RawQuery: e.Query.Encode()}}, PathParams: arguments,
		Options: &openapi3filter.Options{SkipSettingDefaults: true},
	}
	for _, parameter := range op.parameters {
		faults = append(faults, openapi3filter.ValidateParameter(context.Background(), input, parameter.Value))
	}
	body := strings.TrimSpace(string(e.Body))
	if body == "" || body == "null" {
		body = "{}"
	}
	switch {
	case op.body != nil:
		faults = append(faults, checkJSON("request", op.body, body))
	case body != "{}":
		faults = append(faults, errors.New("the request takes no body"))
	}
	return errors.Join(faults...)
}

// checkAnswer lets undocumented redirects and errors pass, of which GitHub has many.
func (op *operation) checkAnswer(e Exchange) error {
	schema, documented := op.answers[strconv.Itoa(e.Status)]
	switch {
	case !documented && e.Status < http.StatusMultipleChoices:
		return fmt.Errorf("the answer has the undocumented status %d", e.Status)
	case schema != nil && strings.HasPrefix(e.AnswerType, "application/json"):
		return checkJSON("answer", schema, string(e.Answer))
	}
	return nil
}

func checkJSON(what string, schema *openapi3.Schema, text string) error {
	var value any
	err := json.Unmarshal([]byte(text), &value)
	if err == nil {
		err = schema.VisitJSON(value, openapi3.SetSchemaErrorMessageCustomizer(brief))
	}
	if err != nil {
		return fmt.Errorf("the %s: %w", what, err)
	}
	return nil
}

// brief leaves out the schema and the value, which can fill pages.
func brief(err *openapi3.SchemaError) string {
	if err.Origin != nil {
		return err.Origin.Error()
	}
	return fmt.Sprintf("at /%s: %s", strings.Join(err.JSONPointer(), "/"), err.Reason)
}
