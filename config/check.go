package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/golang-jwt/jwt/v4"

	"wbbot/internal/workbenches"
)

var (
	slug     = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	account  = regexp.MustCompile(`^[\w-]+$`)
	fullName = regexp.MustCompile(`^[\w-]+/[\w.-]+$`)
)

// mostUSD is beyond any amount that someone means.
const mostUSD = 1e9

// tidy normalizes harmless variations in how values are written.
func (s *Settings) tidy() {
	for _, address := range []*string{&s.PublicURL, &s.GitHub.URL, &s.GitHub.APIURL, &s.Hosted.URL, &s.Client.URL} {
		*address = strings.TrimRight(*address, "/")
	}
	for _, list := range []*[]string{&s.Owners, &s.Engine.SandboxPaths, &s.Engine.SandboxHosts} {
		for i, item := range *list {
			(*list)[i] = strings.TrimSpace(item)
		}
		*list = slices.DeleteFunc(*list, func(item string) bool { return item == "" })
	}
	repos := map[string]string{}
	for name, dir := range s.Engine.LocalRepos {
		repos[strings.ToLower(strings.TrimSpace(name))] = absolute(strings.TrimSpace(dir))
	}
	s.Engine.LocalRepos = repos
	s.Engine.Effort = workbenches.Effort(strings.ToLower(string(s.Engine.Effort)))
	s.Engine.ContainerEngine = strings.ToLower(s.Engine.ContainerEngine)
	s.DataDir = absolute(s.DataDir)
	// Many ways of setting an environment variable do not allow newlines.
	s.GitHub.PrivateKey = Secret(strings.ReplaceAll(string(s.GitHub.PrivateKey), `\n`, "\n"))
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && path != "" {
		return full
	}
	return path
}

// LocalURL is how this machine reaches a server that listens on address.
func LocalURL(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if ip, err := netip.ParseAddr(host); host == "" || err == nil && ip.IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

// mistakes collects what is wrong, so that one start shows it all.
type mistakes []error

func (m *mistakes) require(holds bool, variable, cause string) {
	if !holds {
		*m = append(*m, fmt.Errorf("%s: %s", variable, cause))
	}
}

func (m *mistakes) requireURL(address, variable string) {
	parsed, err := url.Parse(address)
	valid := err == nil && parsed.Host != "" && parsed.User == nil && parsed.RawQuery == "" && parsed.Fragment == "" &&
		(parsed.Scheme == "https" || parsed.Scheme == "http")
	m.require(valid || address == "", variable, "must be an address such as https://example.com")
}

func (m *mistakes) requireSafeForKeys(address, variable string) {
	m.requireURL(address, variable)
	if parsed, err := url.Parse(address); err == nil && parsed.Scheme == "http" {
		ip, err := netip.ParseAddr(parsed.Hostname())
		m.require(parsed.Hostname() == "localhost" || err == nil && ip.IsLoopback(),
			variable, "plain HTTP would expose the key: use https, except on loopback")
	}
}

func (m *mistakes) requireFolder(path, variable string) {
	info, err := os.Stat(path)
	m.require(err == nil && info.IsDir() && filepath.IsAbs(path), variable, strconv.Quote(path)+" is not the full path of a folder")
}

func hasScheme(address Secret, schemes ...string) bool {
	parsed, err := url.Parse(string(address))
	return address == "" || err == nil && slices.Contains(schemes, parsed.Scheme)
}

func (s *Settings) check() error {
	var m mistakes
	_, port, err := net.SplitHostPort(s.Addr)
	_, notPort := strconv.ParseUint(port, 10, 16)
	m.require(err == nil && notPort == nil, "WBBOT_ADDR", "must be HOST:PORT, such as 127.0.0.1:8080")
	m.requireURL(s.PublicURL, "WBBOT_PUBLIC_URL")
	if public, err := url.Parse(s.PublicURL); err == nil && public.Host != "" {
		m.require(public.Path == "", "WBBOT_PUBLIC_URL", "must have no path, since wbbot serves at the root of its host: give it a host or port of its own")
	}
	m.require(hasScheme(s.DatabaseURL, "postgres", "postgresql"), "WBBOT_DATABASE_URL", "must start with postgres://; leave it out for SQLite")
	m.require(hasScheme(s.BlobURL, "file", "s3"), "WBBOT_BLOB_URL", "must start with file:// or s3://")
	for _, owner := range s.Owners {
		m.require(account.MatchString(owner), "WBBOT_OWNERS", strconv.Quote(owner)+" is not the name of an account")
	}
	m.require(s.MaxRunUSD > 0 && s.MaxRunUSD < mostUSD, "WBBOT_MAX_RUN_USD", "must be an amount above zero")
	m.require(s.MaxDayUSD > 0 && s.MaxDayUSD < mostUSD, "WBBOT_MAX_DAY_USD", "must be an amount above zero")
	m.require(s.MCPMaxWait > 0, "WBBOT_MCP_MAX_WAIT", "must be above zero")
	m.require(s.Drain >= 0, "WBBOT_DRAIN", "must not be negative")
	m.require(s.KeepDays >= 8 && s.KeepDays <= 36500, "WBBOT_KEEP_DAYS", "must be from 8 to 36500, as a parked run waits seven days")
	m.requireSafeForKeys(s.Hosted.URL, "WORKBENCHES_URL")
	m.requireSafeForKeys(s.Client.URL, "WBBOT_URL")
	s.GitHub.check(&m)
	s.Engine.check(&m)
	return errors.Join(m...)
}

func (g GitHub) check(m *mistakes) {
	g.checkAddresses(m)
	if g.AppID != 0 || g.PrivateKey != "" || g.WebhookSecret != "" {
		const together = "is missing: the App's ID, private key and webhook secret go together"
		m.require(g.AppID > 0, "WBBOT_GITHUB_APP_ID", together)
		m.require(g.PrivateKey != "", "WBBOT_GITHUB_PRIVATE_KEY", together)
		m.require(g.WebhookSecret != "", "WBBOT_GITHUB_WEBHOOK_SECRET", together)
	}
	if g.PrivateKey != "" {
		_, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(g.PrivateKey))
		m.require(err == nil, "WBBOT_GITHUB_PRIVATE_KEY", "must be the text of the App's .pem file; for its path use WBBOT_GITHUB_PRIVATE_KEY_FILE")
	}
	m.require(g.ClientID != "" || g.ClientSecret == "", "WBBOT_GITHUB_CLIENT_ID", "is missing: it goes with the client secret")
	m.require(g.ClientID == "" || g.ClientSecret != "", "WBBOT_GITHUB_CLIENT_SECRET", "is missing: it goes with the client ID")
}

func (e Engine) check(m *mistakes) {
	m.require(slug.MatchString(e.Org), "WBBOT_ORG", "must be lower-case words joined by dashes")
	m.require(e.Runtime == "sandbox" || e.Runtime == "host", "WBBOT_RUNTIME", "must be sandbox or host")
	m.require(slices.Contains([]string{"", "podman", "docker", "none"}, e.ContainerEngine), "WBBOT_CONTAINER_ENGINE", "must be podman, docker or none")
	m.require(e.CacheGB >= 0.001 && e.CacheGB <= 1e6, "WBBOT_CACHE_GB", "must be a number of gigabytes, from 0.001 to 1000000")
	m.require(e.Slots >= 0 && e.Slots <= 1000, "WBBOT_SLOTS", "must be from 0 to 1000")
	m.require(e.Model == "" || workbenches.IsModel(e.Model), "WBBOT_MODEL", "must be lab/model")
	m.require(e.Effort == "" || slices.Contains(workbenches.Efforts, e.Effort), "WBBOT_EFFORT", "must be low, medium, high or max")
	for name, dir := range e.LocalRepos {
		m.require(fullName.MatchString(name), "WBBOT_LOCAL_REPOS", strconv.Quote(name)+" is not owner/name")
		m.requireFolder(dir, "WBBOT_LOCAL_REPOS")
	}
	for _, path := range e.SandboxPaths {
		m.requireFolder(path, "WBBOT_SANDBOX_PATHS")
	}
	m.requireURL(e.Anthropic.BaseURL, "ANTHROPIC_BASE_URL")
	m.requireURL(e.OpenRouter.BaseURL, "OPENROUTER_BASE_URL")
	m.requireURL(e.OpenAI.BaseURL, "OPENAI_BASE_URL")
}
