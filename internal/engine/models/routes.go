// Package models connects runs to model providers.
//
// A run never holds a provider's key. Its calls go through a [Proxy], which admits only the run's
// model, adds the key, and charges every call that the provider may have billed.
package models

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"wbbot/internal/workbenches/manifest"
)

// Provider is a service that serves models. Its value is a run's connection.
type Provider string

// The providers.
const (
	Anthropic  Provider = "anthropic"
	OpenRouter Provider = "openrouter"
	OpenAI     Provider = "openai"
)

// Providers lists them in order of preference.
var Providers = []Provider{Anthropic, OpenRouter, OpenAI}

var defaults = map[Provider]struct{ url, model string }{
	Anthropic:  {"https://api.anthropic.com/v1", "anthropic/claude-sonnet-5-5"},
	OpenRouter: {"https://openrouter.ai/api/v1", "anthropic/claude-sonnet-5-5"},
	OpenAI:     {"https://api.openai.com/v1", "openai/gpt-6.1-sol"},
}

// KeyVariable is the setting that holds the provider's key.
func (p Provider) KeyVariable() string { return strings.ToUpper(string(p)) + "_API_KEY" }

func (p Provider) urlVariable() string { return strings.ToUpper(string(p)) + "_BASE_URL" }

// Connection is a provider's key, and its address unless that is the usual one.
type Connection struct{ APIKey, BaseURL string }

// Connections is what the operator has set. One without a key does not count.
type Connections map[Provider]Connection

// Route is how a run reaches its model.
type Route struct {
	Provider Provider
	Model    string // lab/model
	Name     string // what the provider calls it

	connection Connection
}

// DefaultModel returns a model that the named connection serves, or else the first that has a key.
func (c Connections) DefaultModel(connection string) (string, error) {
	for _, provider := range Providers {
		if strings.EqualFold(connection, string(provider)) || connection == "" && c[provider].APIKey != "" {
			return defaults[provider].model, nil
		}
	}
	if connection != "" {
		return "", unknownConnection(connection)
	}
	return "", errors.New("an agent needs a model: set ANTHROPIC_API_KEY, OPENROUTER_API_KEY or OPENAI_API_KEY on the server")
}

func unknownConnection(name string) error {
	return fmt.Errorf("there is no connection %q: the embedded engine has anthropic, openrouter and openai", name)
}

// Choose returns the first route to a model that has a key, by a provider that the runner speaks and the run allows.
func (c Connections) Choose(model manifest.Model, spoken []Provider, connection string) (Route, error) {
	only := Provider(strings.ToLower(connection))
	if only != "" && !slices.Contains(Providers, only) {
		return Route{}, unknownConnection(connection)
	}
	var variables []string
	for _, route := range c.routes(model) {
		if !slices.Contains(spoken, route.Provider) || only != "" && route.Provider != only {
			continue
		}
		if route.connection.APIKey != "" {
			return route, nil
		}
		variables = append(variables, route.Provider.KeyVariable())
	}
	switch {
	case len(variables) > 0:
		return Route{}, fmt.Errorf("the model %s needs a key: set %s on the server", model.ID, strings.Join(variables, " or "))
	case only != "":
		return Route{}, fmt.Errorf("the connection %s does not serve %s to this Workbench: leave the connection out", only, model.ID)
	default:
		return Route{}, fmt.Errorf("this Workbench's runner reaches none of the routes to %s: give it one of %v", model.ID, spoken)
	}
}

// routes are the manifest's, or else the model's own lab and OpenRouter. A provider
// at an address of the operator's may serve the models of labs that have no connection.
func (c Connections) routes(model manifest.Model) (routes []Route) {
	listed := model.Routes
	if len(listed) == 0 {
		lab, _, _ := strings.Cut(model.ID, "/")
		own := Provider(lab) == Anthropic || Provider(lab) == OpenAI
		if own {
			listed = append(listed, manifest.Route{Provider: lab})
		}
		listed = append(listed, manifest.Route{Provider: string(OpenRouter)})
		for _, gateway := range []Provider{OpenAI, Anthropic} {
			if !own && c[gateway].BaseURL != "" {
				listed = append(listed, manifest.Route{Provider: string(gateway)})
			}
		}
	}
	for _, route := range listed {
		provider := Provider(route.Provider)
		routes = append(routes, Route{provider, model.ID, cmp.Or(route.Model, provider.nameFor(model.ID)), c[provider]})
	}
	return routes
}

var claudeVersion = regexp.MustCompile(`^(anthropic/claude-[a-z]+-\d)[.-](\d)$`)

// nameFor knows that Anthropic writes 4-5 where OpenRouter writes 4.5.
func (p Provider) nameFor(model string) string {
	if p == OpenRouter {
		return claudeVersion.ReplaceAllString(model, "$1.$2")
	}
	_, name, _ := strings.Cut(claudeVersion.ReplaceAllString(model, "$1-$2"), "/")
	return name
}

// address adds the /v1 that Anthropic's convention leaves out, and that a bare host lacks.
func (r Route) address(path string) string {
	base := strings.TrimRight(cmp.Or(r.connection.BaseURL, defaults[r.Provider].url), "/")
	if parsed, err := url.Parse(base); err == nil && !strings.HasSuffix(base, "/v1") && (r.Provider == Anthropic || parsed.Path == "") {
		base += "/v1"
	}
	return base + path
}
