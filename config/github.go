package config

import (
	"net/url"
	"strings"
)

// IsCloud reports whether GitHub runs the server: github.com, or an enterprise's own subdomain of ghe.com.
func (g GitHub) IsCloud() bool { return g.cloudHost() != "" }

func (g GitHub) cloudHost() string {
	parsed, err := url.Parse(strings.ToLower(g.URL))
	if err != nil || parsed.Hostname() != "github.com" && !strings.HasSuffix(parsed.Hostname(), ".ghe.com") {
		return ""
	}
	return parsed.Hostname()
}

// API is the root of the REST API, without a final slash.
func (g GitHub) API() string {
	switch {
	case g.APIURL != "":
		return g.APIURL
	case g.IsCloud():
		return "https://api." + g.cloudHost()
	default:
		return g.URL + "/api/v3"
	}
}

func (g GitHub) checkAddresses(m *mistakes) {
	m.requireURL(g.URL, "WBBOT_GITHUB_URL")
	m.requireURL(g.APIURL, "WBBOT_GITHUB_API_URL")
	m.require(g.APIURL != g.URL, "WBBOT_GITHUB_API_URL", "must be the root of the REST API, and not the address that people open")
	// Git and sign-in go to the other address, so an enterprise's tokens would be sent to github.com.
	ofEnterprise := strings.HasSuffix(g.APIURL, "/api/v3") || strings.HasSuffix(strings.ToLower(g.APIURL), ".ghe.com")
	m.require(!ofEnterprise || g.cloudHost() != "github.com", "WBBOT_GITHUB_URL", "must be set too, as WBBOT_GITHUB_API_URL is an enterprise's")
}
