package agent

import (
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/coder/acp-go-sdk"

	"wbbot/internal/worker/runtime"
	"wbbot/internal/workerapi"
)

var opencode = profile{
	program: "opencode", install: "npm install -g opencode-ai@1.19.5", args: []string{"acp"}, providers: workerapi.Providers,
	// It loads the plugins that these hold or name, even with project settings switched off.
	withheld:   []string{".opencode", "opencode.json", "opencode.jsonc"},
	ownFolders: []string{".opencode", ".config/opencode", ".cache/opencode", ".local/share/opencode", ".local/state/opencode"},
	skillsNeed: []string{"rg"},
	// Over ACP it would take the model's first level, which is the lowest.
	defaultEffort: "default",
	logFile:       ".local/share/opencode/log/opencode.log",
	memoryFiles:   func(string) []string { return []string{opencodeDatabase, opencodeDatabase + "-wal"} },
	prepare:       prepareOpencode,
	restore:       restoreOpencode,
}

const opencodeDatabase = ".local/share/opencode/opencode.db" // below HOME

//go:embed opencode.js
var opencodePlugin string

// opencodeDefaults are read first, so a Workbench's runner_config can change them.
const opencodeDefaults = `{
	"lsp": false, "formatter": false,
	"permission": {"read": "allow", "external_directory": "allow", "doom_loop": "allow"}
}`

// object is part of another program's settings.
type object = map[string]any

func prepareOpencode(s setup, _ *acp.NewSessionRequest) ([]string, error) {
	outside, inside := s.Box.Outside(settings), s.Box.Inside(settings)
	ownFolder := filepath.Join(s.Box.Outside(runtime.Home), ".config", "opencode")
	fixed, err := json.Marshal(opencodeSettings(s))
	return append(switchOn("OPENCODE_",
			"DISABLE_AUTOUPDATE", "DISABLE_MODELS_FETCH", "DISABLE_DEFAULT_PLUGINS", "DISABLE_LSP_DOWNLOAD",
			"DISABLE_PROJECT_CONFIG", "DISABLE_CLAUDE_CODE", "DISABLE_EXTERNAL_SKILLS"),
			"WBBOT_CALLBACK_URL="+s.callbackURL,
			"OPENCODE_DB="+filepath.Join(s.Box.Inside(runtime.Home), opencodeDatabase),
			"OPENCODE_SERVER_PASSWORD="+rand.Text(),
			"OPENCODE_CONFIG_DIR="+filepath.Join(inside, "workbench"),
			"OPENCODE_CONFIG_CONTENT="+string(fixed),
		), errors.Join(err,
			write(filepath.Join(outside, "instructions.md"), s.instructions),
			write(filepath.Join(outside, "wbbot.js"), opencodePlugin),
			s.copySkills(filepath.Join(outside, "skills")),
			s.copyRunnerConfig(filepath.Join(outside, "workbench"), "opencode.jsonc"),
			write(filepath.Join(outside, "defaults", "opencode.json"), opencodeDefaults),
			// It runs npm in any folder of settings that it can write to, and fails on one that lacks a .gitignore.
			write(filepath.Join(outside, "defaults", ".gitignore"), ""),
			write(filepath.Join(outside, "workbench", ".gitignore"), ""),
			os.Symlink(filepath.Join(inside, "defaults"), ownFolder),
		)
}

// opencodeSettings are read last, so nothing can change them.
func opencodeSettings(s setup) object {
	name, traits := opencodeProvider(s.Model), object{}
	if s.Model.Effort != "" { // a model that is not in its catalogue would have no levels of effort
		traits["reasoning"] = true
	}
	provider := object{"options": object{"baseURL": s.modelURL + "/v1", "apiKey": dummyKey}, "models": object{s.Model.Name: traits}}
	if name == otherProvider {
		provider["npm"] = "@ai-sdk/openai-compatible"
	}
	// Its own questions hang the turn, and its search goes to a service of its makers'.
	permission := object{"question": "deny", "websearch": "deny"}
	if !s.Box.Has("rg") { // which it would download
		permission["grep"], permission["glob"], permission["skill"] = "deny", "deny", "deny"
	}
	model, inside := name+"/"+s.Model.Name, s.Box.Inside(settings)
	return object{
		"model": model, "small_model": model, "enabled_providers": []string{name}, "provider": object{name: provider},
		"autoupdate": false, "share": "disabled", "snapshot": false, "agent": object{"title": object{"disable": true}},
		"instructions": []string{filepath.Join(inside, "instructions.md")},
		"skills":       object{"paths": []string{filepath.Join(inside, "skills")}},
		"permission":   permission,
		"plugin":       []string{filepath.Join(inside, "wbbot.js")},
		"experimental": object{"continue_loop_on_deny": true, "mcp_timeout": longestRunMS},
	}
}

// otherProvider serves Chat Completions at OpenAI's base URL. Other labs rarely serve the Responses API.
const otherProvider = "gateway"

func opencodeProvider(model workerapi.Model) string {
	if model.Provider == workerapi.OpenAI && !strings.HasPrefix(model.ID, "openai/") {
		return otherProvider
	}
	return string(model.Provider)
}
