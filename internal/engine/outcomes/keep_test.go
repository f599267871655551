package outcomes_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"gocloud.dev/blob/memblob"

	"wbbot/internal/engine/outcomes"
	"wbbot/internal/workbenches"
	"wbbot/internal/workerapi"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type file struct {
	tar.Header
	content string
}

func text(name, content string) file {
	return file{tar.Header{Name: name, Size: int64(len(content))}, content}
}

var summary = text(workbenches.SummaryPath, `{"summary": "Done.", "artifacts": [{"path": "notes/a.txt"}]}`)

// pack stops after the last content, even if its header promises more.
func pack(files ...file) io.Reader {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, f := range files {
		must(0, archive.WriteHeader(&f.Header))
		must(io.WriteString(archive, f.content))
	}
	_ = archive.Close()
	return &packed
}

func TestAmendedCopyHasTheSameFiles(t *testing.T) {
	ctx, store := t.Context(), outcomes.NewStore(memblob.OpenBucket(nil))
	must(store.Keep(ctx, "run", "first", pack(summary, text(workerapi.PatchPath, "the patch"), text("notes/a.txt", "the notes"))))
	kept := must(store.Amend(ctx, "run", "first", "second", func(s *workbenches.Summary) { s.AddLink(strings.Repeat("long ", 200), "https://example.com", "") }))
	must(0, store.Discard(ctx, "run", "first"))

	index := must(store.Index(ctx, "run", "second"))
	notes, _ := index.File("notes/a.txt")
	got := fmt.Sprintf("%s, %s, %s %d", must(store.Read(ctx, "run", "second", index.Patch)), must(store.Read(ctx, "run", "second", notes.Extent)),
		kept.Summary.Summary, len(kept.Summary.Links))
	if got != "the patch, the notes, Done. 1" {
		t.Error(got)
	}
	if _, err := store.Index(ctx, "run", "first"); err == nil {
		t.Error("the first is still there")
	}
}

func TestBadArchiveIsRefusedAndLeavesNothing(t *testing.T) {
	many := []file{summary}
	for i := range workerapi.MaxOutcomeFiles + 4 {
		many = append(many, text(fmt.Sprint(i), ""))
	}
	for cause, files := range map[string][]file{
		"must be a tar that starts with": {text("a", "")},
		"outcome.json: invalid":          {text(workbenches.SummaryPath, "words")},
		`"../a" is not a regular file`:   {summary, text("../a", "")},
		`"/a" is not a regular file`:     {summary, text("/a", "")},
		`"link" is not a regular file`:   {summary, {Header: tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: "a"}}},
		`"a" comes twice`:                {summary, text("a", ""), text("a", "")},
		`outcome.json" comes twice`:      {summary, summary},
		"patch is over 10 MB":            {summary, {Header: tar.Header{Name: workerapi.PatchPath, Size: workbenches.MaxPatchBytes + 1}}},
		"more than 50 MB":                {summary, text("a", "1"), {Header: tar.Header{Name: "b", Size: workbenches.MaxOutcomeBytes}}},
		"10000 files":                    many,
	} {
		bucket := memblob.OpenBucket(nil)
		_, err := outcomes.NewStore(bucket).Keep(t.Context(), "run", "id", pack(files...))
		if !errors.Is(err, outcomes.ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, got %v", cause, err)
		}
		if left, err := bucket.List(nil).Next(t.Context()); err == nil {
			t.Errorf("%s left %s", cause, left.Key)
		}
	}
}
