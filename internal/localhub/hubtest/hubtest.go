// Package hubtest runs a localhub for a test. Where DescriptionVariable is set, every REST
// request and answer is held to GitHub's own OpenAPI description, so that neither
// the code under test nor the stand-in can drift from GitHub unnoticed.
package hubtest

import (
	"os"
	"sync"
	"testing"

	"wbbot/internal/localhub"
)

// DescriptionVariable names the path of generated/api.github.com.json from the npm package @octokit/openapi.
const DescriptionVariable = "WBBOT_TEST_GITHUB_OPENAPI"

var sharedDescription = sync.OnceValues(func() (*description, error) { return load(os.Getenv(DescriptionVariable)) })

// New starts a hub in a temporary folder, and closes it with the test. It sets the options Dir and Observe.
func New(t testing.TB, options localhub.Options) *localhub.Hub {
	t.Helper()
	options.Dir = t.TempDir()
	if os.Getenv(DescriptionVariable) != "" {
		options.Observe = validator(t)
	}
	hub, err := localhub.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := hub.Close(); err != nil {
			t.Error(err)
		}
	})
	return hub
}

// validator reports at the test's end, since a request may still be in flight after it.
func validator(t testing.TB) func(localhub.Exchange) {
	t.Helper()
	d, err := sharedDescription()
	if err != nil {
		t.Fatalf("%s: %v", DescriptionVariable, err)
	}
	var mismatches sync.Map
	t.Cleanup(func() {
		for mismatch := range mismatches.Range {
			t.Errorf("against GitHub's OpenAPI description: %s", mismatch)
		}
	})
	return func(e localhub.Exchange) {
		if err := d.check(e); err != nil {
			mismatches.Store(err.Error(), true)
		}
	}
}
