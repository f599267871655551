package web

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"wbbot/internal/workbenches"
)

func (s *Site) patch(r *request, run repoRun) error {
	patch, err := s.changes(r, run)
	if err != nil {
		return orNotFound(err)
	}
	name := run.ID
	if run.Key == nil {
		name = fmt.Sprintf("%s-%d-r%d", run.Repo.Name, run.Thread.Number, run.Tag)
	}
	workbenches.ServeFile(r.w, r.Request, name+".patch", "text/x-diff", bytes.NewReader(patch))
	return nil
}

// transcript serves the whole of it as text, to those in `who`.
func (s *Site) transcript(r *request, run repoRun) error {
	if inWho, err := s.inWho(r, run.Repo); !inWho || s.Engine == nil || run.PlatformID == "" {
		return cmp.Or[error](err, errNotFound)
	}
	return serveSpooled(r, "transcript.txt", "text/plain", func(to io.Writer) error {
		return s.Platform.CopyTranscript(r.Context(), to, run.PlatformID, 0)
	})
}

func (s *Site) returned(r *request, run repoRun) ([]workbenches.OutcomeFile, error) {
	if run.State.Outcome == nil || run.State.Outcome.Artifacts == 0 {
		return nil, nil
	}
	files, err := s.Platform.OutcomeFiles(r.Context(), run.PlatformID)
	if errors.Is(err, workbenches.ErrNoOutcome) {
		return nil, nil
	}
	return files, err
}

// returnedFile proxies a file that a run returned, because the platform's own URL needs the API key.
func (s *Site) returnedFile(r *request, run repoRun) error {
	files, err := s.returned(r, run)
	i := slices.IndexFunc(files, func(f workbenches.OutcomeFile) bool { return f.Path == r.PathValue("path") })
	if i < 0 {
		return cmp.Or[error](err, errNotFound)
	}
	return serveSpooled(r, files[i].Path, files[i].MediaType, func(to io.Writer) error {
		return s.Platform.CopyOutcomeFile(r.Context(), to, run.PlatformID, files[i].Path)
	})
}

// serveSpooled puts a download on disk first, so that a large one costs no memory and a Range can be served.
func serveSpooled(r *request, name, mediaType string, download func(to io.Writer) error) error {
	spool, err := os.CreateTemp("", "wbbot-file-")
	if err != nil {
		return err
	}
	defer spool.Close()
	if err := errors.Join(os.Remove(spool.Name()), download(spool)); workbenches.IsNotFound(err) {
		return errNotFound
	} else if err != nil {
		return err
	}
	workbenches.ServeFile(r.w, r.Request, name, mediaType, spool)
	return nil
}
