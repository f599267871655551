package api

import (
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"wbbot/internal/engine/ledger"
	"wbbot/internal/engine/outcome"
	"wbbot/internal/workbenches"
)

// kept is an outcome that can be served.
type kept struct {
	runID string
	*ledger.Outcome
	outcome.Index
}

func (s *Server) onOutcome(handle func(call, kept) error) func(call) error {
	return s.onRun(func(c call, run ledger.Run) error {
		if run.Outcome() == nil {
			return notFound("the run has kept no outcome")
		}
		index, err := s.Outcomes.Index(c.Context(), run.ID, run.Outcome().OutcomeID)
		if err != nil {
			return err
		}
		return handle(c, kept{run.ID, run.Outcome(), index})
	})
}

func (s *Server) changes(c call, k kept) error {
	if k.Patch.Length == 0 {
		return notFound("the run has no patch")
	}
	return s.serve(c, k, k.Patch, "text/x-diff", k.runID+".diff")
}

func (s *Server) archive(c call, k kept) error {
	return s.serve(c, k, outcome.Extent{Length: k.Size}, "application/x-tar", k.runID+".tar")
}

func (s *Server) files(c call, k kept) error {
	archiveURL := s.PublicURL + "/v1/runs/" + k.runID + "/outcome"
	return reply(c, http.StatusOK, workbenches.FileList{ArchiveURL: archiveURL, Files: each(k.Files, func(f outcome.File) workbenches.OutcomeFile {
		return workbenches.OutcomeFile{
			Path: f.Path, Name: f.Name, MediaType: f.MediaType, Size: f.SizeBytes, Description: f.Description,
			URL: archiveURL + "/files/" + strings.Join(each(strings.Split(f.Path, "/"), url.PathEscape), "/"),
		}
	})})
}

func (s *Server) file(c call, k kept) error {
	i := slices.IndexFunc(k.Files, func(f outcome.File) bool { return f.Path == c.PathValue("path") })
	if i < 0 {
		return notFound("the run returned no file %q", c.PathValue("path"))
	}
	return s.serve(c, k, k.Files[i].Extent, k.Files[i].MediaType, k.Files[i].Name)
}

// inlineTypes are those that a browser shows without running anything in them.
var inlineTypes = []string{
	"text/plain", "text/markdown", "text/csv", "text/x-diff", "application/json", "application/pdf",
	"image/png", "image/jpeg", "image/gif", "image/webp", "video/mp4", "video/webm", "audio/mpeg",
}

func (s *Server) serve(c call, k kept, part outcome.Extent, mediaType, name string) error {
	content, err := s.Outcomes.Open(c.Context(), k.runID, k.OutcomeID, part)
	if err != nil {
		return err
	}
	defer content.Close()
	header, disposition := c.w.Header(), "attachment"
	if slices.Contains(inlineTypes, mediaType) {
		disposition = "inline"
	}
	header.Set("Content-Type", mediaType)
	header.Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": name}))
	if mediaType != "application/pdf" { // browsers show no PDF in a sandbox
		header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	}
	if strings.Contains(c.Header.Get("Range"), ",") {
		c.Header.Del("Range") // each range would cost a request to the blob store
	}
	http.ServeContent(c.w, c.Request, "", time.Time{}, content)
	return nil
}
