package render

import (
	"fmt"
	"strings"

	"wbbot/internal/bot/command"
	"wbbot/internal/bot/thread"
	"wbbot/internal/text/markdown"
)

// Overview answers /wb status.
func (p Page) Overview(runs thread.Runs) string {
	if len(runs) == 0 {
		return "Nothing has run here yet. `/wb help` says how to start."
	}
	const mostRows = 50
	var rows, open []string
	var total float64
	var estimated bool
	for _, run := range runs {
		total, estimated = total+run.Charge(), estimated || run.State.Usage.CostEstimated
		rows = append(rows, fmt.Sprintf("| [r%d](%s) | %s | %s | %s | %s |",
			run.Tag, p.RunURL(run), markdown.Code(run.Version.Name), StatusLabel(run.DisplayStatus()), Cost(run), p.location(run)))
		for _, request := range run.Requests {
			if request.IsOpen() {
				open = append(open, describe(run, request))
			}
		}
	}
	var waiting string
	if len(open) > 0 {
		waiting = "**Waiting for an answer**\n" + list(open, len(open), 10_000)
	}
	return blocks("| Run | Workbench | State | Cost | Changes |\n|---|---|---|---|---|\n"+strings.Join(rows[max(0, len(rows)-mostRows):], "\n"),
		waiting, fmt.Sprintf("%s, %s in all.", plural(len(runs), "run"), Spent(total, estimated)))
}

func describe(run *thread.Run, q *thread.Request) string {
	about := joined(" ", q.Asked.Action, strings.Join(q.Asked.Resources, " "), q.Asked.Provider)
	if len(q.Asked.Questions) > 0 {
		about = q.Asked.Questions[0].Question
	}
	return fmt.Sprintf("q%d (r%d): %s", q.Tag, run.Tag, markdown.Text(about, 120))
}

// Asked is a request with the run that made it.
type Asked struct {
	Run     *thread.Run
	Request *thread.Request
}

// WhichRequest lists what an answer without a tag could have meant.
func WhichRequest(verb command.Verb, candidates []Asked) string {
	lines := make([]string, len(candidates))
	for i, c := range candidates {
		if lines[i] = describe(c.Run, c.Request); !c.Request.IsOpen() {
			lines[i] += " (settled a moment ago)"
		}
	}
	return fmt.Sprintf("Which one? I did nothing. Name it, as in `/wb %s q%d`:\n%s",
		verb, candidates[len(candidates)-1].Request.Tag, list(lines, len(lines), 5000))
}

// WhichRun lists what a command without a tag could have meant.
func WhichRun(verb command.Verb, candidates thread.Runs) string {
	lines := make([]string, len(candidates))
	for i, run := range candidates {
		lines[i] = fmt.Sprintf("r%d: %s, %s", run.Tag, markdown.Code(run.Version.Name), strings.ToLower(StatusLabel(run.DisplayStatus())))
	}
	return fmt.Sprintf("Which run? I did nothing. Name it, as in `/wb %s r%d`:\n%s", verb, candidates.Newest().Tag, list(lines, len(lines), 5000))
}
