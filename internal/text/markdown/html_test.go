package markdown_test

import (
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"wbbot/internal/text/markdown"
)

func TestHTML(t *testing.T) {
	t.Parallel()
	const rel = `" rel="nofollow noreferrer">`
	for source, want := range map[string]string{
		"# Done\n**a** `<b>`\n~~c~~":            "<h3>Done</h3>\n<p><strong>a</strong> <code>&lt;b&gt;</code><br>\n<del>c</del></p>",
		"Vec<T> <script>x</script>":             "Vec&lt;T&gt; &lt;script&gt;x&lt;/script&gt;",
		"[a](https://example.com/?b&c)":         `<a href="https://example.com/?b&amp;c` + rel + "a</a>",
		"![chart](https://example.com/a.png)":   `<a href="https://example.com/a.png` + rel + "chart</a>",
		"<https://example.com> <a@example.com>": `https://example.com</a> <a href="mailto:a@example.com` + rel + "a@example.com</a>",
		"[a](javascript:b) [c](/auth/signin)":   "<em>a</em> <em>c</em>",
		"a | b\n--|--:\n`1\\|` | 2":             "<td><code>1|</code></td>\n<td align=\"right\">2</td>",
		"See https://example.com/a_b.":          `See <a href="https://example.com/a_b` + rel + "https://example.com/a_b</a>.",
		"- [x] a[0] [":                          `type="checkbox"> a[0] [</li>`,
	} {
		if got := markdown.HTML(source); !strings.Contains(got, want) {
			t.Errorf("%q gave %q, which lacks %q", source, got, want)
		}
	}
}

func TestHTMLHoldsOnlyHarmlessTags(t *testing.T) {
	t.Parallel()
	pieces := rapid.SampledFrom([]string{
		"<", ">", "[", "]", "(", ")", "![", "](", "`", "```", "*", "~~", "\n", "\n\n", " ", "|", "--", "\\", "\"", "#", "- ", "]:", "&#x6a;", "&colon;",
		"<img src=x onerror=y>", "<script>", "javascript:x", "data:text/html,x", "https://example.com", "//example.com", "a",
	})
	allowed := " p br hr em strong del code pre blockquote ul ol li input a table thead tbody tr th td h3 h4 h5 h6 href rel class align start checked disabled type "
	rapid.Check(t, func(t *rapid.T) {
		rendered := markdown.HTML(strings.Join(rapid.SliceOfN(pieces, 0, 40).Draw(t, "pieces"), ""))
		for tokens := html.NewTokenizer(strings.NewReader(rendered)); tokens.Next() != html.ErrorToken; {
			token := tokens.Token()
			if token.Type != html.TextToken && !strings.Contains(allowed, " "+token.Data+" ") {
				t.Fatalf("the tag %s is in %q", token.Data, rendered)
			}
			for _, a := range token.Attr {
				if !strings.Contains(allowed, " "+a.Key+" ") || a.Key == "href" && !strings.HasPrefix(a.Val, "https:") {
					t.Fatalf("%s=%q is in %q", a.Key, a.Val, rendered)
				}
			}
		}
	})
}

var hostile = map[string]string{
	"links":      strings.Repeat("[a](", 60_000),
	"emphasis":   strings.Repeat("*a_ ", 60_000),
	"quotes":     strings.Repeat(">", 240_000),
	"table":      strings.Repeat("|a", 30_000) + "\n" + strings.Repeat("|-", 30_000) + strings.Repeat("\na", 60_000),
	"references": "[a]: https://example.com/" + strings.Repeat("a", 100_000) + strings.Repeat("\n\n[a]", 30_000),
}

func TestHTMLGrowsWithItsSource(t *testing.T) {
	t.Parallel()
	for name, source := range hostile {
		if got := len(markdown.HTML(source)); got > 5*len(source) || got < len(source)/2 {
			t.Errorf("%s: %d bytes gave %d", name, len(source), got)
		}
	}
}

func BenchmarkHostileHTML(b *testing.B) {
	for name, source := range hostile {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				markdown.HTML(source)
			}
		})
	}
}

func TestAQuotedTableOfMillionsOfCellsIsShownAsCode(t *testing.T) {
	t.Parallel()
	table := strings.Repeat("|a", 5000) + "\n" + strings.Repeat("|-", 5000) + strings.Repeat("\na", 5000)
	if quote, _ := markdown.Quote(table, markdown.MaxBody); !strings.HasPrefix(quote, "> ```") {
		t.Errorf("got %.80q", quote)
	}
}
