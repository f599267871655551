package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/testenv/wbbottest"
)

// runListOf signs in, and returns the page of runs.
func runListOf(server *wbbottest.Server, hub *hubtest.Hub, login string) string {
	_, list := signIn(server, hub, login).get("/")
	return list
}

func TestSpendingByKeysIsOneFigureEverywhere(t *testing.T) {
	t.Parallel()
	if left := time.Until(time.Now().Truncate(24 * time.Hour).Add(24 * time.Hour)); left < 3*time.Minute {
		<-time.After(left) // the runs must fall on one day
	}
	env, model := agentEnv(t)
	// Each call costs a dollar.
	hub, server := serveHub(t, append(env, "WBBOT_PRICES=anthropic/claude-sonnet-4-5=1000/0", "WBBOT_MAX_RUN_USD=5", "WBBOT_MAX_DAY_USD=7")...)
	hub.SetCallbackURLs(server.URL + "/auth/callback")
	issue := sampleRepo(hub, "acme/Shipping", nil).OpenIssue(developer, "Prices", "")
	must(hub.CreateRepo("acme/other", localhub.Files{"README.md": "# other\n"})).Grant("stranger", localhub.Read)
	shows := func(dollars int) {
		t.Helper()
		table := expect(t, server.Command("cost", "--since", time.Now().UTC().Format(time.DateOnly)), 0)
		holds(t, regexp.MustCompile(`(?m)^total .*`).FindString(table), fmt.Sprintf("$%d.00", dollars))
		_, metrics := fetch(t, server.URL+"/metrics")
		holds(t, metrics, fmt.Sprintf("wbbot_cost_today_usd{kind=\"spent\"} %d\n", dollars))
		holds(t, runListOf(server, hub, developer), fmt.Sprintf("<strong>$%d.00</strong>", dollars), fmt.Sprintf(": $%d.00</title>", dollars))
	}

	// The engine has a record of the bot's run too.
	issue.Comment(developer, "/wb fix")
	model.Next().Say("Nothing to do.")
	await(t, issue, "**Completed**", "$1.00")
	shows(1)

	client := mcpConnect(t, server, mcpOutput(t, server.Command("key", "create", "agent", "--repo", "acme/*")))
	id := client.Call("run", `{"workbench": "acme/fix", "task": "Look around.", "repository": "acme/shipping", "ref": "main"}`).At("run_id")
	model.Next().Run("true")
	last := model.Next()
	shows(2) // while the run is at work
	last.Say("All is well.")
	client.Call("wait", `{"run_id": %s}`, id).Has("status", "completed")
	shows(3)
	for path, want := range map[string]string{
		"/?workbench=acme/fix": "<strong>$3.00</strong>", "/?workbench=acme/code-review": "<strong>$0.00</strong>",
		"/workbenches": "<dt>Runs</dt><dd>2</dd></div>\n    <div><dt>Cost</dt><dd>$3.00</dd>",
	} {
		signIn(server, hub, developer).sees(t, path, want)
	}

	if list := runListOf(server, hub, "stranger"); !strings.Contains(list, "<strong>$0.00</strong>") {
		t.Errorf("the chart tells of a repository that its viewer cannot read:\n%s", list)
	}
	issue.Comment(developer, "/wb fix")
	await(t, issue, "It may cost up to $5.00, but only $4.00 is left of today's $7.00 for this server")
}
