package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wbbot/config"
)

func TestSettingsAsPeopleWriteThem(t *testing.T) {
	file := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(file, []byte("\ufeffhunter2\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := config.Load([]string{
		"WORKBENCHES_KEY_FILE=" + file, "WBBOT_SECRET_NPM_TOKEN_FILE=" + file, "OPENAI_API_KEY_FILE=" + file,
		"WBBOT_OWNERS= acme, Other ,", "WBBOT_PUBLIC_URL=https://bot.example.com/", "WBBOT_SLOTS=", "WBBOT_MAX_RUN_USD=2.50 ",
		"WBBOT_LOCAL_REPOS=Acme/App = " + filepath.Dir(file),
	})
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintf("%s %s %s %q %s %v %v %v", string(s.Hosted.Key), s.Engine.Secrets["NPM_TOKEN"], string(s.Engine.OpenAI.APIKey),
		s.Owners, s.PublicURL, s.MaxRunUSD, s.Engine.LocalRepos["acme/app"] == filepath.Dir(file), s.Drain == 10*time.Minute && s.Engine.Slots > 0)
	if want := `hunter2 hunter2 hunter2 ["acme" "Other"] https://bot.example.com 2.5 true true`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if shown := fmt.Sprintf("%v %+v", s.Hosted, s.Engine.OpenAI); strings.Contains(shown, "hunter2") {
		t.Errorf("a secret prints: %s", shown)
	}
}

func TestPrivatePathsCoverTheDatabaseAndOutcomes(t *testing.T) {
	for variable, want := range map[string]string{
		"WBBOT_BLOB_URL=file://./blobs":                  "[/data /data/outcomes ./blobs /data/wbbot.db]",
		"WBBOT_BLOB_URL=file:///blobs":                   "[/data /data/outcomes /blobs /data/wbbot.db]",
		"WBBOT_DATABASE_URL=postgres://bot:hunter2@db/x": "[/data /data/outcomes]",
	} {
		s, err := config.Load([]string{"WBBOT_DATA_DIR=/data", variable})
		if got := fmt.Sprint(s.PrivatePaths()); got != want || err != nil {
			t.Errorf("%s: got %s, %v", variable, got, err)
		}
	}
}

func TestWhereGitHubsAPIIs(t *testing.T) {
	for variables, want := range map[string]string{
		"":                                      "https://api.github.com",
		"WBBOT_GITHUB_URL=https://GitHub.com/":  "https://api.github.com",
		"WBBOT_GITHUB_URL=https://acme.ghe.com": "https://api.acme.ghe.com",
		"WBBOT_GITHUB_URL=https://github.example.com:8443":       "https://github.example.com:8443/api/v3",
		"WBBOT_GITHUB_URL=https://ghe.com.example.com":           "https://ghe.com.example.com/api/v3",
		"WBBOT_GITHUB_API_URL=https://proxy.example.com/github/": "https://proxy.example.com/github",
	} {
		if s, err := config.Load(strings.Fields(variables)); err != nil || s.GitHub.API() != want {
			t.Errorf("%s: got %s, %v", variables, s.GitHub.API(), err)
		}
	}
}

func TestWrongSettingsNameTheVariable(t *testing.T) {
	for variables, want := range map[string]string{
		"WBBOT_ADDR=8080": "WBBOT_ADDR: must be HOST:PORT",
		"WBBOT_PUBLIC_URL=https://example.com/bot/":        "WBBOT_PUBLIC_URL: must have no path",
		"WBBOT_PUBLIC_URL=bot.example.com":                 "WBBOT_PUBLIC_URL: must be an address",
		"WBBOT_DATABASE_URL=mysql://root:hunter2@db/x":     "WBBOT_DATABASE_URL: must start with postgres://",
		"WBBOT_BLOB_URL=/var/blobs":                        "WBBOT_BLOB_URL: must start with",
		"WBBOT_MAX_DAY_USD=lots":                           "WBBOT_MAX_DAY_USD: must be a number",
		"WBBOT_MAX_RUN_USD=NaN":                            "WBBOT_MAX_RUN_USD: must be an amount above zero",
		"WBBOT_DRAIN=10":                                   "WBBOT_DRAIN: must be a length of time",
		"WBBOT_CACHE_GB=20GB":                              "WBBOT_CACHE_GB: must be a number",
		"WBBOT_CACHE_GB=0":                                 "WBBOT_CACHE_GB: must be a number of gigabytes",
		"WBBOT_CONTAINER_ENGINE=lxc":                       "WBBOT_CONTAINER_ENGINE: must be podman, docker or none",
		"WBBOT_REPO_SECRETS=A=acme/*,B=hunter2":            "WBBOT_REPO_SECRETS: entry 2 must be NAME=owner/name",
		"WBBOT_SLOTS=-1":                                   "WBBOT_SLOTS: must be from 0 to 1000",
		"WBBOT_RUNTIME=docker":                             "WBBOT_RUNTIME: must be sandbox or host",
		"WBBOT_LOCAL_REPOS=/src/app":                       "WBBOT_LOCAL_REPOS: must be a list of owner/name=DIR",
		"WBBOT_SANDBOX_PATHS=/no/such/folder":              "WBBOT_SANDBOX_PATHS",
		"WORKBENCHES_URL=http://api.example.com":           "WORKBENCHES_URL: plain HTTP",
		"WBBOT_GITHUB_APP_ID=7":                            "WBBOT_GITHUB_WEBHOOK_SECRET: is missing",
		"WBBOT_GITHUB_PRIVATE_KEY=hunter2":                 "WBBOT_GITHUB_PRIVATE_KEY: must be the text",
		"WBBOT_GITHUB_API_URL=api.example.com":             "WBBOT_GITHUB_API_URL: must be an address",
		"WBBOT_GITHUB_API_URL=https://github.com/":         "WBBOT_GITHUB_API_URL: must be the root",
		"WBBOT_GITHUB_API_URL=https://api.acme.ghe.com":    "WBBOT_GITHUB_URL: must be set too",
		"WBBOT_GITHUB_API_URL=https://example.com/api/v3/": "WBBOT_GITHUB_URL: must be set too",
		"WBBOT_GITHUB_CLIENT_ID=x":                         "WBBOT_GITHUB_CLIENT_SECRET: is missing",
		"WORKBENCHES_KEY_FILE=hunter2":                     "WORKBENCHES_KEY_FILE: cannot read the file",
		"WORKBENCHES_KEY=hunter2 WORKBENCHES_KEY_FILE=key": "are both set",
	} {
		if _, err := config.Load(strings.Fields(variables)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q and no secret", variables, err, want)
		}
	}
}
