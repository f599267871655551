// Package diff lays a patch out for reading on a web page. It shows what is easy to miss: line ends, blanks at the end of
// a line, and characters that have no shape.
package diff

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

const (
	mostFiles = 1000
	// In the overview a file is folded if it has more lines or bytes than this, or if the earlier files have had ten times as many.
	foldedLines = 400
	foldedBytes = 64 << 10
	// pageLines is how many lines a file's own page shows at a time.
	pageLines = 10_000
)

// Patch is one that has been read.
type Patch struct{ files []*gitdiff.File }

// Parse reads a patch as git writes it.
func Parse(patch []byte) (Patch, error) {
	files, _, err := gitdiff.Parse(bytes.NewReader(patch))
	return Patch{files}, err
}

// File is one file's changes.
type File struct {
	Index          int
	Name, Note     string
	Added, Removed int64
	Length         int    // in lines, with the hunks' headings
	Lines          []Line // none if it is folded
	Next           int    // the line at which its next page begins, or 0

	size int
}

// Folded reports whether the file's lines are left to its own page.
func (f File) Folded() bool { return f.Length > 0 && f.Lines == nil }

// Line is a line of a file, or a hunk's heading.
type Line struct {
	Kind     string // hunk, add, del, or empty for context
	Old, New int64  // 0 on the side that lacks it
	Text     string
	Blanks   string // at the end of a changed line
	End      string // how it ends, if not with LF
}

// Overview is every file of a patch, with the lines of the small ones.
type Overview struct {
	Files                   []File
	Changed, Added, Removed int
}

// Omitted counts the files that the overview has no room for.
func (o Overview) Omitted() int { return o.Changed - len(o.Files) }

// Overview lays out the whole patch.
func (p Patch) Overview() Overview {
	o := Overview{Changed: len(p.files)}
	lines, size := 10*foldedLines, 10*foldedBytes
	for i := range p.files {
		f := p.describe(i)
		if o.Added, o.Removed = o.Added+int(f.Added), o.Removed+int(f.Removed); i >= mostFiles {
			continue
		}
		if f.Length <= min(foldedLines, lines) && f.size <= min(foldedBytes, size) {
			f.Lines, lines, size = layOut(p.files[i], 0), lines-f.Length, size-f.size
		}
		o.Files = append(o.Files, f)
	}
	return o
}

// File lays out a page of one file, from a line on.
func (p Patch) File(index, from int) (f File, found bool) {
	if index < 0 || index >= len(p.files) {
		return f, false
	}
	if f = p.describe(index); from < 0 || from >= max(f.Length, 1) {
		return f, false
	}
	if f.Lines = layOut(p.files[index], from); from+pageLines < f.Length {
		f.Next = from + pageLines
	}
	return f, true
}

func (p Patch) describe(index int) File {
	file := p.files[index]
	f := File{Index: index, Name: Visible(cmp.Or(file.NewName, file.OldName)), Note: note(file)}
	for _, hunk := range file.TextFragments {
		f.Added, f.Removed, f.Length = f.Added+hunk.LinesAdded, f.Removed+hunk.LinesDeleted, f.Length+1+len(hunk.Lines)
		for _, line := range hunk.Lines {
			f.size += len(line.Line)
		}
	}
	return f
}

func note(file *gitdiff.File) string {
	var notes []string
	switch {
	case file.IsNew:
		notes = append(notes, "new")
	case file.IsDelete:
		notes = append(notes, "deleted")
	case file.IsRename:
		notes = append(notes, "moved from "+Visible(file.OldName))
	case file.IsCopy:
		notes = append(notes, "copied from "+Visible(file.OldName))
	}
	if file.IsBinary {
		notes = append(notes, "binary")
	}
	if mode := uint32(file.NewMode); mode != 0 && file.NewMode != file.OldMode && (!file.IsNew || mode != plainFile) {
		notes = append(notes, cmp.Or(modes[mode], fmt.Sprintf("mode %o", mode)))
	}
	return strings.Join(notes, ", ")
}

const plainFile = 0o100644

var modes = map[uint32]string{plainFile: "not executable", 0o100755: "executable", 0o120000: "symbolic link", 0o160000: "submodule"}

// layOut returns a page of a file's lines.
func layOut(file *gitdiff.File, from int) (lines []Line) {
	at := -1
	onPage := func() bool { at++; return at >= from && at < from+pageLines }
	for _, hunk := range file.TextFragments {
		if onPage() {
			lines = append(lines, Line{Kind: "hunk", Text: Visible(strings.TrimSpace(hunk.Header()))})
		}
		before, after := hunk.OldPosition, hunk.NewPosition
		for _, line := range hunk.Lines {
			var numbers Line
			if line.Old() {
				numbers.Old, before = before, before+1
			}
			if line.New() {
				numbers.New, after = after, after+1
			}
			if onPage() {
				lines = append(lines, withText(numbers, line))
			}
		}
	}
	return lines
}

var kinds = map[gitdiff.LineOp]string{gitdiff.OpAdd: "add", gitdiff.OpDelete: "del"}

func withText(l Line, line gitdiff.Line) Line {
	text, ended := strings.CutSuffix(line.Line, "\n")
	if !ended {
		l.End = "no line end"
	} else if strings.HasSuffix(text, "\r") {
		text, l.End = text[:len(text)-1], "CRLF"
	}
	if l.Kind = kinds[line.Op]; l.Kind != "" {
		kept := strings.TrimRight(text, " \t")
		text, l.Blanks = kept, text[len(kept):]
	}
	l.Text = line.Op.String() + Visible(text)
	return l
}

// Visible spells out what a browser would hide, or obey: bytes that are not UTF-8, control characters, and marks that
// change the direction of text. It leaves tabs and line feeds.
func Visible(text string) string {
	var shown strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&shown, "‹%02X›", text[0])
		case unicode.IsControl(r) && r != '\t' && r != '\n', unicode.Is(unicode.Bidi_Control, r), r == '\u200b', r == '\ufeff':
			fmt.Fprintf(&shown, "‹U+%04X›", r)
		default:
			shown.WriteRune(r)
		}
		text = text[size:]
	}
	return shown.String()
}
