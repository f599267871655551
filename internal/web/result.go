package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"wbbot/internal/bot/thread"
	"wbbot/internal/web/diff"
	"wbbot/internal/workbenches"
)

// result is what a run has left behind. It never changes.
type result struct {
	Summary   string // the agent's, from outcome.json
	Links     []workbenches.Link
	Files     []workbenches.OutcomeFile
	Diff      diff.Overview
	PatchGone bool // the run had one, and the platform no longer does
	// Whole is set unless the platform failed to give a part that it may yet give.
	Whole bool
}

func (s *Site) loadResult(r *request, p *runPage) *result {
	loaded := &result{Whole: true}
	note := func(part string, err error) {
		if err != nil && !errors.Is(err, workbenches.ErrNoOutcome) {
			s.missing(r, p, part, err)
			loaded.Whole = false
		}
	}
	var summary workbenches.Summary
	var err error
	if announced := p.State.Outcome; announced != nil {
		summary, err = s.Platform.OutcomeSummary(r.Context(), p.PlatformID)
		note("summary", err)
		loaded.Summary, loaded.Links = summary.Summary, slices.DeleteFunc(summary.Links, func(link workbenches.Link) bool { return hostOf(link.URI) == "" })
		loaded.Files, err = s.returned(r, p.repoRun)
		note("files", err)
	}
	patch, err := s.readPatch(r, p.repoRun)
	loaded.Diff = patch.Overview()
	switch {
	case p.Key != nil && p.State.Outcome != nil:
		if p.Outcome = keyOutcome(*p.State.Outcome, summary, loaded.Diff, err); p.Outcome == nil {
			note("patch", err)
		}
	case p.HasPatch() && errors.Is(err, workbenches.ErrNoOutcome):
		loaded.PatchGone = true
	case p.HasPatch():
		note("patch", err)
	}
	return loaded
}

// keyOutcome is what the bot would have noted of a run's outcome, or nil if there is no telling yet. noPatch is why there is no patch.
func keyOutcome(announced workbenches.OutcomeData, summary workbenches.Summary, changes diff.Overview, noPatch error) *thread.Outcome {
	outcome := &thread.Outcome{Patch: thread.PatchKept, Changed: changes.Changed, Added: changes.Added, Removed: changes.Removed}
	switch {
	case errors.Is(noPatch, workbenches.ErrNoChanges):
		outcome.Patch = thread.PatchNone
	case errors.Is(noPatch, workbenches.ErrChangesTooLarge):
		outcome.Patch = thread.PatchTooLarge
	case errors.Is(noPatch, workbenches.ErrNoOutcome):
		outcome.Patch = thread.PatchUnavailable
	case noPatch != nil:
		return nil
	}
	if announced.Verified != nil {
		outcome.Verification = summary.Verification
	}
	for _, warning := range summary.Warnings {
		if warning.Code != workbenches.WarningChangesTooLarge {
			outcome.Warnings = append(outcome.Warnings, warning.Message)
		}
	}
	return outcome
}

// hostOf returns the host of a web address, and "" for any other.
func hostOf(address string) string {
	if parsed, err := url.Parse(address); err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http") {
		return parsed.Host
	}
	return ""
}

// changes downloads a run's patch. The bot may have dropped one that the platform has, as that of /wb ask.
func (s *Site) changes(r *request, run repoRun) ([]byte, error) {
	if !run.HasPatch() && (run.Key == nil || run.State.Outcome == nil) {
		return nil, workbenches.ErrNoChanges
	}
	return s.Platform.Changes(r.Context(), run.PlatformID)
}

func (s *Site) readPatch(r *request, run repoRun) (diff.Patch, error) {
	patch, err := s.changes(r, run)
	if err != nil {
		return diff.Patch{}, err
	}
	return diff.Parse(patch)
}

// orNotFound turns each reason for having no patch into the page that says so.
func orNotFound(err error) error {
	if errors.Is(err, workbenches.ErrNoChanges) || errors.Is(err, workbenches.ErrChangesTooLarge) || errors.Is(err, workbenches.ErrNoOutcome) {
		return errNotFound
	}
	return err
}

// filePage is one file of a run's patch.
type filePage struct {
	repoRun
	File diff.File
}

func (s *Site) fileDiff(r *request, run repoRun) error {
	patch, err := s.readPatch(r, run)
	if err != nil {
		return orNotFound(err)
	}
	index, err := strconv.Atoi(r.PathValue("file"))
	from, _ := strconv.Atoi(r.URL.Query().Get("from"))
	file, found := patch.File(index, from)
	if err != nil || !found {
		return errNotFound
	}
	return show(s, r, http.StatusOK, "diff.html", fmt.Sprintf("%s · %s", file.Name, run.Name()), filePage{run, file})
}
