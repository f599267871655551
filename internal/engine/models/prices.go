package models

import (
	"regexp"
	"strings"
)

// price is in dollars for a million tokens.
type price struct {
	input, output, cacheRead float64
	long                     *surcharge
}

// surcharge multiplies the price of a call whose input is above a size.
type surcharge struct {
	above         int64
	input, output float64
}

var longOpenAI = &surcharge{272_000, 2, 1.5}

// prices are the list prices in the catalogue of opencode 1.19.5, with a dash for each dot.
var prices = map[string]price{
	"claude-fable-5":    {10, 50, 1, nil},
	"claude-fable-5-1":  {10, 50, 0.25, nil},
	"claude-haiku-4-5":  {1, 5, 0.1, nil},
	"claude-haiku-5-5":  {0.1, 0.5, 0.01, &surcharge{100_000, 5, 5}},
	"claude-opus-4-5":   {5, 25, 0.5, nil},
	"claude-opus-4-6":   {5, 25, 0.5, nil},
	"claude-opus-4-7":   {5, 25, 0.5, nil},
	"claude-opus-4-8":   {5, 25, 0.5, nil},
	"claude-opus-5":     {5, 25, 0.5, nil},
	"claude-opus-5-5":   {4, 20, 0.2, nil},
	"claude-sonnet-4-5": {3, 15, 0.3, nil},
	"claude-sonnet-4-6": {3, 15, 0.3, nil},
	"claude-sonnet-5":   {2, 10, 0.2, nil},
	"claude-sonnet-5-5": {2, 10, 0.1, nil},
	"gpt-4-1":           {2, 8, 0.5, nil},
	"gpt-5":             {1.25, 10, 0.125, nil},
	"gpt-5-mini":        {0.25, 2, 0.025, nil},
	"gpt-5-pro":         {15, 120, 15, nil},
	"gpt-5-1":           {1.25, 10, 0.125, nil},
	"gpt-5-2":           {1.75, 14, 0.175, nil},
	"gpt-5-2-pro":       {21, 168, 21, nil},
	"gpt-5-3-codex":     {1.75, 14, 0.175, nil},
	"gpt-5-4":           {2.5, 15, 0.25, longOpenAI},
	"gpt-5-4-mini":      {0.75, 4.5, 0.075, nil},
	"gpt-5-4-pro":       {30, 180, 30, longOpenAI},
	"gpt-5-5":           {5, 30, 0.5, longOpenAI},
	"gpt-5-5-pro":       {30, 180, 30, longOpenAI},
	"gpt-5-6":           {4, 20, 0.4, longOpenAI},
	"gpt-5-6-luna":      {0.2, 1.2, 0.02, longOpenAI},
	"gpt-5-6-sol":       {4, 20, 0.4, longOpenAI},
	"gpt-5-6-terra":     {2, 12, 0.2, longOpenAI},
	"gpt-6-astra":       {10, 50, 1, longOpenAI},
	"gpt-6-luna":        {0.1, 0.5, 0.01, longOpenAI},
	"gpt-6-sol":         {2, 10, 0.2, longOpenAI},
	"gpt-6-1-sol":       {2, 10, 0.1, longOpenAI},
	"gpt-6-1-terra":     {1, 5, 0.05, longOpenAI},
}

// unlisted is dearer than all but a few models, so that a ceiling errs towards stopping.
var unlisted = price{15, 75, 1.5, nil}

var decoration = regexp.MustCompile(`^[^/]*/|-\d{8}$|-\d{4}-\d\d-\d\d$`)

// price goes by the provider's name, as a manifest may give a dear model a cheap ID.
func (r Route) price() price {
	if listed, found := prices[strings.ReplaceAll(decoration.ReplaceAllString(r.Name, ""), ".", "-")]; found {
		return listed
	}
	return unlisted
}

func (p price) of(t tokens) float64 {
	// Writing the cache costs 1.25 times the input's price, or twice it for an hour.
	input := p.input*(float64(t.fresh)+1.25*float64(t.cacheWrite)+0.75*float64(t.cacheWriteHour)) + p.cacheRead*float64(t.cacheRead)
	output := p.output * float64(t.output)
	if p.long != nil && t.input() > p.long.above {
		input, output = input*p.long.input, output*p.long.output
	}
	return (input + output) / 1e6
}
