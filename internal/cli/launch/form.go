package launch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"wbbot/internal/bot/command"
	"wbbot/internal/workbenches"
)

// form collects the answer to one request, a line at a time.
type form struct {
	workbenches.Request
	answers [][]string // to its first questions
}

// decisions are the words that answer a permission request.
var decisions = map[string]workbenches.Decision{
	"y": workbenches.AllowOnce, "yes": workbenches.AllowOnce, "allow": workbenches.AllowOnce, "always": workbenches.AllowAlways,
	"n": workbenches.Reject, "no": workbenches.Reject, "deny": workbenches.Reject,
}

func (f *form) choices() string {
	if slices.Contains(f.Options, workbenches.AllowAlways) {
		return "yes, no or always"
	}
	return "yes or no"
}

func (f *form) prompt() string {
	if f.Kind == workbenches.RequestPermission {
		return strings.TrimSpace(fmt.Sprintf("Allow %s on %s? (%s)\n%s", f.Action, strings.Join(f.Resources, ", "), f.choices(), f.Message))
	}
	question := f.Questions[len(f.answers)]
	lines := []string{question.Question}
	for i, option := range question.Options {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("  %d. %s: %s", i+1, option.Label, option.Description), ": "))
	}
	if question.Multiple {
		lines = append(lines, "  Several may be chosen, with commas between them.")
	}
	return strings.Join(lines, "\n")
}

// take reads a line. Once the request is answered in full, it returns the command that says so.
func (f *form) take(line string) (answer workbenches.Command, complete bool, err error) {
	if f.Kind == workbenches.RequestPermission {
		decision := decisions[strings.ToLower(line)]
		if !slices.Contains(f.Options, decision) {
			return answer, false, &command.Mistake{Problem: "%s is not " + f.choices() + ".", Typed: line}
		}
		return workbenches.Decide(f.ID, decision), true, nil
	}
	if line == "" {
		return answer, false, errors.New("an answer is needed; Ctrl-C cancels the run")
	}
	next := len(f.answers)
	chosen, err := command.Answers(line, f.Questions[next:next+1])
	f.answers = append(f.answers, chosen...)
	return workbenches.Answer(f.ID, f.answers), len(f.answers) == len(f.Questions), err
}
