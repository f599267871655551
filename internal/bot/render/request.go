package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wbbot/internal/bot/command"
	"wbbot/internal/bot/thread"
	"wbbot/internal/text/markdown"
	"wbbot/internal/workbenches"
)

// Request is the comment that asks a person, and later says who answered what.
func Request(run *thread.Run, q *thread.Request) string {
	var verb, asked, replies string
	switch q.Asked.Kind {
	case workbenches.RequestPermission:
		verb, asked, replies = "asks for permission", permission(q.Asked), permissionReplies(q)
	case workbenches.RequestAuthentication:
		verb, asked = "needs a sign-in", authentication(q.Asked)
	default:
		verb, asked, replies = "asks", questions(q), questionReplies(q)
	}
	heading := fmt.Sprintf("**q%d** · %s (r%d) %s:", q.Tag, markdown.Code(run.Version.Name), run.Tag, verb)
	if !q.IsOpen() {
		if replies = resolution(q); run.ContinuedBy != 0 && q.ClosedAt.After(run.Stop.At) {
			replies += fmt.Sprintf("\n\nThe run goes on as r%d.", run.ContinuedBy)
		}
	} else if run.IsParked() {
		replies = blocks(replies, "The run is parked. Your answer continues it.")
	}
	return blocks(joined(" ", mention(run.Audience()), heading), asked, replies)
}

func permission(request workbenches.Request) string {
	action := "Action " + markdown.Code(request.Action)
	switch all := strings.Join(request.Resources, "\n"); {
	case all == "":
		action += "."
	case len(request.Resources) <= 10 && len(all) <= 200 && strings.Count(all, "\n") < len(request.Resources):
		action += " on " + names(request.Resources) + "."
	default:
		// What is approved must be seen whole.
		fenced, clipped := markdown.Fence(all, "text", 50_000)
		if action = blocks(action+" on:", fenced); clipped {
			action = blocks(action, "⚠️ **This is only the start of it. Allowing it also allows what is not shown.**")
		}
	}
	return blocks(markdown.Excerpt(request.Message, 5000), action)
}

func permissionReplies(q *thread.Request) string {
	replies := fmt.Sprintf("- `/wb allow q%d` allows it once\n", q.Tag)
	if slices.Contains(q.Asked.Options, workbenches.AllowAlways) {
		replies += fmt.Sprintf("- `/wb allow q%d always` allows it from now on\n", q.Tag)
	}
	return replies + fmt.Sprintf("- `/wb deny q%d` refuses", q.Tag)
}

func authentication(request workbenches.Request) string {
	return blocks("The platform wants someone to sign in to "+markdown.Code(request.Provider)+". No comment can do that.",
		markdown.Excerpt(blocks(request.Instructions, request.URL), 5000))
}

func questions(q *thread.Request) string {
	const mostQuestions = 20
	asked := q.Asked.Questions[:min(len(q.Asked.Questions), mostQuestions)]
	var parts []string
	for i, question := range asked {
		room := 25_000 / len(asked)
		header := markdown.Text(question.Header, 100)
		if len(asked) > 1 {
			header = joined(": ", fmt.Sprintf("Question %d", i+1), header)
		}
		if header != "" {
			header = "**" + header + "**"
		}
		parts = append(parts, header, markdown.Excerpt(question.Question, room), options(q, question, room))
	}
	return blocks(parts...)
}

func options(q *thread.Request, question workbenches.Question, limit int) string {
	const mostOptions = 100
	lines := make([]string, min(len(question.Options), mostOptions))
	for i, option := range question.Options[:len(lines)] {
		reply := command.OptionReply(question.Options, i)
		if len(q.Asked.Questions) == 1 && q.IsOpen() {
			reply = fmt.Sprintf("/wb answer q%d %s", q.Tag, reply)
		}
		lines[i] = markdown.Code(reply) + " " + joined(": ", markdown.Text(option.Label, 200), markdown.Text(option.Description, 300))
	}
	return list(lines, len(question.Options), limit)
}

func questionReplies(q *thread.Request) string {
	asked := q.Asked.Questions
	var notes []string
	if len(asked) > 1 {
		example := make([]string, min(len(asked), 20))
		for i := range example {
			if example[i] = "your words"; len(asked[i].Options) > 0 {
				example[i] = markdown.OneLine(command.OptionReply(asked[i].Options, 0), 100)
			}
		}
		notes = append(notes, "Answer with one line for each question, like this:",
			fence(fmt.Sprintf("/wb answer q%d %s", q.Tag, strings.Join(example, "\n")), "text", 3000))
	}
	if slices.ContainsFunc(asked, func(question workbenches.Question) bool { return question.Multiple }) {
		notes = append(notes, "To choose several options, put commas between them.")
	}
	if len(asked) == 1 && (asked[0].Custom || len(asked[0].Options) == 0) {
		notes = append(notes, fmt.Sprintf("To answer in your own words: `/wb answer q%d TEXT`", q.Tag))
	}
	return blocks(notes...)
}

var decisions = map[workbenches.Decision]string{
	workbenches.AllowOnce:   "✅ Allowed once",
	workbenches.AllowAlways: "✅ Allowed from now on",
	workbenches.Reject:      "🚫 Denied",
}

func resolution(q *thread.Request) string {
	answer := q.Answer
	if answer == nil {
		return "This no longer needs an answer."
	}
	said := cmp.Or(decisions[answer.Decision], "✅ Answered") + " by " + person(answer.By)
	var chosen []string
	for _, choices := range answer.Choices {
		chosen = append(chosen, strings.Join(choices, ", "))
	}
	if len(chosen) > 0 {
		said += ": " + markdown.Text(strings.Join(chosen, "; "), 1000)
	} else {
		said += "."
	}
	return said
}
