package changes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"wbbot/internal/workbenches"
	"wbbot/internal/worker/git"
)

// Patch is the difference between two trees, as `git diff --binary` writes it.
type Patch struct {
	Text     []byte
	TooLarge bool // it is over [workbenches.MaxPatchBytes], and Text is empty
	git      git.Git
}

// patch compares two trees. Changed has all the paths at which they differ.
func (t *taker) patch(ctx context.Context, from, to string, changed map[string]git.Change) (Patch, error) {
	renames := "--find-renames"
	for path := range changed {
		if _, wasLink := enclosing(path, func(folder string) bool { return changed[folder].Old.IsLink() }); wasLink {
			renames = "--no-renames" // git apply puts no folder in the place of a link that is renamed
		}
	}
	text, err := t.git.Output(ctx, workbenches.MaxPatchBytes, "diff-tree", "-r", "--binary", "--full-index", renames, "--ignore-submodules=none", from, to)
	if errors.Is(err, git.ErrTooLarge) {
		return Patch{TooLarge: true}, nil
	}
	return Patch{Text: text, git: t.git}, err
}

var binaryHunk = regexp.MustCompile(`(?m)^index (\w+)\.\.(\w+)(?: \d+)?\nGIT binary patch$`)

// CopyBinaries writes out the old and new content of every file that the patch holds in compressed form.
func (p Patch) CopyBinaries(ctx context.Context, to io.Writer) error {
	var blobs strings.Builder
	for _, hunk := range binaryHunk.FindAllSubmatch(p.Text, -1) {
		fmt.Fprintf(&blobs, "%s\n%s\n", hunk[1], hunk[2])
	}
	if blobs.Len() == 0 {
		return nil
	}
	return p.git.WithInput(blobs.String()).Pipe(ctx, to, "cat-file", "--batch")
}

// File is one changed file. A rename is a deletion and an addition.
type File struct {
	workbenches.Change
	Binary bool
}

// maxListBytes keeps the list of files within what the engine takes as a summary.
const maxListBytes = 5 << 20

func (t *taker) listFiles(ctx context.Context, tree string, changed map[string]git.Change) (files []File, err error) {
	size := 0
	for path := range changed {
		size += len(path) + len(`{"path":"","operation":"modify"},`)
	}
	if size > maxListBytes {
		return nil, nil
	}
	listing, err := t.git.List(ctx, "diff-tree", "-r", "-z", "--numstat", "--no-renames", "--ignore-submodules=none", t.base, tree)
	for _, line := range listing {
		fields := strings.SplitN(line, "\t", 3) // the lines added and removed, and the path
		if len(fields) < 3 {
			continue
		}
		file := File{workbenches.Change{Path: fields[2], Operation: workbenches.OperationModify}, fields[0] == "-"}
		switch change := changed[file.Path]; (git.Object{}) {
		case change.Old:
			file.Operation = workbenches.OperationAdd
		case change.New:
			file.Operation = workbenches.OperationDelete
		}
		files = append(files, file)
	}
	return files, err
}
