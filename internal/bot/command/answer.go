package command

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"wbbot/internal/workbenches"
)

// Answers matches the text of /wb answer to the questions that were asked, and
// returns the chosen labels or the free text for each. The error is always a [*Mistake].
func Answers(text string, questions []workbenches.Question) ([][]string, error) {
	texts := []string{text}
	if len(questions) > 1 {
		texts = slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return trim(line) == "" })
		if len(texts) != len(questions) {
			return nil, &Mistake{Problem: fmt.Sprintf(
				"There are %d questions, so the answer needs %[1]d lines, one for each; it has %d.", len(questions), len(texts))}
		}
		for i := range texts {
			texts[i] = withoutNumbering(texts[i], i+1)
		}
	}
	answers := make([][]string, len(questions))
	for i, question := range questions {
		var err error
		if answers[i], err = answer(trim(texts[i]), question); err != nil {
			return nil, err
		}
	}
	return answers, nil
}

// withoutNumbering drops the "2. " of someone who numbers their second answer.
func withoutNumbering(line string, n int) string {
	marker, rest := nextWord(line)
	if trim(rest) != "" && slices.Contains([]string{".", ")", ":"}, strings.TrimPrefix(marker, strconv.Itoa(n))) {
		return rest
	}
	return line
}

func answer(text string, question workbenches.Question) ([]string, error) {
	line, more, _ := strings.Cut(text, "\n")
	more = trim(more)
	chosen := choices(line, question.Options)
	takesText := question.Custom || len(question.Options) == 0
	switch {
	case len(chosen) > 1 && !question.Multiple:
		return nil, &Mistake{Problem: "This question takes one option, but %s names several.", Typed: line}
	case len(chosen) > 0 && more != "" && takesText:
		return withRemark(chosen, more), nil
	case len(chosen) > 0:
		return chosen, nil
	case strayNumber(line, question.Options):
		return nil, &Mistake{Problem: fmt.Sprintf("There is no option %%s: they go from 1 to %d.", len(question.Options)), Typed: line}
	case takesText:
		return []string{text}, nil
	default:
		return nil, &Mistake{Problem: "%s is not one of the options, and this question takes no free text.", Typed: line}
	}
}

// strayNumber reports a bare number that names no option, unless the options show that a number can be the answer.
func strayNumber(line string, options []workbenches.Choice) bool {
	_, notNumber := strconv.Atoi(folded(line))
	return notNumber == nil && len(options) > 0 &&
		!slices.ContainsFunc(options, func(o workbenches.Choice) bool { return strings.ContainsAny(o.Label, "0123456789") })
}

// choices returns the labels that line names, or nil unless all of it names options.
func choices(line string, options []workbenches.Choice) []string {
	if label, ok := choice(line, options); ok { // a label may itself hold a comma
		return []string{label}
	}
	var labels []string
	for part := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(",，、", r) }) {
		label, ok := choice(part, options)
		if !ok {
			return nil
		}
		if !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	return labels
}

// choice prefers a label to a number, so that an option called "2" can be chosen.
func choice(text string, options []workbenches.Choice) (label string, ok bool) {
	wanted := folded(text)
	for _, same := range []func(label string) bool{
		func(label string) bool { return label == trim(text) },
		func(label string) bool { return len(label) < 4*len(text)+20 && folded(label) == wanted },
	} {
		if i := slices.IndexFunc(options, func(o workbenches.Choice) bool { return same(o.Label) }); i >= 0 {
			return options[i].Label, true
		}
	}
	if n, err := strconv.Atoi(wanted); err == nil && n >= 1 && n <= len(options) {
		return options[n-1].Label, true
	}
	return "", false
}

// OptionReply is the shortest text that chooses option i: its number, unless a label claims that.
func OptionReply(options []workbenches.Choice, i int) string {
	number := strconv.Itoa(i + 1)
	if label, _ := choice(number, options); label != options[i].Label {
		return options[i].Label
	}
	return number
}

func folded(text string) string {
	words := strings.Join(strings.Fields(strings.ReplaceAll(dropInvisible(text), "’", "'")), " ")
	return keyword(strings.Trim(keyword(words), "\"'`“”‘"))
}

// Chosen is one question's part of [Answers] for a form, which gives the indexes of options and the person's own words apart.
func Chosen(question workbenches.Question, picked []int, words string) ([]string, error) {
	var labels []string
	for i, option := range question.Options {
		if slices.Contains(picked, i) {
			labels = append(labels, option.Label)
		}
	}
	takesText := question.Custom || len(question.Options) == 0
	switch words = freeText(words); {
	case len(labels) > 1 && !question.Multiple:
		return nil, &Mistake{Problem: "This question takes one option."}
	case words != "" && !takesText:
		return nil, &Mistake{Problem: "This question takes no free text."}
	case words == "" && len(labels) == 0:
		return nil, &Mistake{Problem: "This question has no answer yet."}
	case words == "":
		return labels, nil
	case len(labels) == 0:
		return []string{words}, nil
	default:
		return withRemark(labels, words), nil
	}
}

// withRemark joins options and a remark into one text: the agent sees labels, not our numbers, and should hear the remark too.
func withRemark(labels []string, remark string) []string {
	return []string{strings.Join(labels, ", ") + "\n\n" + remark}
}
