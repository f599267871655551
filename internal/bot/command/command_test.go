package command_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wbbot/config"
	"wbbot/internal/bot/command"
	"wbbot/internal/workbenches"
)

type cmd = command.Command

func read(comment string) (parsed cmd, found bool, err error) {
	text, found := command.Find(comment, "wbbot")
	if found {
		parsed, err = text.Parse([]string{"review", "fix"})
	}
	return parsed, found, err
}

func run(workbench, task string) cmd { return cmd{Verb: command.Run, Workbench: workbench, Text: task} }

var commands = map[string]cmd{
	"/wb run acme/code-review\r\nCheck the locks\r\n":     run("acme/code-review", "Check the locks"),
	"/wb run acme/fix one\r\n\r\n  two\rthree":            run("acme/fix", "one\n\n  two\nthree"),
	"/wb run acme/fix don't touch C:\\tmp or #12":         run("acme/fix", "don't touch C:\\tmp or #12"),
	"/wb\u00a0run acme/code-review\u200b":                 run("acme/code-review", ""),
	"\ufeff\u200b/wb run fix":                             run("fix", ""),
	"/WB Run Acme/Fix@v1.2.0 Rename FooBar":               run("acme/fix@1.2.0", "Rename FooBar"),
	"/wb run `acme/fix` — it's “broken”":                  run("acme/fix", "— it's “broken”"),
	"/wb run acme/fix -- --verbose is ignored":            run("acme/fix", "--verbose is ignored"),
	"/wb run acme/fix\n```\n/wb cancel\n-- \n```":         run("acme/fix", "```\n/wb cancel\n-- \n```"),
	"/wb run acme/fix\n- one\n- two\n\n---\n\nAnd three.": run("acme/fix", "- one\n- two\n\n---\n\nAnd three."),
	"Please:\n/wb review mind the locks\n/wb cancel":      run("review", "mind the locks\n/wb cancel"),
	"/wb fix.": run("fix", ""),

	"/wb run acme/fix —project “Q3 cleanup” go": {Verb: command.Run, Workbench: "acme/fix", Text: "go", Options: command.Options{Project: "Q3 cleanup"}},
	"/wb run acme/fix --max-cost=$0.50 --Deliver PR --max_minutes 5 --branch workbenches/x": {Verb: command.Run, Workbench: "acme/fix",
		Options: command.Options{MaxCostUSD: 0.5, Deliver: config.DeliverPR, MaxMinutes: 5, Branch: "x"}},
	"/wb fix --Effort=High --model OpenAI/Qwen/Qwen3-8B.": {Verb: command.Run, Workbench: "fix", Options: command.Options{Model: "openai/Qwen/Qwen3-8B", Effort: "high"}},
	"/wb fix —effort max, —model “a/b” go":                {Verb: command.Run, Workbench: "fix", Text: "go", Options: command.Options{Model: "a/b", Effort: "max"}},

	"/wb fix —more tests":            run("fix", "—more tests"),
	"/wb fix —model names are wrong": run("fix", "—model names are wrong"),
	"/wb fix\n-effort\n-cost":        run("fix", "-effort\n-cost"),

	"> /wb run acme/fix\n\n/wb answer yes": {Verb: command.Answer, Text: "yes"},
	"/wb answer Q2. 1, 3":                  {Verb: command.Answer, Tag: 2, Text: "1, 3"},
	"/wb allow.":                           {Verb: command.Allow},
	"/wb Allow q1 always\nThanks!":         {Verb: command.Allow, Tag: 1, Always: true},
	"/wb apply r2 —pr --protected":         {Verb: command.Apply, Tag: 2, PR: true, Protected: true},
	"/wb steer r1 use r2's way":            {Verb: command.Steer, Tag: 1, Text: "use r2's way"},
	"/wb schedules run Weekly-Deps.":       {Verb: command.Schedules, Text: "weekly-deps"},
	"/wb":                                  {Verb: command.Help},
	"/wb --help":                           {Verb: command.Help},

	"/wb deny\n\nSent from my phone\n\n-----Original Message-----\n/wb allow":                             {Verb: command.Deny},
	"/wb answer Redis\n\nSent from my iPhone":                                                             {Verb: command.Answer, Text: "Redis"},
	"/wb answer Redis\n\n-- \nThe platform team":                                                          {Verb: command.Answer, Text: "Redis"},
	"/wb answer Redis\n\nAm 04.01.2027 um 09:00 schrieb wbbot[bot] ***@***.***>:\n\n> Which?":             {Verb: command.Answer, Text: "Redis"},
	"/wb answer Redis\n\nLe lun. 4 janv. 2027 à 09:00, wbbot[bot] ***@***.***>\na écrit :\n\n> Which?":    {Verb: command.Answer, Text: "Redis"},
	"/wb answer Redis\n\n________________________________\n差出人: wbbot[bot] ***@***.***>\n送信日時: 2027年1月4日": {Verb: command.Answer, Text: "Redis"},
	"On 4 Jan 2027, wbbot[bot] wrote:\n> Which?\n\n/wb answer Redis":                                      {Verb: command.Answer, Text: "Redis"},
}

func TestCommands(t *testing.T) {
	for comment, want := range commands {
		got, found, err := read(comment)
		if diff := cmp.Diff(want, got); diff != "" || !found || err != nil {
			t.Errorf("%q: found %v, error %v (-want +got):\n%s", comment, found, err, diff)
		}
	}
}

var notCommands = []string{
	"Thanks\n\nSent from my phone\n\n-----Original Message-----\n/wb allow",
	"Danke\n\n-----Ursprüngliche Nachricht-----\n/wb allow",
	"Dank\n\nVan: wbbot[bot] <notifications@example.com>\nVerzonden: maandag\n\n/wb allow",
	"Ok\n\nOn 4 Jan 2027, wbbot[bot] wrote:\n\n/wb allow",
	"> /wb run acme/fix\n\nWhy?", "> They said\n/wb cancel",
	"```\n/wb cancel\n```", "~~~sh\n/wb cancel\n~~~", "```\n/wb cancel", "````\n```\n/wb cancel\n```\n````", "- a\n  ```\n  /wb cancel\n  ```",
	"    /wb cancel", "\t/wb cancel", "`/wb cancel`", "Use `this\n/wb cancel` here",
	"<!--\n/wb cancel\n-->", "So <!-- a\n/wb cancel -->", "<pre>\n\n/wb cancel\n\n</pre>", "<blockquote>\n\n/wb cancel\n\n</blockquote>",
	"Type /wb cancel", "/wbx cancel", "/wb/docs is the folder", "",
}

func TestWhatIsNoCommand(t *testing.T) {
	for _, comment := range notCommands {
		if text, found := command.Find(comment, "wbbot"); found {
			t.Errorf("%q: found %+v", comment, text)
		}
	}
}

func TestMistakesNameTheNearestForm(t *testing.T) {
	for comment, want := range map[string]string{
		"/wb alow":                      `"alow" is not a command. /wb allow [qN] [always]`,
		"/wb approve":                   "/wb allow",
		"/wb revie":                     "/wb review [task]",
		"/wb acme/fix":                  "/wb run acme/fix",
		"/wbbot status":                 "/wb status",
		"/wb run":                       "needs the name of a Workbench",
		"/wb run a/b/c":                 "is not a Workbench",
		"/wb run fix --projet x":        "--project NAME",
		"/wb run fix --verbose x":       "put `--` before it. /wb help",
		"/wb run fix --ref":             "needs a value",
		"/wb run fix --project \"a b":   "both its quotes",
		"/wb run fix --ref a --ref b":   "given twice",
		"/wb run fix --branch a/b":      "git accepts as a branch",
		"/wb run fix --max-cost 1,5":    "an amount of dollars",
		"/wb run fix --max-minutes 0":   "from 1 to 1440",
		"/wb fix --effort extreme":      "`low`, `medium`, `high` or `max`, not \"extreme\"",
		"/wb fix —effort=extreme":       "--effort LEVEL",
		"/wb fix —efort high":           "--effort LEVEL",
		"/wb fix --model sonnet":        "takes `lab/model`",
		"/wb allow nothing":             `does not take "nothing"`,
		"/wb allow r1":                  `does not take "r1"`,
		"/wb answer q1":                 "needs some text",
		"/wb schedules run":             "needs the name of one schedule",
		"/wb schedules delete whatever": `does not take "delete"`,
	} {
		_, _, err := read(comment)
		if mistake, ok := errors.AsType[*command.Mistake](err); !ok || !strings.Contains(err.Error()+" "+mistake.Try, want) {
			t.Errorf("%q: got %+v, want %q", comment, err, want)
		}
	}
}

func TestOptionsReadBackAsTheyAreWritten(t *testing.T) {
	want := command.Options{Ref: "main", Project: "Q3 cleanup", Model: "a/b", Effort: "max", MaxCostUSD: 0.5}
	if got, _, err := read("/wb fix " + want.String()); err != nil || got.Options != want {
		t.Errorf("%s: got %+v, %v", want, got.Options, err)
	}
}

func TestAnswers(t *testing.T) {
	choices := func(labels ...string) (all []workbenches.Choice) {
		for _, label := range labels {
			all = append(all, workbenches.Choice{Label: label})
		}
		return all
	}
	type questions = []workbenches.Question
	one := questions{{Options: choices("SQLite", "Yes, both")}}
	open := questions{{Options: choices("SQLite", "Postgres"), Custom: true}}
	several := questions{{Options: choices("lint", "test", "fuzz"), Multiple: true}}
	for _, c := range []struct {
		text  string
		asked questions
		want  [][]string // nil for a mistake
	}{
		{"1.", one, [][]string{{"SQLite"}}},
		{"“yes, BOTH”", one, [][]string{{"Yes, both"}}},
		{"3", one, nil},
		{"1, 2", one, nil},
		{"3", open, nil},
		{"8", questions{{Options: choices("2 workers", "4 workers"), Custom: true}}, [][]string{{"8"}}},
		{"Redis, or whatever.", open, [][]string{{"Redis, or whatever."}}},
		{"2\nbut pool the connections", open, [][]string{{"Postgres\n\nbut pool the connections"}}},
		{"3,Lint, 3", several, [][]string{{"fuzz", "lint"}}},
		{"1", questions{{Options: choices("2", "1")}}, [][]string{{"1"}}},
		{"1. sqlite\n\n2) 1, 2", slices.Concat(one, several), [][]string{{"SQLite"}, {"lint", "test"}}},
		{"1", slices.Concat(one, several), nil},
	} {
		got, err := command.Answers(c.text, c.asked)
		if !cmp.Equal(got, c.want) || (err != nil) != (c.want == nil) {
			t.Errorf("%q: got %q, %v; want %q", c.text, got, err, c.want)
		}
	}
}

func TestOneTableDrivesTheDocsAndTheConfig(t *testing.T) {
	docs, err := os.ReadFile("../../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	var rows []string
	for _, form := range command.Forms {
		rows = append(rows, "| `"+form.Usage+"` | "+form.Does+" |")
	}
	for _, word := range config.CommandWords {
		if _, isVerb := command.FormOf(command.Verb(word)); !isVerb {
			t.Errorf("no alias may be called %s, which is no command", word)
		}
	}
	for _, option := range command.RunOptions {
		rows = append(rows, "| `"+option.Usage()+"` | "+option.Does+" |")
	}
	for _, row := range rows {
		if !strings.Contains(string(docs), row) {
			t.Errorf("docs/commands.md lacks the row\n%s", row)
		}
	}
}

func FuzzComment(f *testing.F) {
	for comment := range commands {
		f.Add(comment)
	}
	for _, comment := range notCommands {
		f.Add(comment)
	}
	f.Fuzz(func(t *testing.T, comment string) {
		comment = strings.ReplaceAll(comment, "\r", "")
		parsed, found, err := read(comment)
		if _, isMistake := errors.AsType[*command.Mistake](err); err != nil && !isMistake {
			t.Errorf("%q: %v is no mistake", comment, err)
		}
		if !strings.Contains(comment, parsed.Text) && parsed.Verb != command.Schedules {
			t.Errorf("%q: the text %q is not as typed", comment, parsed.Text)
		}
		if windows, foundToo, _ := read(strings.ReplaceAll(comment, "\n", "\r\n")); windows != parsed || foundToo != found {
			t.Errorf("%q reads differently with CRLF", comment)
		}
		if _, found := command.Find("> "+strings.ReplaceAll(comment, "\n", "\n> "), "wbbot"); found {
			t.Errorf("%q is a command even when quoted", comment)
		}
	})
}
