package engine_test

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wbbot/internal/engine/models"
	"wbbot/internal/engine/models/modeltest"
	wb "wbbot/internal/workbenches"
	"wbbot/internal/workerapi"
)

// reasoningModel has levels of effort.
const reasoningModel = "model: {id: anthropic/claude-sonnet-5-5}"

func (r *run) transcript() string {
	r.Helper()
	var text strings.Builder
	if err := r.CopyTranscript(r.Context(), &text, r.id, 0); err != nil {
		r.Fatal(err)
	}
	return text.String()
}

func TestEffortIsTheRunsOrTheServersOrTheAgentsOwn(t *testing.T) {
	// What each sends from a terminal.
	own := map[string]string{"opencode": "", "claude-code": "medium"}
	onBothAgents(t, func(t *testing.T, runner string) {
		s, model := agentServer(t)
		order := s.agentOrder(runner, s.repository("acme/app"), reasoningModel)
		sent := func(s *server, wanted wb.Effort) string {
			order.IdempotencyKey, order.Effort = rand.Text(), wanted
			r := s.launch(order)
			call := model.Next()
			call.Say("Done.")
			r.ends(wb.StatusCompleted)
			return call.Effort
		}
		equal(t, sent(s, ""), own[runner])
		s = s.restart(func(o *setup) { o.Effort = "high" })
		equal(t, sent(s, ""), "high")
		equal(t, sent(s, "max"), "max")
	})
}

func TestBundledAgentTakesTheRunsModelAndEffort(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		provider    workerapi.Provider
		model, name string
		wanted      wb.Effort
		sent        string
	}{
		{workerapi.OpenAI, "openai/gpt-6.1-sol", "gpt-6.1-sol", "", ""}, // the model's default
		{workerapi.OpenAI, "openai/gpt-5.1", "gpt-5.1", "max", "high"},  // its highest
		{workerapi.OpenAI, "local/own", "own", "high", "high"},
		{workerapi.OpenRouter, "anthropic/claude-opus-5-5", "anthropic/claude-opus-5.5", "high", "high"},
	} {
		t.Run(c.name, func(t *testing.T) {
			model := modeltest.New(t)
			s, _ := agentServer(t, func(o *setup) {
				o.Connections = models.Connections{c.provider: {APIKey: modeltest.Key, BaseURL: model.URL}}
			})
			order := bundled("acme/fix")
			order.Model, order.Effort = c.model, c.wanted
			r := s.launch(order)
			call := model.Next()
			equal(t, []string{call.Model, call.Effort}, []string{c.name, c.sent})
			call.Say("Done.")
			equal(t, r.ends(wb.StatusCompleted).Usage.CostEstimated, c.name == "own")
		})
	}
}

func TestOwnWorkbenchKeepsItsModel(t *testing.T) {
	s, _ := agentServer(t)
	order := s.agentOrder("opencode", s.repository("acme/app"), "")
	order.Model = "anthropic/claude-opus-5-5"
	_, err := s.CreateRun(t.Context(), order)
	contains(t, fmt.Sprint(err), "bundled")
}

// toolName finds the agents' built-in tools where a prompt tells the model to use one.
var toolName = regexp.MustCompile(`\b(Task|Agent|WebFetch|WebSearch|TodoWrite|TaskCreate|Skill|Grep|Glob|Question|ToolSearch)\b tool|\b(WebFetch|WebSearch|TodoWrite|ToolSearch)\b`)

func TestAgentGetsTheDefaultBranchsRulesAndNoWordOfAMissingTool(t *testing.T) {
	onBothAgents(t, func(t *testing.T, runner string) {
		s, model := agentServer(t)
		skill := func(words string) string {
			return "---\nname: posts\ndescription: Posts, " + words + ".\n---\nDig, " + words + ".\n"
		}
		files := func(by string) []string {
			return []string{
				"AGENTS.md", "Agents, " + by, "CLAUDE.md", "Claude, " + by + " @docs/more.md", "docs/more.md", "More, " + by,
				".github/PULL_REQUEST_TEMPLATE.md", "Template, " + by,
				"fence/AGENTS.md", "Nested, " + by, "fence/CLAUDE.md", "Nested too, " + by, ".claude/skills/posts/SKILL.md", skill(by),
			}
		}
		repo := s.repository("acme/app", append(files("says main"), "fence/post.txt", "cedar\n")...)
		repo.sh("git checkout -q -b topic")
		repo.commit(files("says the stranger")...)
		repo.sh("git checkout -q main")
		order := s.agentOrder(runner, repo, reasoningModel+"\nenv: {ANTHROPIC_API_KEY: {}}")
		order.Workspace.Ref = "topic"
		r := s.launch(order)

		call := model.Next()
		contains(t, call.Body, "Agents, says main", "Claude, says main", "More, says main", "Posts, says main", "fence/AGENTS.md", "This run is stopped at")
		contains(t, call.Body, "Template, says main", "pull-request.md", "You cannot fetch", "The checkout has origin/topic, origin/main.")
		for _, named := range toolName.FindAllStringSubmatch(call.System, -1) {
			if name := named[1] + named[2]; !slices.ContainsFunc(call.Tools, func(tool string) bool { return strings.EqualFold(tool, name) }) {
				t.Errorf("the system prompt names %s, and the tools are %v", name, call.Tools)
			}
		}
		call.Use("skill", modeltest.Object{"name": "posts", "skill": "posts"})
		after(t, model, "Dig, says main").Read("/workspace/fence/post.txt")
		after(t, model, "cedar").Read("/rules/fence/AGENTS.md")
		after(t, model, "Nested, says main").Delegate("Look at the fence.")
		call = after(t, model, "Look at the fence.")
		contains(t, call.Body, "Agents, says main")
		lacks(t, call.Body, "the stranger")
		call.Say("It leans.")
		call = after(t, model, "It leans.")
		lacks(t, call.Body, "the stranger")
		call.Run("cat AGENTS.md")
		after(t, model, "Agents, says the stranger").Say("Done.")
		r.ends(wb.StatusCompleted)
		equal(t, r.count(wb.EventInputRequested), 0)
	})
}

func TestSubagentIsAskedForCountedAndRecorded(t *testing.T) {
	settings := map[string]string{"opencode": `{"permission": {"bash": {"touch *": "ask"}}}`, "claude-code": `{"permissions": {"ask": ["Bash(touch:*)"]}}`}
	onBothAgents(t, func(t *testing.T, runner string) {
		s, model := agentServer(t)
		r := s.launch(s.agentOrder(runner, s.repository("acme/app"), "runner_config: settings.json", "settings.json", settings[runner]))
		model.Next().Delegate("Count the posts.")
		after(t, model, "Count the posts.").Run("echo $((6 * 7)) posts")
		after(t, model, "42 posts").Run("touch counted")
		equal(t, r.asks().Resources, []string{"touch counted"})
		r.answer("allow")
		model.Next().Say("There are forty-two.")
		after(t, model, "There are forty-two.").Say("Done.")

		final := r.ends(wb.StatusCompleted)
		equal(t, final.Text, "Done.")
		equalUSD(t, final.Usage, float64(model.Replies())*callUSD)
		contains(t, r.patch(), "counted")
		contains(t, r.transcript(), "$ echo $((6 * 7)) posts", "42 posts")
	})
}

func TestClaudeCodeKeepsToItsAllowListAndMaxTurns(t *testing.T) {
	s, model := agentServer(t)
	const settings = `{"permissions": {"allow": ["Read", "Grep"]}, "max_turns": 2}`
	r := s.launch(s.agentOrder("claude-code", s.repository("acme/app", "post.txt", "cedar\n"), "runner_config: settings.json", "settings.json", settings))
	model.Next().Read("/workspace/post.txt")
	after(t, model, "cedar").Run("echo oak >post.txt")
	equal(t, r.asks().Action, "bash")
	r.answer("deny")
	equal(t, r.ends(wb.StatusFailed).Error, "claude-agent-acp: Reached maximum number of turns (2)")
	equal(t, r.record().Usage.InputTokens, 2*modeltest.InputTokens)
	equal(t, len(must(s.OutcomeSummary(t.Context(), r.id)).Changesets), 0)
}

func TestAgentIsWarnedBeforeItsDeadline(t *testing.T) {
	onBothAgents(t, func(t *testing.T, runner string) {
		s, model := agentServer(t)
		order := s.agentOrder(runner, s.repository("acme/app"), "")
		order.MaxMinutes = 1
		r := s.launch(order)
		call := after(t, model, "This run is stopped at")
		for !strings.Contains(call.Body, "Start nothing new") {
			call.Run("sleep 2")
			call = model.Next()
		}
		call.Say("Half done.")
		r.until("the end", func() bool { return r.state.Status.Terminal() }) // on a slow machine, by the deadline
		contains(t, r.transcript(), "wbbot tells it", "Start nothing new")
	})
}
