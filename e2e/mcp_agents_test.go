package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"wbbot/internal/engine/models/modeltest"
	"wbbot/internal/mcp/mcptest"
	"wbbot/internal/testenv"
	"wbbot/internal/testenv/wbbottest"
)

// mcpAgent is a user's own coding agent, set up as docs/mcp.md says.
type mcpAgent struct {
	*testing.T
	model       *modeltest.Model
	server      *wbbottest.Server
	key, runID  string
	project     string
	environment []string
}

// mcpInstallAgent makes a program from the tests' folder of agents, which a pattern finds there, the only one of its name.
func mcpInstallAgent(t *testing.T, name, pattern string) *mcpAgent {
	t.Parallel()
	folder := os.Getenv(modeltest.AgentsVariable)
	found, _ := filepath.Glob(filepath.Join(folder, "node_modules", pattern))
	if folder == "" || len(found) == 0 {
		testenv.Missing(t, name+" is missing: see docs/agents.md for "+modeltest.AgentsVariable)
	}
	bin := t.TempDir()
	for link, target := range map[string]string{name: must(filepath.Abs(found[0])), "wbbot": wbbottest.Binary(t)} {
		if err := os.Symlink(target, filepath.Join(bin, link)); err != nil {
			t.Fatal(err)
		}
	}
	a := &mcpAgent{T: t, model: modeltest.New(t), project: mcpRepository(t)}
	a.server, a.key = mcpServe(t, "WBBOT_LOCAL_REPOS=octocat/hello="+a.project)
	started, _ := mcpRunScript(mcpConnect(t, a.server, a.key), "reporter", "octocat/hello", `echo 'One coat.' >"$WORKBENCH_OUTPUT_DIR/report.md"; echo Painted.`)
	a.runID = started.At("run_id")
	nowhere := "http://" + testenv.Nowhere(t) // for whatever the agent would fetch in spite of its switches
	a.environment = []string{
		"PATH=" + bin + ":/usr/bin:/bin", "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(), "WBBOT_KEY=" + a.key, "ANTHROPIC_API_KEY=" + modeltest.Key,
		"HTTP_PROXY=" + nowhere, "HTTPS_PROXY=" + nowhere, "NO_PROXY=127.0.0.1", "npm_config_registry=" + nowhere,
	}
	return a
}

func (a *mcpAgent) switchOn(prefix string, names ...string) {
	for _, name := range names {
		a.environment = append(a.environment, prefix+name+"=1")
	}
}

// snippet returns the first block of code after some words in the manual, with the server's port and the key filled in.
func (a *mcpAgent) snippet(after string) string {
	block := regexp.MustCompile("(?s)\n" + regexp.QuoteMeta(after) + ".*?```\\w+\n(.*?)```").FindSubmatch(must(os.ReadFile("../docs/mcp.md")))
	if block == nil {
		a.Fatalf("the manual has no code after %q", after)
	}
	return strings.NewReplacer("http://127.0.0.1:8080", a.server.URL, "wb_…", a.key).Replace(string(block[1]))
}

// converse runs a script that starts the agent, and has the model use wbbot through it. ReadResource is the agent's tool for that.
func (a *mcpAgent) converse(script, readResource string) {
	output := must(os.Create(filepath.Join(a.TempDir(), "output")))
	defer output.Close()
	shell := mcpShell(a, nil, a.project, script)
	shell.Env, shell.Stdout, shell.Stderr, shell.SysProcAttr = a.environment, output, output, &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	if err := shell.Start(); err != nil {
		a.Fatal(err)
	}
	a.Cleanup(func() {
		if _ = shell.Wait(); a.Failed() {
			a.Logf("the agent printed:\n%s", must(os.ReadFile(output.Name())))
		}
	})

	call := a.model.Next()
	if offered := strings.Count(mcptest.JSON(call.Tools), "wbbot_"); offered != 14 {
		a.Fatalf("the model is offered %d of wbbot's tools: %q", offered, call.Tools)
	}
	call.Use("wait", modeltest.Object{"run_id": a.runID})
	uri := "wbbot://runs/" + a.runID + "/files/report.md"
	agentAfter(a.T, a.model, "completed", "Painted.", uri).Use(readResource, modeltest.Object{"server": "wbbot", "uri": uri})
	agentAfter(a.T, a.model, "One coat.").Say("All is well.")
	if err := shell.Wait(); err != nil {
		a.Fatal(err)
	}
	holds(a.T, string(must(os.ReadFile(output.Name()))), "All is well.")
}

func mcpInstallClaudeCode(t *testing.T) *mcpAgent {
	a := mcpInstallAgent(t, "claude", "@anthropic-ai/claude-agent-sdk-linux-*/claude")
	a.environment = append(a.environment, "ANTHROPIC_BASE_URL="+a.model.URL, "ANTHROPIC_MODEL=claude-sonnet-4-5", "CLAUDE_CODE_MAX_RETRIES=1",
		"CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION=false", "ENABLE_TOOL_SEARCH=false") // the scripted model cannot load tools on demand
	a.switchOn("CLAUDE_CODE_DISABLE_", "NONESSENTIAL_TRAFFIC", "OFFICIAL_MARKETPLACE_AUTOINSTALL")
	a.switchOn("DISABLE_", "AUTOUPDATER", "TELEMETRY", "ERROR_REPORTING")
	return a
}

const mcpAskClaudeCode = "claude --print 'How did the run go?' --allowedTools mcp__wbbot ReadMcpResourceTool"

func TestMCPManualSetsUpClaudeCode(t *testing.T) {
	a := mcpInstallClaudeCode(t)
	a.converse(a.snippet("Claude Code:")+mcpAskClaudeCode, "ReadMcpResourceTool")
}

func TestMCPManualSetsUpAClientOverStdio(t *testing.T) {
	a := mcpInstallClaudeCode(t)
	writeFile(t, filepath.Join(a.project, "servers.json"), a.snippet("A client that starts its servers itself"))
	a.converse("unset WBBOT_KEY\n"+mcpAskClaudeCode+" --mcp-config servers.json", "ReadMcpResourceTool")
}

func TestMCPManualSetsUpOpencode(t *testing.T) {
	a := mcpInstallAgent(t, "opencode", ".bin/opencode")
	a.switchOn("OPENCODE_DISABLE_", "AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE", "EXTERNAL_SKILLS")
	a.environment = append(a.environment, "OPENCODE_PURE=1", "npm_config_offline=true", `OPENCODE_CONFIG_CONTENT={"model": "anthropic/claude-sonnet-4-5",
		"enabled_providers": ["anthropic"], "provider": {"anthropic": {"options": {"baseURL": "`+a.model.URL+`/v1"}}},
		"autoupdate": false, "share": "disabled", "snapshot": false, "lsp": false, "formatter": false}`)
	writeFile(t, filepath.Join(a.project, "opencode.json"), a.snippet("opencode 1"))
	a.converse("opencode run 'How did the run go?'", "read_mcp_resource")
}
