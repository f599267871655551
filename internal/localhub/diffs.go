package localhub

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"github.com/google/go-github/v62/github"
)

const (
	leftSide  = "LEFT"
	rightSide = "RIGHT"

	// maxListedFiles is where GitHub's list of a pull request's files stops.
	maxListedFiles = 3000
)

func parseDiff(diff string, err error) ([]*gitdiff.File, error) {
	if err != nil {
		return nil, err
	}
	files, _, err := gitdiff.Parse(strings.NewReader(diff))
	return files, err
}

func diffPath(f *gitdiff.File) string { return cmp.Or(f.NewName, f.OldName) }

// A placementError says, in GitHub's words, why a comment has no place in the diff.
type placementError string

func (e placementError) Error() string { return string(e) }

// place ties comments to the pull request's diff as of a commit, or fails for all of them.
func (t *Thread) place(commit string, drafts []Comment) ([]Comment, error) {
	if !t.isPull() {
		return nil, errors.New("an issue takes no review")
	}
	files, err := parseDiff(t.repo.diff(t.info.BaseSHA, commit))
	if err != nil {
		return nil, err
	}
	placed := slices.Clone(drafts)
	for i := range placed {
		c := &placed[i]
		c.CommitID, c.Side = commit, cmp.Or(c.Side, rightSide)
		file := find(files, func(f *gitdiff.File) bool { return diffPath(f) == c.Path })
		if file == nil {
			return nil, placementError("Path could not be resolved")
		}
		hunk := find(file.TextFragments, func(h *gitdiff.TextFragment) bool { return shows(h, c.Side, c.Line) })
		switch {
		case hunk == nil:
			return nil, placementError("Line could not be resolved")
		case c.StartLine >= c.Line:
			return nil, placementError("Pull request review thread start line must precede the end line.")
		case c.StartLine != 0 && !shows(hunk, c.Side, c.StartLine):
			return nil, placementError("Pull request review thread start line must be part of the same hunk as the line.")
		}
		c.DiffHunk = cutAfter(hunk, c.Side, c.Line)
		if err := t.track(c); err != nil {
			return nil, err
		}
	}
	return placed, nil
}

func span(h *gitdiff.TextFragment, side string) (first, count int) {
	if side == leftSide {
		return int(h.OldPosition), int(h.OldLines)
	}
	return int(h.NewPosition), int(h.NewLines)
}

func shows(h *gitdiff.TextFragment, side string, line int) bool {
	first, count := span(h, side)
	return first <= line && line < first+count
}

// cutAfter is GitHub's diff_hunk: the hunk up to the line.
func cutAfter(h *gitdiff.TextFragment, side string, line int) string {
	lines := []string{strings.TrimSpace(h.Header())}
	at, _ := span(h, side)
	for _, l := range h.Lines {
		if at > line {
			break
		}
		lines = append(lines, strings.TrimSuffix(l.String(), "\n"))
		if side == leftSide && l.Old() || side != leftSide && l.New() {
			at++
		}
	}
	return strings.Join(lines, "\n")
}

func (t *Thread) trackComments() error {
	for _, c := range review.of(t) {
		if err := t.track(c); err != nil {
			return err
		}
	}
	return nil
}

// track finds where the head has the lines that a comment was written on.
func (t *Thread) track(c *Comment) error {
	c.Outdated, c.drift = false, 0
	if c.Side == leftSide || c.CommitID == t.info.HeadSHA {
		return nil
	}
	files, err := parseDiff(t.repo.git("diff", "-U0", c.CommitID, t.info.HeadSHA, "--", c.Path))
	for _, file := range files {
		for _, h := range file.TextFragments {
			// An insertion is numbered by the line above it.
			first, count := span(h, leftSide)
			if count == 0 {
				first++
			}
			if first+count <= cmp.Or(c.StartLine, c.Line) {
				c.drift += int(h.NewLines - h.OldLines)
			} else if first <= c.Line {
				c.Outdated = true
			}
		}
	}
	return err
}

func listPullFiles(c *call) reply {
	files, err := parseDiff(c.repo.diff(c.thread.info.BaseSHA, c.thread.info.HeadSHA))
	if err != nil {
		return serverError(err)
	}
	return paged(c, files[:min(len(files), maxListedFiles)], fileJSON)
}

func fileJSON(f *gitdiff.File) *github.CommitFile {
	var added, deleted int
	var patch strings.Builder
	for _, h := range f.TextFragments {
		added, deleted = added+int(h.LinesAdded), deleted+int(h.LinesDeleted)
		patch.WriteString(h.String())
	}
	view := &github.CommitFile{
		Filename: new(diffPath(f)), Status: new("modified"), Additions: &added, Deletions: &deleted, Changes: new(added + deleted),
	}
	switch {
	case f.IsNew:
		view.Status = new("added")
	case f.IsDelete:
		view.Status = new("removed")
	case f.IsRename:
		view.Status, view.PreviousFilename = new("renamed"), &f.OldName
	}
	if patch.Len() > 0 {
		view.Patch = new(strings.TrimSuffix(patch.String(), "\n"))
	}
	return view
}
