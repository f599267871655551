// Package command is the grammar of /wb comments. It does no I/O.
//
// [Find] decides whether a comment is for the bot, [Found.Parse] reads it, and
// [Answers] matches the text of an answer to a question's options. One table,
// [Forms], drives parsing, /wb help and the command reference.
package command

import (
	"slices"
	"strings"
)

// Verb is the word after /wb.
type Verb string

// The verbs.
const (
	Run       Verb = "run"
	Ask       Verb = "ask"
	Answer    Verb = "answer"
	Allow     Verb = "allow"
	Deny      Verb = "deny"
	Send      Verb = "send"
	Steer     Verb = "steer"
	Queue     Verb = "queue"
	Cancel    Verb = "cancel"
	Apply     Verb = "apply"
	Changes   Verb = "changes"
	Update    Verb = "update"
	Retry     Verb = "retry"
	Ignore    Verb = "ignore"
	Remember  Verb = "remember"
	Notes     Verb = "notes"
	Forget    Verb = "forget"
	Status    Verb = "status"
	Schedules Verb = "schedules"
	Help      Verb = "help"
	// Talk is a mention with free text. It cannot be typed, and the state of the thread decides what it does.
	Talk Verb = "talk"
)

// Command is one parsed /wb line and the text that follows it.
type Command struct {
	Verb      Verb
	Tag       int     // the N of rN or qN, or a note's number; 0 when left out
	Text      string  // the task, question, answer, message, reason or note, as typed; or the schedule to run
	Workbench string  // run: a reference or an alias
	Options   Options // run
	Always    bool    // allow, ignore
	PR        bool    // apply
	Protected bool    // apply
}

// Form describes one verb.
type Form struct {
	Verb  Verb
	Usage string
	Does  string

	tag      byte // 'r' or 'q' if the verb takes that tag
	hasText  bool
	switches map[string]func(*Command)
}

// Forms lists every verb, in the order that help shows them.
var Forms = []Form{
	{Verb: Run, Usage: "/wb run WORKBENCH [options] [task]", Does: "Starts a run. With no task, the task is the thread itself."},
	{Verb: Ask, Usage: "/wb ask TEXT", Does: "Answers a question about the code or the thread. It changes nothing.", hasText: true},
	{Verb: Answer, Usage: "/wb answer [qN] TEXT", Does: "Answers a question with option numbers, labels or free text.", tag: 'q', hasText: true},
	{Verb: Allow, Usage: "/wb allow [qN] [always]", Does: "Grants a permission request.", tag: 'q',
		switches: map[string]func(*Command){"always": func(c *Command) { c.Always = true }}},
	{Verb: Deny, Usage: "/wb deny [qN]", Does: "Refuses a permission request.", tag: 'q'},
	{Verb: Send, Usage: "/wb send [rN] TEXT", Does: "Messages a run; during a turn the message is queued.", tag: 'r', hasText: true},
	{Verb: Steer, Usage: "/wb steer [rN] TEXT", Does: "Adds to the turn in progress. Between turns, as while wbbot runs the checks, it is queued.", tag: 'r', hasText: true},
	{Verb: Queue, Usage: "/wb queue [rN] TEXT", Does: "Gives a run its next turn.", tag: 'r', hasText: true},
	{Verb: Cancel, Usage: "/wb cancel [rN]", Does: "Stops a run. Its partial patch and cost are still reported.", tag: 'r'},
	{Verb: Apply, Usage: "/wb apply [rN] [--pr] [--protected]", Does: "Commits a run's patch to the pull request, or opens a pull request for it.", tag: 'r',
		switches: map[string]func(*Command){
			"pr":        func(c *Command) { c.PR = true },
			"protected": func(c *Command) { c.Protected = true },
		}},
	{Verb: Changes, Usage: "/wb changes [rN]", Does: "Shows a run's diff.", tag: 'r'},
	{Verb: Update, Usage: "/wb update", Does: "Merges the base branch into the pull request. If there is a conflict, `fix` resolves it."},
	{Verb: Retry, Usage: "/wb retry [rN]", Does: "Starts the same run again, on the latest commit.", tag: 'r'},
	{Verb: Ignore, Usage: "/wb ignore [always] [REASON]", Does: "Dismisses the finding that it replies to. With `always` it also becomes a note."},
	{Verb: Remember, Usage: "/wb remember TEXT", Does: "Adds a note, which every run in the repository is given.", hasText: true},
	{Verb: Notes, Usage: "/wb notes", Does: "Lists the repository's notes."},
	{Verb: Forget, Usage: "/wb forget N", Does: "Removes a note."},
	{Verb: Status, Usage: "/wb status", Does: "Lists this thread's runs, open requests and cost."},
	{Verb: Schedules, Usage: "/wb schedules [run NAME]", Does: "Lists the schedules, or fires one now and resumes it if it is paused."},
	{Verb: Help, Usage: "/wb help", Does: "Lists the commands, aliases and Workbenches, and shows the config."},
}

// FormOf returns the form of a verb, if word is one.
func FormOf(word Verb) (Form, bool) {
	i := slices.IndexFunc(Forms, func(f Form) bool { return f.Verb == word })
	if i < 0 {
		return Form{}, false
	}
	return Forms[i], true
}

// Mistake is a command that was meant for the bot but cannot be carried out as typed.
type Mistake struct {
	Problem string // a sentence of ours; %s stands for Typed
	Typed   string // the offending words, which are the user's and must stay text
	Try     string // the nearest valid form
}

func (m *Mistake) Error() string {
	return m.Explain(func(typed string) string { return `"` + typed + `"` })
}

// Explain words the problem, passing what the user typed through quote.
func (m *Mistake) Explain(quote func(string) string) string {
	return strings.Replace(m.Problem, "%s", quote(m.Typed), 1)
}
