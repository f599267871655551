package web

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"wbbot/internal/bot"
	"wbbot/internal/bot/command"
	"wbbot/internal/bot/thread"
	"wbbot/internal/text/markdown"
	"wbbot/internal/workbenches"
)

// maxCharacters is as many as a comment on GitHub can have.
const maxCharacters = 65_536

// draft is a form as it was filled in.
type draft struct {
	Text    string // a message
	Request int    // the tag of the request that it answers
	// Problem is why nothing was done, in trusted Markdown. Mistakes has one for each question whose answer is wrong.
	Problem  string
	Mistakes map[int]string

	form url.Values
}

func readDraft(form url.Values) draft {
	d := draft{Text: cleaned(form.Get("text")), Mistakes: map[int]string{}, form: form}
	d.Request, _ = strconv.Atoi(form.Get("request"))
	return d
}

func cleaned(text string) string { return markdown.Printable(strings.ToValidUTF8(text, "\ufffd")) }

// For returns the draft if it answers a request, and else an empty one.
func (d draft) For(request *thread.Request) draft {
	if d.Request != request.Tag {
		return draft{}
	}
	return d
}

// Picked reports whether an option of a question was chosen.
func (d draft) Picked(question, option int) bool {
	return slices.Contains(d.form[fmt.Sprint("option-", question)], strconv.Itoa(option))
}

// Words is what was typed for a question.
func (d draft) Words(question int) string { return cleaned(d.form.Get(fmt.Sprint("words-", question))) }

// The values of the field "do": a verb, and perhaps a switch.
var (
	onRun     = []string{"send", "cancel", "retry", "apply", "apply --pr", "apply --protected"}
	onRequest = []string{"answer", "allow", "allow always", "deny"}
)

// command words the draft as a comment, or notes in the draft why it cannot.
func (d *draft) command(run *thread.Run) (c bot.PageCommand, ok bool) {
	do := d.form.Get("do")
	verb, switched, _ := strings.Cut(do, " ")
	asked := slices.IndexFunc(run.Requests, func(q *thread.Request) bool { return q.Tag == d.Request && q.Tag != 0 })
	tag, text := fmt.Sprint("r", run.Tag), ""
	switch {
	case do == "send":
		if text = d.Text; strings.TrimSpace(text) == "" {
			d.Problem = "The message is empty."
		}
	case slices.Contains(onRun, do):
	case !slices.Contains(onRequest, do):
		d.Problem = "This page has no such command."
	case asked < 0:
		d.Problem = "This run has made no such request."
	case do == "answer":
		c.Choices, text = d.choices(run.Requests[asked].Asked.Questions)
		fallthrough
	default:
		tag = fmt.Sprint("q", d.Request)
	}
	if utf8.RuneCountInString(text) > maxCharacters {
		d.Problem = "That is more than the 65,536 characters that a comment can have."
	}
	c.Text = strings.TrimSpace(strings.TrimSpace(fmt.Sprintf("/wb %s %s %s", verb, tag, switched)) + "\n" + text)
	return c, d.Problem == ""
}

// choices reads the answers to questions, and also words them for people.
func (d *draft) choices(questions []workbenches.Question) (all [][]string, text string) {
	var lines []string
	for i, question := range questions {
		var picked []int
		for option := range question.Options {
			if d.Picked(i, option) {
				picked = append(picked, option)
			}
		}
		chosen, err := command.Chosen(question, picked, d.Words(i))
		if err != nil {
			d.Problem, d.Mistakes[i] = "The answer needs another look.", err.Error()
		}
		all, lines = append(all, chosen), append(lines, strings.Join(chosen, ", "))
	}
	return all, strings.Join(lines, "\n")
}
