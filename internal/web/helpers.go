package web

import (
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/yuin/goldmark"

	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghref"
	"wbbot/internal/text/markdown"
)

func (s *Site) helpers() template.FuncMap {
	return template.FuncMap{
		"statusLabel": render.StatusLabel,
		"elapsed":     render.Elapsed,
		"cost":        render.Cost,
		"charge":      func(run *thread.Run) string { return render.Spent(run.Charge(), run.State.Usage.CostEstimated) },
		"spent":       spent,
		"nextFiring":  render.NextFiring,
		"lastFiring":  render.LastFiring,
		"why":         func(run *thread.Run) (template.HTML, error) { return ownMarkdown(render.Page{}.Summary(run).Situation) },
		"ago":         func(at time.Time) string { return humanize.RelTime(at, s.Now(), "ago", "from now") },
		"stamp":       func(at time.Time) string { return at.UTC().Format(time.RFC3339) },
		"bytes":       func(size int64) string { return humanize.Bytes(uint64(max(size, 0))) },
		"oneLine":     func(text string) string { return markdown.OneLine(text, 140) },
		"short":       func(sha string) string { return fmt.Sprintf("%.7s", sha) },
		"escapePath":  func(path string) string { return strings.ReplaceAll(url.PathEscape(path), "%2F", "/") },
		"github":      func(repo ghref.Repo) string { return s.GitHub.WebURL() + "/" + repo.FullName() },
	}
}

// ownMarkdown renders trusted Markdown from package render. As a second guard, Goldmark drops raw HTML and unsafe
// links.
func ownMarkdown(text string) (template.HTML, error) {
	var html strings.Builder
	err := goldmark.Convert([]byte(text), &html)
	return template.HTML(html.String()), err
}
