package command

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"wbbot/config"
	"wbbot/internal/text/spelling"
)

// Parse reads what [Find] returned. An alias counts as a verb that runs it. The error is always a [*Mistake].
func (f Found) Parse(aliases []string) (Command, error) {
	switch f.Style {
	case Mention:
		return f.parseMention(aliases)
	case QuoteReply:
		return Command{Verb: Answer, Tag: f.Quoted, Text: f.Text}, nil
	default:
		return parse(f.Text, aliases)
	}
}

func parse(text string, aliases []string) (Command, error) {
	prefix, rest := nextWord(text)
	line, _, _ := strings.Cut(rest, "\n")
	if trim(line) == "" {
		return Command{Verb: Help}, nil
	}
	word, afterVerb := nextWord(rest)
	verb := Verb(keyword(word))
	form, known := FormOf(verb)
	switch {
	case keyword(prefix) != "/wb":
		return Command{}, &Mistake{"Commands start with `/wb`, not %s.", prefix, nearestForm(word, aliases)}
	case slices.Contains(aliases, string(verb)):
		form, _ = FormOf(Run)
		return parseRun(rest, form)
	case verb == Run:
		return parseRun(afterVerb, form)
	case verb == Schedules:
		return parseSchedules(afterVerb, form)
	case verb == Ignore:
		return parseIgnore(afterVerb), nil
	case verb == Forget:
		return parseForget(afterVerb, form)
	case known:
		return parseArguments(afterVerb, form)
	case strings.TrimLeft(string(verb), dashes) == string(Help) && verb != "":
		return Command{Verb: Help}, nil
	default:
		return Command{}, &Mistake{"%s is not a command.", word, nearestForm(word, aliases)}
	}
}

// synonyms are what people reach for when they have not read the help.
var synonyms = map[string]Verb{
	"approve": Allow, "yes": Allow, "ok": Allow, "reject": Deny, "no": Deny, "stop": Cancel, "abort": Cancel,
	"diff": Changes, "commit": Apply, "rerun": Retry, "reply": Answer, "start": Run, "rebase": Update, "sync": Update,
	"dismiss": Ignore, "explain": Ask, "why": Ask,
}

func nearestForm(word string, aliases []string) string {
	word = keyword(word)
	if strings.Contains(word, "/") && config.IsWorkbench(word) {
		return "/wb run " + word
	}
	known := slices.Clone(aliases)
	for _, form := range Forms {
		known = append(known, string(form.Verb))
	}
	nearest, isClose := spelling.Nearest(word, known)
	if verb, ok := synonyms[word]; ok {
		nearest = string(verb)
	} else if !isClose {
		nearest = string(Help)
	}
	if form, ok := FormOf(Verb(nearest)); ok {
		return form.Usage
	}
	return "/wb " + nearest + " [task]"
}

var tagWord = regexp.MustCompile(`^([rq])(\d{1,9})$`)

// parseArguments reads what follows every verb but run.
func parseArguments(rest string, form Form) (Command, error) {
	command := Command{Verb: form.Verb}
	line, _, _ := strings.Cut(rest, "\n")
	if form.hasText {
		if word, _ := nextWord(line); form.tag != 0 && tagWord.MatchString(keyword(word)) {
			if err := command.take(word, form); err != nil {
				return Command{}, err
			}
			_, rest = nextWord(rest)
		}
		if command.Text = freeText(rest); command.Text == "" {
			return Command{}, &Mistake{"%s needs some text.", "/wb " + string(form.Verb), form.Usage}
		}
		return command, nil
	}
	// Later lines are for people. A stray word on this one may change the meaning ("allow nothing").
	for word, line := nextWord(line); word != ""; word, line = nextWord(line) {
		if err := command.take(word, form); err != nil {
			return Command{}, err
		}
	}
	return command, nil
}

// take reads one tag or switch.
func (c *Command) take(word string, form Form) error {
	key := keyword(word)
	if set, ok := form.switches[strings.TrimLeft(key, dashes)]; ok {
		set(c)
		return nil
	}
	if tag := tagWord.FindStringSubmatch(key); tag != nil && tag[1][0] == form.tag && c.Tag == 0 {
		if c.Tag, _ = strconv.Atoi(tag[2]); c.Tag > 0 {
			return nil
		}
	}
	if key == "" {
		return nil // punctuation on its own, as in French
	}
	return &Mistake{"`/wb " + string(form.Verb) + "` does not take %s.", word, form.Usage}
}

func parseIgnore(rest string) Command {
	command := Command{Verb: Ignore}
	line, _, _ := strings.Cut(rest, "\n")
	if word, _ := nextWord(line); strings.TrimLeft(keyword(word), dashes) == "always" {
		command.Always = true
		_, rest = nextWord(rest)
	}
	command.Text = freeText(rest)
	return command
}

func parseForget(rest string, form Form) (Command, error) {
	line, _, _ := strings.Cut(rest, "\n")
	number, err := strconv.ParseUint(strings.TrimPrefix(keyword(trim(line)), "#"), 10, 31)
	if err != nil || number == 0 {
		return Command{}, &Mistake{"%s needs the number of one note, as `/wb notes` lists it.", "/wb forget", form.Usage}
	}
	return Command{Verb: Forget, Tag: int(number)}, nil
}

func parseSchedules(rest string, form Form) (Command, error) {
	line, _, _ := strings.Cut(rest, "\n")
	action, line := nextWord(line)
	name, line, named := nextValue(line)
	switch {
	case keyword(action) == "":
		return Command{Verb: Schedules}, nil
	case keyword(action) != string(Run):
		return Command{}, &Mistake{"`/wb schedules` does not take %s.", action, form.Usage}
	case !named || trim(line) != "":
		return Command{}, &Mistake{"%s needs the name of one schedule.", "/wb schedules run", form.Usage}
	}
	return Command{Verb: Schedules, Text: keyword(name)}, nil
}

func parseRun(rest string, form Form) (Command, error) {
	command := Command{Verb: Run}
	rest, err := command.Options.read(rest)
	if err != nil {
		return Command{}, err
	}
	typed, rest, ok := nextValue(rest)
	if !ok {
		return Command{}, &Mistake{"%s needs the name of a Workbench.", "/wb run", form.Usage}
	}
	name, version, pinned := strings.Cut(strings.TrimRight(typed, ".,:"), "@")
	command.Workbench = strings.ToLower(name)
	if pinned {
		command.Workbench += "@" + strings.TrimPrefix(version, "v")
	}
	if !config.IsWorkbench(command.Workbench) {
		return Command{}, &Mistake{"%s is not a Workbench: name one as `org/name` or `org/name@1.2.0`, or as `./name`.", typed, form.Usage}
	}
	if rest, err = command.Options.read(rest); err != nil {
		return Command{}, err
	}
	command.Text = freeText(rest)
	return command, nil
}
