package config

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"wbbot/internal/text/yamlfile"
	"wbbot/internal/workbenches"
)

func text(into *string) func(yamlfile.Value) {
	return func(v yamlfile.Value) { *into = strings.TrimSpace(v.Text()) }
}

func listOf[Item any](into *[]Item, read func(yamlfile.Value) Item) func(yamlfile.Value) {
	return func(v yamlfile.Value) {
		*into = []Item{}
		v.Each(func(item yamlfile.Value) { *into = append(*into, read(item)) })
	}
}

func oneOf[Word ~string](into *Word, allowed []Word) func(yamlfile.Value) {
	return func(v yamlfile.Value) {
		*into = Word(strings.ToLower(strings.TrimSpace(v.Text())))
		words := make([]string, len(allowed))
		for i, word := range allowed {
			words[i] = string(word)
		}
		v.Require(slices.Contains(allowed, *into), "must be one of "+strings.Join(words, ", "))
	}
}

func flag(into *bool) func(yamlfile.Value) {
	return func(v yamlfile.Value) {
		word := strings.ToLower(strings.TrimSpace(v.Text()))
		*into = slices.Contains([]string{"true", "yes", "on"}, word)
		v.Require(*into || slices.Contains([]string{"false", "no", "off"}, word), "must be true or false")
	}
}

func count(into *int, least, most int) func(yamlfile.Value) {
	return func(v yamlfile.Value) {
		var err error
		*into, err = strconv.Atoi(strings.TrimSpace(v.Text()))
		v.Require(err == nil && *into >= least && *into <= most, fmt.Sprintf("must be a whole number from %d to %d", least, most))
	}
}

var amount = regexp.MustCompile(`^\d{0,9}\.?\d{1,6}$`)

// ParseUSD reads an amount of dollars above zero, with or without its sign.
func ParseUSD(text string) (usd float64, ok bool) {
	text = strings.Trim(text, "$ ")
	usd, _ = strconv.ParseFloat(text, 64)
	return usd, amount.MatchString(text) && usd > 0
}

func dollars(into *float64) func(yamlfile.Value) {
	return func(v yamlfile.Value) {
		var ok bool
		*into, ok = ParseUSD(v.Text())
		v.Require(ok, "must be an amount of dollars above zero, such as 5 or 0.50")
	}
}

// ParseModel reads lab/model. The model's own name keeps its case, which matters to some servers.
func ParseModel(text string) (model string, ok bool) {
	lab, name, _ := strings.Cut(strings.TrimSpace(text), "/")
	model = strings.ToLower(lab) + "/" + name
	return model, workbenches.IsModel(model)
}

func model(into *string) func(yamlfile.Value) {
	return func(v yamlfile.Value) {
		var ok bool
		*into, ok = ParseModel(v.Text())
		v.Require(ok, "must be lab/model, such as anthropic/claude-sonnet-5-5")
	}
}

func duration(into *time.Duration) func(yamlfile.Value) {
	return func(v yamlfile.Value) {
		*into, _ = time.ParseDuration(strings.ToLower(strings.ReplaceAll(v.Text(), " ", "")))
		v.Require(*into >= time.Second, "must be a length of time with its unit, such as 90s, 15m or 2h")
	}
}

func workbench(into *string) func(yamlfile.Value) {
	return func(v yamlfile.Value) {
		name, version, pinned := strings.Cut(strings.TrimSpace(v.Text()), "@")
		if *into = strings.ToLower(name); pinned {
			*into += "@" + strings.TrimPrefix(version, "v")
		}
		v.Require(IsWorkbench(*into), "must name a Workbench as org/name or org/name@1.2.0, or as ./name")
	}
}

func workbenchGlob(v yamlfile.Value) string {
	glob := strings.ToLower(strings.TrimSpace(v.Text()))
	if glob == "*" {
		return "*/*"
	}
	v.Require(strings.Count(glob, "/") == 1 && doublestar.ValidatePattern(glob) && !strings.Contains(glob, "@"),
		"must be org/name with no version, where * stands for any text")
	return glob
}

// pathGlob also takes "/docs/" and "./docs/", as in .gitignore: unmatched, they would protect nothing.
func pathGlob(v yamlfile.Value) string {
	glob := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(v.Text()), "./"), "/")
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	v.Require(glob != "" && doublestar.ValidatePattern(glob) && !strings.HasPrefix(glob, "!"),
		"must be a path pattern such as docs/** or **/*.go; ! is not supported")
	return glob
}
