package launch_test

import (
	"fmt"
	"strings"
	"testing"

	"wbbot/internal/cli/console"
	"wbbot/internal/cli/launch"
	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/hostedtest"
)

func TestAPersonIsAskedAgainAfterASlip(t *testing.T) {
	t.Parallel()
	platform := hostedtest.New(t)
	platform.Register("acme/fix")
	client, err := workbenches.NewClient(platform.URL, platform.Key)
	if err != nil {
		t.Fatal(err)
	}
	var out, prompts strings.Builder
	ended := make(chan error)
	go func() {
		ended <- launch.Run(t.Context(), console.Console{Client: client, Out: &out, Hosted: true}, launch.Options{
			Workbench: "acme/fix", Interactive: true, Stderr: &prompts, Stdin: strings.NewReader("3\n\n2\nnorth, 2\nalways\nno\n"),
		})
	}()
	run := platform.NextRun()
	run.StartTurn()
	run.Ask(hostedtest.Question{Text: "Colour?", Options: []string{"red", "blue"}},
		hostedtest.Question{Text: "Sides?", Options: []string{"north", "south"}, Multiple: true})
	run.AwaitCommands(1)
	run.RequestPermission("edit", []string{"a.txt"}, "allow_once", "reject")
	sent := run.AwaitCommands(2)
	run.Say("Done.")
	run.Complete(nil)
	if err := <-ended; err != nil || !strings.HasPrefix(out.String(), "Done.\n") {
		t.Errorf("%v: %s", err, &out)
	}
	if got := fmt.Sprint(sent[0].Answers, " ", sent[1].Decision); got != "[[blue] [north south]] reject" {
		t.Errorf("it sent %s", got)
	}
	for _, complaint := range []string{`There is no option "3"`, "an answer is needed", `"always" is not yes or no`} {
		if !strings.Contains(prompts.String(), complaint) {
			t.Errorf("%q is not in:\n%s", complaint, &prompts)
		}
	}
}
