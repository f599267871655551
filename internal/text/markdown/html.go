package markdown

import (
	"bytes"
	"net/url"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// HTML renders anyone's Markdown for a web page, whole and in time that follows its length. HTML in it is shown as
// text, an image becomes a link, links lead only to web and mail addresses, and headings rank below the page's own.
// As in a comment on GitHub, each line end is a break.
func HTML(source string) string {
	var out strings.Builder
	_ = forPages.Convert([]byte(Printable(source)), &out) // a builder takes all
	return out.String()
}

// forPages has no parser for HTML. Nor has it one for definitions of links, each of which could be repeated without end.
var forPages = goldmark.New(
	goldmark.WithParser(newParser(
		parser.WithInlineParsers(
			util.Prioritized(rationedLinks{rationed{parser.NewLinkParser()}}, 200),
			util.Prioritized(rationed{parser.NewAutoLinkParser()}, 300),
			util.Prioritized(rationed{parser.NewEmphasisParser()}, 500),
			util.Prioritized(bareLinks{rationed{extension.NewLinkifyParser()}}, 999),
			util.Prioritized(rationed{extension.NewStrikethroughParser()}, 500),
		),
		parser.WithParagraphTransformers(util.Prioritized(tables, 200)),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0), util.Prioritized(confined{}, 1000)),
	)),
	goldmark.WithExtensions(extension.TaskList),
	goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(
		// A style attribute would break the pages' security policy.
		util.Prioritized(extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), 500),
		util.Prioritized(extension.NewStrikethroughHTMLRenderer(), 500),
	)),
)

// marksPerBlock bounds the marks of links and emphasis that count in one paragraph, since matching them is quadratic.
const marksPerBlock = 400

// rationed leaves a block's further marks as text.
type rationed struct{ parser.InlineParser }

type ration struct {
	block ast.Node
	used  int
}

var rationKey = parser.NewContextKey()

func (r rationed) Parse(block ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	current, _ := pc.Get(rationKey).(*ration)
	if current == nil || current.block != block {
		current = &ration{block: block}
		pc.Set(rationKey, current)
	}
	if current.used++; current.used > marksPerBlock {
		return nil
	}
	return r.InlineParser.Parse(block, reader, pc)
}

// rationedLinks also lets the parser of links tidy up after a block.
type rationedLinks struct{ rationed }

func (r rationedLinks) CloseBlock(block ast.Node, reader text.Reader, pc parser.Context) {
	r.InlineParser.(parser.CloseBlocker).CloseBlock(block, reader, pc)
}

// bareLinks links a web address that has no brackets. Other words do not use up the ration.
type bareLinks struct{ rationed }

func (b bareLinks) Parse(block ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	if line, _ := reader.PeekLine(); !bytes.Contains(line[:min(len(line), len(" http"))], []byte("http")) {
		return nil
	}
	return b.rationed.Parse(block, reader, pc)
}

// confined keeps a document from loading anything, from linking into our own site by a relative address, and from
// passing for a part of the page.
type confined struct{}

func (confined) Transform(document *ast.Document, reader text.Reader, _ parser.Context) {
	var links []ast.Node
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it cannot fail
		if heading, is := node.(*ast.Heading); is && entering {
			heading.Level = min(heading.Level+2, 6)
		} else if kind := node.Kind(); entering && (kind == ast.KindLink || kind == ast.KindImage || kind == ast.KindAutoLink) {
			links = append(links, node)
		}
		return ast.WalkContinue, nil
	})
	for _, node := range links {
		node.Parent().ReplaceChild(node.Parent(), node, confinedLink(node, reader.Source()))
	}
}

// confinedLink returns a link to where a link or an image leads or, if that is no place to go, only its words.
func confinedLink(node ast.Node, source []byte) ast.Node {
	link := ast.NewLink()
	switch node := node.(type) {
	case *ast.Link:
		link.Destination = node.Destination
	case *ast.Image:
		link.Destination = node.Destination
	case *ast.AutoLink:
		if link.Destination = node.URL(source); node.AutoLinkType == ast.AutoLinkEmail {
			link.Destination = append([]byte("mailto:"), link.Destination...)
		}
	}
	link.SetAttributeString("rel", []byte("nofollow noreferrer"))
	var replacement ast.Node = link
	if address, err := url.Parse(string(link.Destination)); err != nil || !slices.Contains([]string{"http", "https", "mailto"}, address.Scheme) {
		replacement = ast.NewEmphasis(1)
	}
	if !node.HasChildren() {
		replacement.AppendChild(replacement, ast.NewString(bytes.TrimPrefix(link.Destination, []byte("mailto:"))))
	}
	for node.HasChildren() {
		replacement.AppendChild(replacement, node.FirstChild())
	}
	return replacement
}
