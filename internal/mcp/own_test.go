package mcp_test

import (
	"testing"

	"wbbot/internal/mcp"
)

func TestHostedPlatformRefusesARepositorysOwnWorkbench(t *testing.T) {
	w := newWorld(t, func(o *mcp.Options) { o.Hosted = true })
	w.Refused("run", `{"workbench": "./lint", "task": "Go.", "repository": "acme/app", "ref": "main"}`).Says("need wbbot's embedded engine")
	w.Refused("view", `{"workbench": "./lint"}`).Says("in no catalogue")
}
