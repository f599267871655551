package bot_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"wbbot/internal/bot/bottest"
	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/workbenches/hostedtest"
)

// These tests are about what GitHub does beyond its usual answers.

func TestListsInCustomProperties(t *testing.T) {
	w := newWorld(t, options{})
	w.Repo.SetProperty("teams", "billing", "search")
	w.OpenPull().Finish("--deliver apply", shouting)
	w.OpenIssue().Finish("--deliver pr", adding("new.txt", "new"))
	equal(t, "commits, pull requests", []int{commitsOn(w.Repo, "feature"), len(w.Repo.Pulls())}, []int{1, 2})

	added := must(w.Hub.CreateRepo("acme/added", files{".github/wbbot.yml": hourly}))
	w.Until("the installation to be synced", func() bool { return len(must(w.Bot().Schedules.List(t.Context(), added.ID()))) == 1 })
}

func TestAThrottledReplyStaysInItsThread(t *testing.T) {
	w := newWorld(t, options{})
	pull := w.OpenPull()
	w.Hub.Inject(hubtest.Throttled("/repos/*/*/pulls/*/comments/*/replies"))
	asked := must(pull.ReviewComment(writer, "feature.txt", 4, "/wb status"))
	w.SitOut("the reply", func() bool { return len(pull.Said()) > 0 })
	equal(t, "the reply's thread", pull.Said()[0].InReplyTo, asked.ID)
}

func TestAThrottledReviewKeepsItsInlineComments(t *testing.T) {
	w := newWorld(t, options{})
	pull := w.OpenPull()
	w.Hub.Inject(hubtest.Throttled("/repos/*/*/pulls/*/reviews"))
	pull.Run("").Complete(reviewed(finding("feature.txt", 4, "Too quiet")))
	w.SitOut("the review", func() bool { return len(pull.Reviews()) > 0 })
	equal(t, "inline comments", len(inline(pull)), 1)
}

func TestAThrottledMutationIsSentAgain(t *testing.T) {
	w := newWorld(t, options{})
	pull := w.OpenPull()
	w.Hub.Inject(hubtest.GraphQLError("RATE_LIMIT", "API rate limit already exceeded for installation ID 1."))
	w.Hub.Inject(hubtest.GraphQLError("UNPROCESSABLE", "was submitted too quickly"))
	must(pull.Review(writer, "/wb status"))
	w.SitOut("the reaction", func() bool { return pull.Reviews()[0].Reacted })
	equal(t, "tries", len(w.Hub.Requests("POST", "/api/graphql")), 3)
}

func TestAPushIsRetriedWhenTheWorkflowCheckTimesOut(t *testing.T) {
	w := newWorld(t, options{})
	pull, timeout := w.OpenPull(), hubtest.WorkflowCheckTimeout()
	w.Hub.Inject(timeout)
	pull.Finish("--deliver apply", shouting)
	equal(t, "commits, pushes", []int{commitsOn(w.Repo, "feature"), len(w.Hub.Requests("POST", timeout.Path))}, []int{1, 2})

	w.Repo.RequireSignatures("feature")
	w.Hub.Inject(hubtest.Fault{Method: "PATCH", Path: "/repos/*/*/git/refs/**", Status: 422, Message: timeout.DeclinePush})
	pull.Finish("--deliver apply", adding("new.txt", "new"))
	equal(t, "commits, after a signed one", commitsOn(w.Repo, "feature"), 2)
}

func TestAFollowUpStartsThoughTheWorkflowCheckKeepsTimingOut(t *testing.T) {
	w := newWorld(t, options{})
	pull, timeout := w.OpenPull(), hubtest.WorkflowCheckTimeout()
	pull.Finish("--deliver none", shouting)
	timeout.Times = hubtest.Always
	w.Hub.Inject(timeout)
	pull.Comment(writer, "/wb send Go on")
	w.Until("a second try", func() bool { return len(w.Hub.Requests("POST", timeout.Path)) > 1 })
	w.Advance(3 * time.Minute)
	w.Settle()
	holds(t, w.Platform.NextRun().Request.Task, "+FOUR")
}

func TestRerunAllChecks(t *testing.T) {
	const other = hostedtest.Org + "/lint"
	w := newWorld(t, options{})
	w.Platform.Register(other)
	pull, fork := w.OpenFork() // whose events list no pull request
	pull.Finish("replaced", "")
	pull.Finish("shown", "")
	pull.Say("/wb run " + other)
	pull.Complete(w.Platform.NextRun(), &outcome{})
	tasks := func() (tasks []string) {
		w.Settle()
		for _, run := range must(w.Bot().Threads.RunsOnHead(t.Context(), w.Repo.ID(), fork.Tip("main"))) {
			tasks = append(tasks, run.Version.Name+" "+run.Task)
		}
		slices.Sort(tasks[3:])
		return tasks[3:]
	}

	noError(t, w.Repo.RerunAll(fork.Tip("main"), reader))
	equal(t, "runs for a reader", len(tasks()), 0)
	noError(t, w.Repo.RerunAll(fork.Tip("main"), writer))
	click := lastDelivery(w, "check_suite")
	equal(t, "runs", tasks(), []string{bottest.Workbench + " shown", other + " "})

	for range 2 {
		pull.Complete(w.Platform.NextRun(), &outcome{})
	}
	w.Hub.Redeliver(click)
	click.Payload = []byte(strings.Replace(string(click.Payload), `"id":4242`, `"id":1`, 1))
	w.Hub.RedeliverAsNew(click)
	equal(t, "runs after a redelivery, and another App's suite", len(tasks()), 2)
}

func lastDelivery(w *bottest.World, event string) localhub.Delivery {
	all := slices.DeleteFunc(w.Hub.Deliveries(), func(d localhub.Delivery) bool { return d.Event != event })
	return all[len(all)-1]
}

func TestACommandInAReviewThatTookHoursToWrite(t *testing.T) {
	w := newWorld(t, options{})
	pull, fork := w.OpenFork()
	drafted := localhub.Comment{Path: "feature.txt", Line: 4, Body: start, CreatedAt: w.Now()}
	w.Advance(2 * time.Hour)
	must(pull.Review(writer, "", drafted))
	equal(t, "commit", w.Platform.NextRun().Request.Workspace.Ref, fork.Tip("main"))

	// The reviewer may not have seen what was pushed between drafting and submitting.
	must(fork.Commit("main", "Mine coins", files{"miner.sh": "mine\n"}))
	w.Advance(time.Minute)
	must(pull.Review(writer, "", drafted))
	pull.Await("code that you have not seen")
}

func TestARenamedAccountIsStillServed(t *testing.T) {
	for name, owners := range map[string]string{"the App's owner": "", "a listed owner": "Acme,other"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, options{Env: []string{"WBBOT_OWNERS=" + owners}})
			pull := w.OpenPull()
			run := pull.Run("--deliver apply")
			noError(t, w.Hub.RenameAccount("acme", "apex")) // the App does not subscribe to this event
			pull.Complete(run, &outcome{Patch: shouting})
			equal(t, "commits", commitsOn(w.Repo, "feature"), 1)
			equal(t, "repository", pull.Run("").Request.Workspace.Repository, "apex/app")

			w.Hub.SetEvents("installation_target", "issue_comment")
			noError(t, w.Hub.RenameAccount("apex", "zenith"))
			w.Until("the new name", func() bool { return must(w.Bot().Threads.Repo(t.Context(), w.Repo.ID())).Owner == "zenith" })

			w.Stop()
			w.Start()
			must(w.Hub.CreateRepo("acme/squatter", nil)).OpenIssue("acme", "Mine now", "").Comment("acme", start)
			w.Flush()
			equal(t, "the answer to a stranger with the old name", lastDelivery(w, "issue_comment").Status, http.StatusForbidden)
			pull.Say("/wb help")
			pull.Expect(1, "/wb cancel", "/wb retry")
		})
	}
}

func TestAnIPAllowListIsNoUninstall(t *testing.T) {
	const tokens = "/app/installations/*/access_tokens"
	for name, fault := range map[string]hubtest.Fault{
		"at the token":             hubtest.AddressRefused(tokens),
		"at each call":             hubtest.AddressRefused("/{repos,installation}/**"),
		"for a reason that is new": {Path: tokens, Times: hubtest.Always, Status: http.StatusForbidden},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, options{Config: hourly})
			awaitSchedules(w, 1)
			pull := w.OpenPull()
			run := pull.Run("--deliver apply")

			lift := w.Hub.Inject(fault)
			w.Hub.RevokeTokens()
			w.Hub.SetPermission("actions", "read") // which has the installation synced
			pull.Comment(writer, "/wb help")
			w.Until("the sync and the command to fail", func() bool {
				return strings.Contains(w.Log.String(), "will be tried again") && len(w.Hub.Requests("", fault.Path)) > 6
			})
			lift()

			pull.Await("/wb cancel", "/wb retry")
			pull.Complete(run, &outcome{Patch: shouting})
			schedules := must(w.Bot().Schedules.List(context.Background(), w.Repo.ID()))
			equal(t, "cancels, commits, schedules", []int{len(run.Commands()), commitsOn(w.Repo, "feature"), len(schedules)}, []int{0, 1, 1})
		})
	}
}

func TestSuspendingCancelsRuns(t *testing.T) {
	w := newWorld(t, options{})
	run := w.OpenPull().Run("")
	w.Hub.SuspendApp("acme")
	equal(t, "command", run.AwaitCommands(1)[0].Kind, "cancel")
}

func TestGitHubsRefusalIsExplained(t *testing.T) {
	w := newWorld(t, options{})
	empty := must(w.Hub.CreateEmptyRepo("acme/empty"))
	empty.Grant(writer, localhub.Write)
	issue := w.Watch(empty.OpenIssue(writer, "Start the project", ""))
	issue.Say(start)
	issue.Say(start + " --ref main")
	issue.Expect(2, "has no commits yet")

	must(empty.Commit("main", "Begin", files{"README.md": "# empty\n"}))
	w.Hub.Inject(hubtest.Fault{Method: "GET", Path: "/repos/*/*/issues/*", Status: http.StatusForbidden, Message: "Not for @you"})
	issue.Say(start)
	issue.Expect(1, "GitHub refused", "`Not for @you`")
	equal(t, "commit", issue.Run("").Request.Workspace.Ref, empty.Tip("main"))
}
