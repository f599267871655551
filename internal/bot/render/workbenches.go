package render

import (
	"errors"
	"path"

	"wbbot/internal/text/markdown"
	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/manifest"
)

// OwnNeedsEngine refuses a repository's own Workbench on the hosted platform.
func OwnNeedsEngine(name string) string {
	return markdown.Code(name) + " cannot run here: " + workbenches.ErrOwnNeedsEngine.Error() + ". Store it with `wbbot push`, and run it by that name."
}

// UnknownOwnWorkbench refuses a ./NAME that the repository does not have.
func UnknownOwnWorkbench(name, nearest string) string {
	return UnknownWorkbench(name, nearest, false) + " It would be the folder " + markdown.Code(path.Join(manifest.Folder, name)) +
		" on the default branch; one on another branch does not count."
}

// BadWorkbench refuses a repository's own Workbench with the engine's reason, such as the mistakes in its manifest.
func BadWorkbench(name string, err error) string {
	reason := err.Error()
	if refusal, ok := errors.AsType[*workbenches.APIError](err); ok {
		reason = refusal.Message
	}
	return blocks(markdown.Code(name)+" cannot run:", fence(reason, "text", 10_000))
}
