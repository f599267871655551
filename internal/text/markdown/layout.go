// Package markdown reads and writes GitHub's Markdown where trust depends on
// it: which parts of a comment are a person's own words, and how to show
// someone else's text so that it cannot mention people, close issues, load
// images, add HTML or escape its place on the page.
package markdown

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxNesting bounds quotes and lists, whose parsing is quadratic in their depth.
const maxNesting = 32

// shallow opens no block below maxNesting.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if depth(parent) >= maxNesting {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

func depth(node ast.Node) (n int) {
	for ; node.Parent() != nil; node = node.Parent() {
		n++
	}
	return n
}

// boundedTables leaves a large table as text, and marks it, if it would have more cells than bytes. Missing cells are
// filled in, so a wide heading above many short rows could make billions.
type boundedTables struct{ parser.ParagraphTransformer }

var tables = boundedTables{extension.NewTableParagraphTransformer()}

const (
	fewCells    = 1000
	sparseTable = "sparse" // the attribute that marks one
)

func (b boundedTables) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	lines, columns, size := paragraph.Lines(), 0, 0
	for _, line := range lines.Sliced(0, lines.Len()) {
		columns, size = max(columns, bytes.Count(line.Value(reader.Source()), []byte("|"))), size+line.Len()
	}
	if columns*lines.Len() <= max(size, fewCells) {
		b.ParagraphTransformer.Transform(paragraph, reader, pc)
	} else {
		paragraph.SetAttributeString(sparseTable, nil)
	}
}

// newParser knows blocks and code spans. Links and emphasis are left out: they
// decide nothing here, and a hostile comment makes them cost seconds.
func newParser(options ...parser.Option) parser.Parser {
	return parser.NewParser(append(options,
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(shallow{parser.NewListParser()}, 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(shallow{parser.NewBlockquoteParser()}, 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 100)),
	)...)
}

var commentParser = newParser(
	parser.WithBlockParsers(util.Prioritized(parser.NewHTMLBlockParser(), 900)),
	parser.WithInlineParsers(util.Prioritized(parser.NewRawHTMLParser(), 400)),
)

// span is the bytes from start up to stop.
type span struct{ start, stop int }

// Layout tells the ordinary text of a comment from its quotes, code and HTML.
type Layout struct{ setApart []bool }

// IsProse reports whether the byte at offset is ordinary text.
func (l Layout) IsProse(offset int) bool { return offset >= len(l.setApart) || !l.setApart[offset] }

var quotingTag = regexp.MustCompile(`(?i)<(/?)(?:blockquote|pre|code)[\s>]`)

// ReadComment lays out a comment whose lines end in LF.
func ReadComment(comment string) Layout {
	layout := Layout{make([]bool, len(comment))}
	mark := func(s span) {
		for i := s.start; i < min(s.stop, len(comment)); i++ {
			layout.setApart[i] = true
		}
	}
	quotes, quotingTags := 0, 0
	walk(commentParser, comment, func(node ast.Node, entering bool) {
		switch {
		case node.Kind() == ast.KindBlockquote && entering:
			quotes++
		case node.Kind() == ast.KindBlockquote:
			quotes--
		case !entering:
		case node.Type() == ast.TypeInline:
			if s, ok := inlineSpan(node); ok {
				mark(s)
			}
		case quotes > 0 || quotingTags > 0 || node.IsRaw():
			for _, line := range blockLines(node) {
				mark(span{strings.LastIndexByte(comment[:line.start], '\n') + 1, line.stop})
				if node.Kind() == ast.KindHTMLBlock {
					quotingTags = max(0, quotingTags+opened(comment[line.start:line.stop]))
				}
			}
		}
	})
	return layout
}

// opened counts the quoting tags that a line of HTML opens, less those it closes.
func opened(html string) (n int) {
	for _, tag := range quotingTag.FindAllStringSubmatch(html, -1) {
		n += 1 - 2*len(tag[1])
	}
	return n
}

func walk(p parser.Parser, source string, visit func(node ast.Node, entering bool)) {
	document := p.Parse(text.NewReader([]byte(source)))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // visit cannot fail
		visit(node, entering)
		return ast.WalkContinue, nil
	})
}

func blockLines(block ast.Node) []span {
	segments := slices.Clone(block.Lines().Sliced(0, block.Lines().Len()))
	if html, ok := block.(*ast.HTMLBlock); ok && html.HasClosure() {
		segments = append(segments, html.ClosureLine)
	}
	lines := make([]span, len(segments))
	for i, segment := range segments {
		lines[i] = span{segment.Start, segment.Stop}
	}
	return lines
}

// inlineSpan locates a code span's content or an inline HTML tag or comment.
func inlineSpan(node ast.Node) (span, bool) {
	switch node := node.(type) {
	case *ast.CodeSpan:
		first, isText := node.FirstChild().(*ast.Text)
		last, isTextToo := node.LastChild().(*ast.Text)
		if isText && isTextToo {
			return span{first.Segment.Start, last.Segment.Stop}, true
		}
	case *ast.RawHTML:
		if n := node.Segments.Len(); n > 0 {
			return span{node.Segments.At(0).Start, node.Segments.At(n - 1).Stop}, true
		}
	}
	return span{}, false
}
