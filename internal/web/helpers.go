package web

import (
	"fmt"
	"html/template"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghref"
	"wbbot/internal/text/markdown"
	"wbbot/internal/web/diff"
	"wbbot/internal/workbenches"
)

func (s *Site) helpers() template.FuncMap {
	return template.FuncMap{
		"statusLabel": render.StatusLabel,
		"elapsed":     render.Elapsed,
		"cost":        render.Cost,
		"charge":      func(run *thread.Run) string { return render.Spent(run.Charge(), run.State.Usage.CostEstimated) },
		"spent":       spent,
		"nextFiring":  render.NextFiring,
		"inZone":      render.InZone,
		"markdown":    func(text string) template.HTML { return template.HTML(markdown.HTML(text)) },
		"visible":     diff.Visible,
		"host":        hostOf,
		"comma":       func(n int) string { return humanize.Comma(int64(n)) },
		"firstLine":   firstLine,
		"ago":         func(at time.Time) string { return humanize.RelTime(at, s.Now(), "ago", "from now") },
		"stamp":       func(at time.Time) string { return at.UTC().Format(time.RFC3339) },
		"bytes":       func(size int64) string { return humanize.Bytes(uint64(max(size, 0))) },
		"oneLine":     func(text string) string { return markdown.OneLine(text, 140) },
		"short":       func(sha string) string { return fmt.Sprintf("%.7s", sha) },
		"escapePath":  workbenches.EscapeFilePath,
		"github":      func(repo ghref.Repo) string { return s.GitHub.WebURL() + "/" + repo.FullName() },
	}
}

// firstLine stands for a text that is folded.
func firstLine(text string) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if rest != "" {
		first += " …"
	}
	return markdown.Shorten(first, 200)
}
