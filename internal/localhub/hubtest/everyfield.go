package hubtest

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"wbbot/internal/localhub"
)

// The hub sends few of GitHub's fields. This file adds the others, to show that none of them fails a decoder.

func withEveryField(d *description, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, req)
		r, _ := d.match(strings.TrimPrefix(req.URL.EscapedPath(), apiRoot))
		if op, err := d.operation(req.Method, r); err == nil && strings.HasPrefix(answer.Header().Get("Content-Type"), "application/json") {
			answer.Body = bytes.NewBuffer(fillJSON(op.answers[strconv.Itoa(answer.Code)], answer.Body.Bytes()))
		}
		forward(w, answer)
	})
}

// WithEveryField returns a delivery with every field that GitHub's description allows. It skips the test if there
// is no description.
func WithEveryField(t testing.TB, d localhub.Delivery) localhub.Delivery {
	t.Helper()
	schema, err := webhookDescription.need(t).payloadSchema(d.Event, d.Action)
	if err != nil {
		t.Fatalf("%s %s: %v", d.Event, d.Action, err)
	}
	d.Payload = fillJSON(schema.Schema, d.Payload)
	return d
}

func fillJSON(s *openapi3.Schema, text []byte) []byte {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	if decoder.UseNumber(); s == nil || decoder.Decode(&value) != nil {
		return text
	}
	const depth = 7                                  // some schemas contain themselves
	filled, _ := json.Marshal(fill(s, value, depth)) // cannot fail: these are JSON's own types
	return filled
}

// fill adds the fields that value lacks, or makes a value up if it is nil.
func fill(s *openapi3.Schema, value any, depth int) any {
	if depth == 0 {
		return value
	}
	if value == nil {
		s, value = blank(s)
	}
	for _, alternative := range s.AnyOf {
		if value != nil && alternative.Value.VisitJSON(value) == nil {
			value = fill(alternative.Value, value, depth)
			break
		}
	}
	switch value := value.(type) {
	case []any:
		for i := range value {
			if s.Items != nil {
				value[i] = fill(s.Items.Value, value[i], depth-1)
			}
		}
	case map[string]any:
		for name, property := range s.Properties {
			if known, present := value[name]; known != nil || !present {
				value[name] = fill(property.Value, known, depth-1)
			}
		}
		if free := s.AdditionalProperties; len(s.Properties) == 0 && free.Schema == nil && free.Has != nil && *free.Has {
			value["any"] = []string{"JSON"}
		}
	}
	return value
}

// blank makes up a value whose parts are still to be filled. Of several alternatives it takes the last, since
// clients are mostly written for the first.
func blank(s *openapi3.Schema) (*openapi3.Schema, any) {
	for i := len(s.AnyOf) - 1; i >= 0 && len(s.Properties) == 0; i-- {
		if chosen, value := blank(s.AnyOf[i].Value); value != nil {
			return chosen, value
		}
	}
	switch {
	case len(s.Enum) > 0:
		return s, s.Enum[0]
	case s.Type.Includes("object") || len(s.Properties) > 0:
		return s, map[string]any{}
	case s.Type.Includes("array"):
		return s, []any{nil}
	case s.Type.Includes("boolean"):
		return s, false
	case s.Type.Includes("integer") || s.Type.Includes("number"):
		return s, 7
	case s.Type.Includes("string"): // a time fits the fields that hold one, which the description does not always mark
		return s, "2020-01-02T03:04:05Z"
	default:
		return s, nil
	}
}
