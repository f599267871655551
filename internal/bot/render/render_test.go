package render_test

import (
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"wbbot/config"
	"wbbot/internal/bot/command"
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/review"
	"wbbot/internal/bot/thread"
	"wbbot/internal/gitops"
	"wbbot/internal/text/markdown"
	"wbbot/internal/workbenches"
)

// everything renders all that the bot writes, with text in every place that an agent or a stranger fills.
func everything(text string, copies int) []string {
	question := workbenches.Question{Question: text, Header: text, Custom: true, Options: repeat(workbenches.Choice{Label: text, Description: text}, copies)}
	file := gitops.FileChange{Path: text, OldPath: text, Op: gitops.Rename}
	delivery := &thread.Delivery{Verdict: thread.Conflicted, TargetBranch: text, Conflicts: repeat(gitops.Conflict{Path: text, Reason: text}, copies)}
	run := &thread.Run{
		Tag: 1, Phase: thread.Done, PlatformID: "wb_1", Spec: thread.Spec{Task: text}, Delivery: delivery,
		Model:   thread.ModelChoice{ID: text, LeftOut: true},
		Version: thread.Version{Name: "acme/fix"}, Review: &thread.Review{Problem: text},
		State: workbenches.State{Status: workbenches.StatusFailed, Text: text, Error: text, Plan: repeat(workbenches.PlanItem{Text: text}, copies)},
		Outcome: &thread.Outcome{
			Patch: thread.PatchKept, Diff: text, Changed: copies, Files: repeat(file, copies), Warnings: repeat(text, min(copies, 5)),
			ReturnedCount: copies, Returned: repeat(workbenches.OutcomeFile{Path: text, Description: text}, copies),
		},
	}
	page := render.Page{GitHubURL: "https://github.example.com", PublicURL: "https://bot.example.com", Thread: thread.Thread{IsPull: true}}
	_, proposal := page.Proposal(run, render.Wording{Title: text, Body: text, ThreadTitle: text})
	findings := page.Findings(run, repeat(review.Note{Path: text, Message: text, Rule: text, Inline: true, Suggests: true, Replacement: []string{text}}, copies))
	bodies := []string{
		page.Status(run), page.Check(run).Summary, page.Applied(run, delivery, text), page.Diff(run, text, nil), proposal,
		findings.Body, findings.FallbackBody, strings.Split(findings.Remarks[0].Body, "\n\n<!-- wbbot:")[0],
		render.Mistake(&command.Mistake{Problem: "%s is odd.", Typed: text}), render.BadConfig(&config.Problem{File: text, Err: errors.New(text)}),
		render.PlatformRefusal(&workbenches.APIError{Message: text}), render.ForkMoved(run.Spec, "abc"), render.ModelNotTaken(text, text, config.Merged{}),
	}
	answer, note := *run, thread.Note{Author: "writer", Text: text, Path: text, Rule: text}
	answer.State.Status, answer.Occasion.Failure.Name = workbenches.StatusCompleted, text
	bodies = append(bodies, page.Reply(&answer), page.Status(&answer), render.ThreadReply(run, text, "abc"), render.Notes(repeat(note, copies)))
	for _, asked := range []workbenches.Request{
		{Kind: workbenches.RequestQuestion, Questions: []workbenches.Question{question}},
		{Kind: workbenches.RequestQuestion, Questions: repeat(question, 1+copies/2)},
		{Kind: workbenches.RequestPermission, Action: text, Message: text, Resources: repeat(text, copies)},
		{Kind: workbenches.RequestAuthentication, Provider: text, Instructions: text},
	} {
		open := &thread.Request{Tag: 1, Asked: asked}
		answered := &thread.Request{Tag: 1, Asked: asked, ClosedAt: time.Unix(1, 0), Answer: &thread.Answer{By: "writer", Choices: [][]string{{text}}}}
		run.Requests = []*thread.Request{open}
		bodies = append(bodies, render.Request(run, open), render.Request(run, answered), page.Overview(thread.Runs{run}))
	}
	return bodies
}

func repeat[T any](item T, n int) (items []T) {
	for range n {
		items = append(items, item)
	}
	return items
}

var (
	github  = goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	code    = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>|<a href[^>]*>[^<]*</a>`)
	harmful = regexp.MustCompile(`(?i)(?:^|[\s>(])@victim|<img|<script|<!--|\bfixes #\d`)
)

// check renders a body as a full Markdown parser does, and looks at what is outside code and links.
func check(t *testing.T, text, body string) {
	t.Helper()
	if len(body) > markdown.MaxBody || !utf8.ValidString(body) && utf8.ValidString(text) {
		t.Fatalf("%d bytes, or not UTF-8, for %.100q:\n%.300s", len(body), text, body)
	}
	if found, ok := command.Find(body, "wbbot"); ok {
		t.Fatalf("%q gives the command %.100q", text, found.Text)
	}
	var page strings.Builder
	if err := github.Convert([]byte(body+"\n\nTHE END"), &page); err != nil {
		t.Fatal(err)
	}
	if live := harmful.FindString(code.ReplaceAllString(page.String(), "")); live != "" {
		t.Fatalf("%q leaves %q live in:\n%s", text, live, body)
	}
	if !strings.HasSuffix(page.String(), "<p>THE END</p>\n") {
		t.Fatalf("%q leaves something open in:\n%s", text, body)
	}
}

var pieces = []string{
	"@victim", " @victim ", "fixes #3", "![i](https://example.com/i.png)", "<img src=x>", "<script>", "<!--", "<details>", "/wb apply", "\n/wb allow\n",
	"`", "``", "\n```\n", "\n~~~\n", "\n", "\n\n", "\r", "    ", "\t", "> ", "- ", "1. ", "|", "\n|-|-|\n", "\\", "[", "](", ")", "]: ", "*", "&#64;", "victim", " ", "😀",
}

func TestOthersTextStaysText(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 150 {
		var text strings.Builder
		for range 1 + random.IntN(10) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		for _, body := range everything(text.String(), 2) {
			check(t, text.String(), body)
		}
	}
}

func TestEveryBodyFits(t *testing.T) {
	for text, copies := range map[string]int{strings.Repeat("😀", 20_000): 2, strings.Repeat("<@a `", 20_000): 1, strings.Repeat("<@a", 200): 30} {
		for _, body := range everything(text, copies) {
			if len(body) > markdown.MaxBody || !utf8.ValidString(body) {
				t.Errorf("%d bytes, or not UTF-8:\n%.200s", len(body), body)
			}
		}
	}
}

func FuzzRender(f *testing.F) {
	f.Add(strings.Join(pieces, ""))
	for _, piece := range pieces {
		f.Add(piece + "@victim")
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, body := range everything(text, 1) {
			check(t, text, body)
		}
	})
}
