package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"wbbot/internal/workbenches"
	"wbbot/internal/worker/git"
)

// Commit is a commit in a mirror. What is read from it is as the repository has it, whatever a run does to its checkout.
type Commit struct {
	ID     string
	mirror mirror
}

// Entry is a file or a link in a commit.
type Entry struct {
	Path       string
	Executable bool
	IsLink     bool
}

// Entries lists the commit's files and links.
func (c Commit) Entries(ctx context.Context) ([]Entry, error) { return c.list(ctx, c.ID, "") }

var treeHeader = regexp.MustCompile(`^([0-9a-f]+) tree \d+\n$`)

// EntriesBehind lists the folder that a link leads to, by paths through the link. It lists nothing if that is no folder of the commit.
func (c Commit) EntriesBehind(ctx context.Context, link string) ([]Entry, error) {
	header, err := c.output(ctx, c.ID+":"+link+"\n", "cat-file", "--batch-check", "--follow-symlinks")
	tree := treeHeader.FindSubmatch(header)
	if tree == nil {
		return nil, err
	}
	return c.list(ctx, string(tree[1]), link+"/")
}

func (c Commit) list(ctx context.Context, tree, prefix string) (entries []Entry, err error) {
	listing, err := c.mirror.git().List(ctx, "ls-tree", "-r", "-z", tree)
	for _, line := range listing {
		if about, path, _ := strings.Cut(line, "\t"); strings.Contains(about, " blob ") {
			entries = append(entries, Entry{Path: prefix + path, Executable: strings.HasPrefix(about, "100755"), IsLink: strings.HasPrefix(about, "120000")})
		}
	}
	return entries, err
}

// ErrTooLarge means that a file, or its diff, has more than 10 MB.
var ErrTooLarge = errors.New("it is larger than 10 MB")

var blobHeader = regexp.MustCompile(`^[0-9a-f]+ blob \d+$`)

// ReadFile returns a file's content, or [fs.ErrNotExist]. It follows links that stay within the commit.
func (c Commit) ReadFile(ctx context.Context, path string) ([]byte, error) {
	if !fs.ValidPath(path) || strings.ContainsAny(path, "\n\x00") {
		return nil, fs.ErrNotExist
	}
	out, err := c.output(ctx, c.ID+":"+path+"\n", "cat-file", "--batch", "--follow-symlinks")
	if err != nil {
		return nil, err
	}
	header, content, _ := bytes.Cut(out, []byte("\n"))
	if !blobHeader.Match(header) {
		return nil, fs.ErrNotExist
	}
	return bytes.TrimSuffix(content, []byte("\n")), nil // the one that git adds
}

// Span is some lines of a file, the first and the last included.
type Span struct{ First, Last int }

func (s Span) String() string { return fmt.Sprintf("%d-%d", s.First, s.Last) }

var hunkHeader = regexp.MustCompile(`(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@`)

// Diff is what a commit has changed since it parted from another, as a pull request shows that.
type Diff struct {
	head    Commit
	base    string
	renamed map[string]string // the earlier path of each changed file, by its present one
}

// DiffFrom compares c with the last commit that it shares with base. It returns nil if they share none, or nothing has changed.
func (c Commit) DiffFrom(ctx context.Context, base Commit) (*Diff, error) {
	common, err := c.mirror.git().Text(ctx, "merge-base", base.ID, c.ID)
	if err != nil {
		return nil, ctx.Err()
	}
	listing, err := c.output(ctx, "", "diff", "--name-status", "--find-renames", "-z", common, c.ID)
	if err != nil || len(listing) == 0 {
		return nil, err
	}
	diff := &Diff{c, common, map[string]string{}}
	for fields := strings.Split(string(listing), "\x00"); len(fields) > 2; {
		paths := 1
		if strings.HasPrefix(fields[0], "R") {
			paths = 2
		}
		diff.renamed[fields[paths]], fields = fields[1], fields[paths+1:]
	}
	return diff, nil
}

// Shown returns the lines of a file that the diff shows, the three of context around each change included.
func (d *Diff) Shown(ctx context.Context, path string) (spans []Span, err error) {
	earlier, changed := d.renamed[path]
	if !changed {
		return nil, nil
	}
	patch, err := d.head.output(ctx, "", "--literal-pathspecs", "diff", "--find-renames", "--unified=3", d.base, d.head.ID, "--", earlier, path)
	for _, hunk := range hunkHeader.FindAllSubmatch(patch, -1) {
		first, _ := strconv.Atoi(string(hunk[1]))
		count, absent := strconv.Atoi(string(hunk[2]))
		if absent != nil {
			count = 1
		}
		if count > 0 {
			spans = append(spans, Span{first, first + count - 1})
		}
	}
	return spans, err
}

func (c Commit) output(ctx context.Context, stdin string, args ...string) ([]byte, error) {
	out, err := c.mirror.git().WithInput(stdin).Output(ctx, workbenches.MaxPatchBytes, args...)
	if errors.Is(err, git.ErrTooLarge) {
		return nil, ErrTooLarge
	}
	return out, err
}
