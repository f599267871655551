package hubtest

import (
	"os"
	"sync"
	"testing"

	"wbbot/internal/testenv"
)

// GitHub's schemas. Each variable holds the path of a file from an npm package, which .ci/run installs.
var (
	restDescription    = schemaAt("WBBOT_TEST_GITHUB_OPENAPI", "generated/api.github.com.json of @octokit/openapi", load)
	webhookDescription = schemaAt("WBBOT_TEST_GITHUB_WEBHOOKS", "generated/api.github.com.json of @octokit/openapi-webhooks", load)
	graphQLSchema      = schemaAt("WBBOT_TEST_GITHUB_GRAPHQL", "schema.graphql of @octokit/graphql-schema", loadGraph)
)

// A schemaFile is read once in a test binary, when it is first needed.
type schemaFile[Schema any] struct {
	variable, file string
	read           func() (Schema, error)
}

func schemaAt[Schema any](variable, file string, read func(path string) (Schema, error)) schemaFile[Schema] {
	return schemaFile[Schema]{variable, file, sync.OnceValues(func() (Schema, error) { return read(os.Getenv(variable)) })}
}

func (f schemaFile[Schema]) isSet() bool { return os.Getenv(f.variable) != "" }

// need skips the test if the variable is not set.
func (f schemaFile[Schema]) need(t testing.TB) Schema {
	t.Helper()
	if !f.isSet() {
		testenv.Missing(t, f.variable+" does not name "+f.file)
	}
	schema, err := f.read()
	if err != nil {
		t.Fatalf("%s: %v", f.variable, err)
	}
	return schema
}

// validator checks exchanges and the hub's deliveries against the schemas that are there. It reports at the test's
// end, since a request may still be in flight after it. GraphQL and deliveries are only checked then, so that reading
// their schemas delays no answer.
func (h *Hub) validator(t testing.TB) func(Exchange) {
	t.Helper()
	var rest *description
	if restDescription.isSet() {
		rest = restDescription.need(t)
	}
	var mismatches, queries sync.Map
	note := func(err error) {
		if err != nil {
			mismatches.Store(err.Error(), true)
		}
	}
	t.Cleanup(func() {
		if graphQLSchema.isSet() {
			for e := range queries.Range {
				note(graphQLSchema.need(t).check(e.(graphExchange)))
			}
		}
		if webhookDescription.isSet() && h.Hub != nil {
			for _, d := range h.Deliveries() {
				note(webhookDescription.need(t).checkDelivery(d))
			}
		}
		for mismatch := range mismatches.Range {
			t.Errorf("against GitHub's schemas: %s", mismatch)
		}
	})
	return func(e Exchange) {
		if e.Path == graphQLPath {
			queries.Store(graphExchange{string(e.Body), string(e.Answer)}, true)
		} else if rest != nil {
			note(rest.check(e))
		}
	}
}
