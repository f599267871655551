package config

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/caarlos0/env/v11"

	"wbbot/internal/workbenches"
)

// Settings are the server's environment variables.
type Settings struct {
	Addr        string        `env:"WBBOT_ADDR" envDefault:"127.0.0.1:8080"`
	PublicURL   string        `env:"WBBOT_PUBLIC_URL"`
	DataDir     string        `env:"WBBOT_DATA_DIR"`
	DatabaseURL Secret        `env:"WBBOT_DATABASE_URL"`
	BlobURL     Secret        `env:"WBBOT_BLOB_URL"`
	Owners      []string      `env:"WBBOT_OWNERS"`
	MaxRunUSD   float64       `env:"WBBOT_MAX_RUN_USD" envDefault:"10"`
	MaxDayUSD   float64       `env:"WBBOT_MAX_DAY_USD" envDefault:"100"`
	MCPMaxWait  time.Duration `env:"WBBOT_MCP_MAX_WAIT" envDefault:"1h"`
	Drain       time.Duration `env:"WBBOT_DRAIN" envDefault:"10m"`
	KeepDays    int           `env:"WBBOT_KEEP_DAYS" envDefault:"90"`
	// secretFiles are what the _FILE variables name.
	secretFiles []string

	GitHub GitHub
	Hosted Hosted
	Engine Engine
	Client Client
}

// GitHub says where GitHub is and, unless /setup has saved one, which App to act as.
type GitHub struct {
	URL           string `env:"WBBOT_GITHUB_URL" envDefault:"https://github.com"`
	APIURL        string `env:"WBBOT_GITHUB_API_URL"` // read it through [GitHub.API], which has the default
	AppID         int64  `env:"WBBOT_GITHUB_APP_ID"`
	PrivateKey    Secret `env:"WBBOT_GITHUB_PRIVATE_KEY"`
	WebhookSecret Secret `env:"WBBOT_GITHUB_WEBHOOK_SECRET"`
	ClientID      string `env:"WBBOT_GITHUB_CLIENT_ID"`
	ClientSecret  Secret `env:"WBBOT_GITHUB_CLIENT_SECRET"`
}

// Hosted is the hosted platform, which a key selects.
type Hosted struct {
	Key Secret `env:"WORKBENCHES_KEY"`
	URL string `env:"WORKBENCHES_URL" envDefault:"https://api.workbenches.dev"`
}

// Engine is the embedded platform.
type Engine struct {
	Org             string             `env:"WBBOT_ORG" envDefault:"local"`
	LocalRepos      map[string]string  `env:"WBBOT_LOCAL_REPOS" envKeyValSeparator:"="`
	Submodules      Submodules         `env:"WBBOT_SUBMODULES"`
	Runtime         string             `env:"WBBOT_RUNTIME" envDefault:"sandbox"`
	ContainerEngine string             `env:"WBBOT_CONTAINER_ENGINE"` // empty for whichever works
	CacheGB         float64            `env:"WBBOT_CACHE_GB" envDefault:"20"`
	RepoSecrets     RepoSecrets        `env:"WBBOT_REPO_SECRETS"`
	SandboxPaths    []string           `env:"WBBOT_SANDBOX_PATHS"`
	SandboxHosts    []string           `env:"WBBOT_SANDBOX_HOSTS"`
	Slots           int                `env:"WBBOT_SLOTS"`
	Model           string             `env:"WBBOT_MODEL"`
	Effort          workbenches.Effort `env:"WBBOT_EFFORT"`
	Prices          Prices             `env:"WBBOT_PRICES"`
	Anthropic       Connection         `envPrefix:"ANTHROPIC_"`
	OpenRouter      Connection         `envPrefix:"OPENROUTER_"`
	OpenAI          Connection         `envPrefix:"OPENAI_"`
	// Secrets holds each WBBOT_SECRET_<NAME> by NAME.
	Secrets map[string]string
}

// CacheBytes is WBBOT_CACHE_GB in bytes.
func (e Engine) CacheBytes() int64 { return int64(e.CacheGB * 1e9) }

// Connection is a model provider's key and address.
type Connection struct {
	APIKey  Secret `env:"API_KEY"`
	BaseURL string `env:"BASE_URL"`
}

// Client is the API that the commands push, runs, logs, cancel and mcp call.
type Client struct {
	URL string `env:"WBBOT_URL"`
	Key Secret `env:"WBBOT_KEY"`
}

// Secret is a value that prints as [redacted].
type Secret string

func (Secret) String() string { return "[redacted]" }

const secretPrefix = "WBBOT_SECRET_"

var secretVariables = map[string]bool{
	"WBBOT_DATABASE_URL": true, "WBBOT_BLOB_URL": true, "WBBOT_KEY": true, "WORKBENCHES_KEY": true,
	"WBBOT_GITHUB_PRIVATE_KEY": true, "WBBOT_GITHUB_WEBHOOK_SECRET": true, "WBBOT_GITHUB_CLIENT_SECRET": true,
	"ANTHROPIC_API_KEY": true, "OPENROUTER_API_KEY": true, "OPENAI_API_KEY": true,
}

// Load reads settings from NAME=value pairs, as [os.Environ] gives them. An empty value counts as unset.
func Load(environ []string) (Settings, error) {
	variables := env.ToMap(environ)
	for name, value := range variables {
		variables[name] = strings.TrimSpace(value)
	}
	maps.DeleteFunc(variables, func(_, value string) bool { return value == "" })
	secretFiles, err := readSecretFiles(variables)
	if err != nil {
		return Settings{}, err
	}
	s := Settings{DataDir: filepath.Join(xdg.DataHome, "wbbot"), Engine: Engine{Slots: runtime.NumCPU()}, secretFiles: secretFiles}
	if err := env.ParseWithOptions(&s, env.Options{Environment: variables}); err != nil {
		return Settings{}, byVariable(err, variables)
	}
	s.Engine.Secrets = map[string]string{}
	for name, value := range variables {
		if name, ok := strings.CutPrefix(name, secretPrefix); ok {
			s.Engine.Secrets[name] = value
		}
	}
	s.tidy()
	return s, s.check()
}

func readSecretFiles(variables map[string]string) (paths []string, err error) {
	for fileVariable, path := range maps.Clone(variables) {
		name, isFile := strings.CutSuffix(fileVariable, "_FILE")
		if !isFile || !secretVariables[name] && !strings.HasPrefix(name, secretPrefix) {
			continue
		}
		if variables[name] != "" {
			return nil, fmt.Errorf("%s and %s are both set: keep one", name, fileVariable)
		}
		content, err := os.ReadFile(path)
		if unreadable, ok := errors.AsType[*os.PathError](err); ok {
			// The error leaves out the path, because people put the secret itself here by mistake.
			return nil, fmt.Errorf("%s: cannot read the file: %w", fileVariable, unreadable.Err)
		}
		delete(variables, fileVariable)
		if variables[name] = strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff")); variables[name] == "" {
			return nil, fmt.Errorf("%s: the file is empty", fileVariable)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

var expectations = map[reflect.Type]string{
	reflect.TypeFor[int]():               "a whole number",
	reflect.TypeFor[int64]():             "a whole number",
	reflect.TypeFor[float64]():           "a number, such as 10 or 2.50",
	reflect.TypeFor[time.Duration]():     "a length of time with its unit, such as 90s, 10m or 1h",
	reflect.TypeFor[map[string]string](): "a list of owner/name=DIR, separated by commas",
}

// byVariable restates the library's error, which names a Go field, by trying each variable alone.
func byVariable(err error, variables map[string]string) error {
	for name, value := range variables {
		alone := env.ParseWithOptions(&Settings{}, env.Options{Environment: map[string]string{name: value}})
		if unparsed, ok := errors.AsType[env.ParseError](alone); ok {
			if expected, known := expectations[unparsed.Type]; known {
				return fmt.Errorf("%s: must be %s", name, expected)
			}
			return fmt.Errorf("%s: %w", name, unparsed.Err)
		}
	}
	return err
}

// IsHosted reports whether runs execute on the hosted platform rather than the embedded engine.
func (s Settings) IsHosted() bool { return s.Hosted.Key != "" }

// PrivatePaths are the files and folders that no run may read.
func (s Settings) PrivatePaths() []string {
	paths := append(slices.Clone(s.secretFiles), s.DataDir, s.OutcomesDir())
	if blob, err := url.Parse(string(s.BlobURL)); err == nil && blob.Scheme == "file" {
		if blob.Host == "." { // a relative path
			blob.Path = "." + blob.Path
		}
		paths = append(paths, blob.Path)
	}
	if s.DatabaseURL == "" {
		paths = append(paths, s.Database()) // it may be a link out of DataDir
	}
	return paths
}

// EngineDir is where the worker keeps its runs and its cache.
func (s Settings) EngineDir() string { return filepath.Join(s.DataDir, "engine") }

// OutcomesDir is where outcomes are kept without a BlobURL.
func (s Settings) OutcomesDir() string { return filepath.Join(s.DataDir, "outcomes") }

// Database is the PostgreSQL URL, or else the path of the SQLite file.
func (s Settings) Database() string {
	if s.DatabaseURL != "" {
		return string(s.DatabaseURL)
	}
	return filepath.Join(s.DataDir, "wbbot.db")
}
