package gitops_test

import (
	"fmt"
	"testing"

	"wbbot/config"
	"wbbot/internal/gitops"
)

func TestTouching(t *testing.T) {
	c := gitops.Commit{Authored: []string{".GitHub/a", ".github", "CODEOWNERS", "deploy/a/b.yml", "deployment.md", "moved"}}
	got := fmt.Sprint(c.Touching(append(config.DefaultRepo().ProtectedPaths, "deploy")))
	if want := "[.GitHub/a .github CODEOWNERS deploy/a/b.yml]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
