package outcome

import (
	"archive/tar"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"wbbot/internal/workbenches"
)

// Store keeps each outcome as two blobs: a tar, and an index that says where in it each file lies.
type Store struct{ bucket *blob.Bucket }

// NewStore keeps outcomes in bucket.
func NewStore(bucket *blob.Bucket) *Store { return &Store{bucket} }

// Index is the parts of an archive that are served by themselves.
type Index struct {
	Patch Extent `json:"patch"`
	Files []File `json:"files"`
}

// File is a returned file.
type File struct {
	workbenches.Artifact
	Extent Extent `json:"extent"`
}

// Extent is a stretch of an archive.
type Extent struct {
	Offset int64 `json:"offset"`
	Length int64 `json:"length"`
}

func runPrefix(runID string) string             { return "outcomes/" + runID + "." }
func archiveKey(runID, outcomeID string) string { return runPrefix(runID) + outcomeID + ".tar" }
func indexKey(runID, outcomeID string) string   { return runPrefix(runID) + outcomeID + ".json" }

// Keep stores a draft. It returns what announces the outcome, and the size of its archive.
func (s *Store) Keep(ctx context.Context, runID, outcomeID string, d *Draft) (workbenches.OutcomeData, int64, error) {
	// The summary is read back, so that the index and the announcement are redacted as it is.
	var summary workbenches.Summary
	encoded, err := d.secrets.JSON(d.summary)
	if err == nil {
		err = json.Unmarshal(encoded, &summary)
	}
	if err != nil {
		return workbenches.OutcomeData{}, 0, err
	}
	extents, size, err := s.writeArchive(ctx, archiveKey(runID, outcomeID), encoded, d)
	if err != nil {
		return workbenches.OutcomeData{}, 0, fmt.Errorf("store the outcome: %w", err)
	}
	index := Index{Patch: extents[patchPath]}
	for _, artifact := range summary.Artifacts {
		index.Files = append(index.Files, File{artifact, extents[artifact.Path]})
	}
	if encoded, err = json.Marshal(index); err == nil {
		err = s.bucket.WriteAll(ctx, indexKey(runID, outcomeID), encoded, nil)
	}
	return workbenches.OutcomeData{
		OutcomeID: outcomeID, ApplicationState: "pending", Summary: summary.Summary,
		Changesets: len(summary.Changesets), Artifacts: len(summary.Artifacts), Links: len(summary.Links), Warnings: len(summary.Warnings),
	}, size, err
}

func (s *Store) writeArchive(ctx context.Context, key string, summary []byte, d *Draft) (map[string]Extent, int64, error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	stored, err := s.bucket.NewWriter(ctx, key, &blob.WriterOptions{ContentType: "application/x-tar"})
	if err != nil {
		return nil, 0, err
	}
	position := &meter{to: stored, limit: math.MaxInt64}
	a := archive{Writer: tar.NewWriter(position), position: position, extents: map[string]Extent{}}
	if err := a.write(summary, d); err != nil {
		abandon()
		_ = stored.Close() // discards the blob
		return nil, 0, err
	}
	return a.extents, position.count, stored.Close()
}

type archive struct {
	*tar.Writer
	position *meter
	extents  map[string]Extent
}

// write puts the summary first, so that a client that wants only it can stop early.
func (a archive) write(summary []byte, d *Draft) error {
	if err := errors.Join(a.put(workbenches.SummaryPath, summary), a.put(patchPath, d.Patch)); err != nil {
		return err
	}
	for _, f := range d.files {
		if err := a.begin(f.path, f.size); err != nil {
			return err
		}
		if err := d.copy(a, f); err != nil {
			return err
		}
	}
	return a.Close()
}

func (a archive) put(path string, content []byte) error {
	if len(content) == 0 {
		return nil
	}
	if err := a.begin(path, int64(len(content))); err != nil {
		return err
	}
	_, err := a.Write(content)
	return err
}

func (a archive) begin(path string, size int64) error {
	err := a.WriteHeader(&tar.Header{Name: path, Size: size, Mode: 0o644, ModTime: time.Now().Truncate(time.Second)})
	a.extents[path] = Extent{a.position.count, size}
	return err
}

// Index reads an outcome's index.
func (s *Store) Index(ctx context.Context, runID, outcomeID string) (index Index, err error) {
	encoded, err := s.bucket.ReadAll(ctx, indexKey(runID, outcomeID))
	if err == nil {
		err = json.Unmarshal(encoded, &index)
	}
	return index, err
}

// Open reads a stretch of an outcome's archive.
func (s *Store) Open(ctx context.Context, runID, outcomeID string, part Extent) (io.ReadSeekCloser, error) {
	return s.bucket.NewRangeReader(ctx, archiveKey(runID, outcomeID), part.Offset, part.Length, nil)
}

// Delete removes every outcome of a run.
func (s *Store) Delete(ctx context.Context, runID string) error {
	for blobs := s.bucket.List(&blob.ListOptions{Prefix: runPrefix(runID)}); ; {
		found, err := blobs.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = s.bucket.Delete(ctx, found.Key)
		}
		if err != nil && gcerrors.Code(err) != gcerrors.NotFound { // another server may be pruning too
			return err
		}
	}
}
