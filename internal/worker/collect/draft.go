// Package collect gathers a run's outcome from its box, and packs it for the engine.
//
// All that a run wrote is untrusted. Only regular files inside its folders are read, and
// anything else costs a warning and nothing more. Secrets are redacted. Files are streamed.
package collect

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"wbbot/internal/workbenches"
	"wbbot/internal/worker/changes"
	"wbbot/internal/worker/redact"
	"wbbot/internal/worker/runtime"
	"wbbot/internal/workerapi"
)

const maxWarnings = 100

// Codes of warnings, beyond those that the client knows.
const (
	WarningSkipped     = "file_skipped"
	WarningDeclaration = "declaration_invalid"
	WarningTooLarge    = "outcome_too_large"
)

// Draft is an outcome that has been measured but not yet packed.
type Draft struct {
	parts     []part // the patches and what goes with them
	summary   workbenches.Summary
	files     []file
	bytes     int64
	secrets   redact.Secrets
	hidePaths *strings.Replacer
}

// part is a file of the archive that is held in memory.
type part struct {
	path    string
	content []byte // redacted
}

// file is a regular file that goes into the archive.
type file struct {
	dir, name string // where it is
	path      string // in the archive
	size      int64  // once redacted
}

// Run is a run that is over.
type Run struct {
	Box       *runtime.Box
	Base      string // the commit that was checked out, if any was
	HasCommit changes.HasCommit
	// Verification says what is known of the changes. A flaw says why the patch that is kept is not the one that was taken.
	Verification func(work changes.Result, flaw string) *workbenches.Verification
	Secrets      redact.Secrets
	HidePaths    *strings.Replacer     // takes the host's paths out of a warning
	Warnings     []workbenches.Warning // those that came up during the run
}

// Gather measures what a run left in its box.
func Gather(ctx context.Context, run Run) *Draft {
	d := &Draft{secrets: run.Secrets, hidePaths: run.HidePaths, summary: workbenches.Summary{
		Changesets: []workbenches.Changeset{}, Artifacts: []workbenches.Artifact{}, Links: []workbenches.Link{}, Warnings: []workbenches.Warning{},
	}}
	run.Box.Unlock()
	var changed []changes.File
	if run.Base != "" {
		changed = d.takeChanges(ctx, run)
	}
	for _, warning := range run.Warnings { // after those about the patch, since a reader may be shown only the first
		d.warn(warning.Code, "%s", warning.Message)
	}
	d.collectOutbox(run.Box.Outside(runtime.Outbox))
	d.copyChanged(run.Box.Outside(runtime.Workspace), changed)
	return d
}

// warn notes what the outcome lacks.
func (d *Draft) warn(code, format string, args ...any) {
	if code != WarningSkipped || len(d.summary.Warnings) < maxWarnings {
		d.summary.Warnings = append(d.summary.Warnings, workbenches.Warning{Code: code, Message: d.hidePaths.Replace(fmt.Sprintf(format, args...))})
	}
}

// copyChanged adds the changed files themselves while there is room. They only repeat the patch, so leaving one out needs no warning.
func (d *Draft) copyChanged(workspace string, changed []changes.File) {
	for _, change := range changed {
		f := file{dir: workspace, name: change.Path, path: path.Join(workerapi.ChangesFolder, change.Path)}
		if change.Operation == workbenches.OperationDelete || isUnder(f.path, workerapi.PatchPath) {
			continue
		}
		if _, err := d.add(f); errors.Is(err, errFull) {
			return
		}
	}
}
