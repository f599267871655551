package rules

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"wbbot/internal/workbenches/manifest"
	"wbbot/internal/worker/checkout"
)

const (
	maxQuotedTemplateBytes = 16 << 10
	maxTemplates           = 20
)

// templateFolders are where GitHub looks, in its order, as patterns.
var templateFolders = []string{`\.github/`, ``, `docs/`}

// findTemplates returns the template that GitHub fills a new pull request with or, without one, those that it lets people choose from.
func findTemplates(entries []checkout.Entry) []string {
	for _, name := range []string{`pull_request_template(\.md|\.markdown|\.txt)?`, `pull_request_template/[^/]+`} {
		for _, folder := range templateFolders {
			if found := matching(entries, regexp.MustCompile(`^(?i)`+folder+name+`$`)); len(found) > 0 {
				return found[:min(len(found), maxTemplates)]
			}
		}
	}
	return nil
}

// templatePrompt quotes a single template, and otherwise says where the templates are.
func (g *gathering) templatePrompt(ctx context.Context, entries []checkout.Entry) string {
	const heading = "\n# The template for pull requests\n\n"
	var copied []string
	found := findTemplates(entries)
	for _, name := range found {
		delete(g.seen, name) // a file of rules may have imported it
		content, ok := g.copy(ctx, name)
		if !ok {
			continue
		}
		g.Files, copied = append(g.Files, name), append(copied, name)
		if text, err := manifest.Text(content); err == nil && len(found) == 1 && len(text) <= maxQuotedTemplateBytes {
			return fmt.Sprintf("%s<template file=%q>\n%s\n</template>\n", heading, name, strings.TrimSpace(text))
		}
	}
	if len(copied) == 0 {
		return ""
	}
	return fmt.Sprintf("%sRead the one that fits, under %s:\n\n- %s\n", heading, g.box.Inside(Folder), strings.Join(copied, "\n- "))
}
