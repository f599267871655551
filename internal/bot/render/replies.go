package render

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"wbbot/config"
	"wbbot/internal/bot/budget"
	"wbbot/internal/bot/command"
	"wbbot/internal/bot/thread"
	"wbbot/internal/text/markdown"
	"wbbot/internal/workbenches"
)

// Replies that need no detail.
const (
	TooOld         = "This command is more than an hour old, so I did not act on it. If you still want it, comment again."
	NothingRunning = "Nothing is running here."
	NothingRan     = "No run has ended here yet. `/wb run WORKBENCH [task]` starts one."
	NothingChanged = "No run here has changes to offer. `/wb status` lists the runs."
	Unreachable    = "The platform stayed out of reach, and I gave up."
	LostRun        = "The platform no longer knows this run."
)

// Mistake explains a mistyped command.
func Mistake(m *command.Mistake) string {
	if m.Try == "" {
		return m.Explain(markdown.Code)
	}
	return m.Explain(markdown.Code) + " Try " + markdown.Code(m.Try) + "."
}

// EmptyRepository refuses a run where there is no code to check out.
const EmptyRepository = "This repository has no commits yet, and a run needs one to start from. Push a first commit, then comment again."

// GitHubRefusal says that a command failed at a call to GitHub.
func GitHubRefusal(reason string) string {
	return "GitHub refused a call that this command needs: " + markdown.Code(markdown.OneLine(reason, 300)) + "."
}

// BadConfig refuses a run while the config is invalid.
func BadConfig(problem *config.Problem) string {
	return blocks("No run can start until "+markdown.Code(problem.File)+" is mended on the default branch:", fence(problem.Err.Error(), "text", 10_000))
}

// TooManyRuns refuses a run past the thread's hourly limit.
func TooManyRuns(limit int) string {
	return "This thread has had its " + plural(limit, "run") + " for the hour (`limits.thread_runs_per_hour`). Try again later."
}

// UnknownWorkbench refuses a name that the platform does not know.
func UnknownWorkbench(name, nearest string, pushable bool) string {
	said := "There is no Workbench " + markdown.Code(name) + "."
	switch {
	case pushable:
		return said + " It comes with wbbot: whoever runs the server can add it with `wbbot push --bundled`."
	case nearest != "":
		return said + " Did you mean " + markdown.Code(nearest) + "?"
	default:
		return said + " `/wb help` lists the ones that can run here."
	}
}

// NotAllowed refuses a Workbench that the config does not list.
func NotAllowed(name string, repo config.Merged) string {
	return markdown.Code(name) + " may not run in this repository. To allow it, list it under `workbenches` in " + markdown.Code(repo.FileOf("workbenches")) + "."
}

// ModelNotTaken refuses a model for a Workbench that is no bundled agent. alias names the alias that chose it, if one did.
func ModelNotTaken(workbench, alias string, repo config.Merged) string {
	remedy := "Leave out `--model`."
	if alias != "" {
		remedy = "Remove `model` from the alias " + markdown.Code(alias) + " in " + markdown.Code(repo.FileOf("aliases."+alias+".model")) + "."
	}
	return "A model can be chosen only for the bundled agents, and " + markdown.Code(workbench) + " is not one of them. " + remedy
}

// UnknownRef refuses --ref.
func UnknownRef(ref string) string {
	return markdown.Code(ref) + " is not a branch, tag or commit of this repository."
}

// ForkMoved asks for a command again, pinned to the commit that its author can now look at.
func ForkMoved(spec thread.Spec, head string) string {
	spec.Options.Ref = head
	again := joined(" ", "/wb run", spec.Workbench, spec.Options.String())
	return blocks("The fork may have been pushed to since you wrote this, and I do not run code that you have not seen. "+
		"If "+commit(head)+" is what you meant, comment:", fence(joined("\n", again, spec.Words()), "text", 60_000))
}

// CancelledEarly refuses a run whose /wb cancel was delivered before the command that started it.
func CancelledEarly(by string) string {
	return "I did not start this: " + person(by) + " cancelled it before it reached me."
}

// PlatformRefusal puts the platform's "no" into plain words.
func PlatformRefusal(err error) string {
	refusal, ok := errors.AsType[*workbenches.APIError](err)
	switch {
	case !ok:
		return "The platform could not be used: " + markdown.Text(err.Error(), 500)
	case refusal.Code == workbenches.CodeBranchInUse:
		return "Another unfinished run is using this branch. Wait for it, cancel it, or choose another with `--branch`."
	case refusal.Code == workbenches.CodeWorkerOffline:
		return "That worker is offline. Start it, or leave out `--worker`."
	case refusal.Status == http.StatusUnauthorized:
		return "The platform does not accept wbbot's key. Whoever runs the server should check `WORKBENCHES_KEY`."
	case refusal.Message == "":
		return fmt.Sprintf("The platform refused, with status %d and no reason.", refusal.Status)
	default:
		return blocks("The platform refused:", markdown.Excerpt(refusal.Message, 3000))
	}
}

var budgets = map[budget.Scope]string{
	budget.Server:    "this server (`WBBOT_MAX_DAY_USD`)",
	budget.Repo:      "this repository (`limits.day_usd`)",
	budget.Unasked:   "runs that nobody asked for (half of `limits.day_usd`)",
	budget.Outsiders: "runs by `from` (a quarter of `WBBOT_MAX_DAY_USD`)",
}

// OverBudget refuses a run that the day has no room for.
func OverBudget(d budget.Decision, wantedUSD float64) string {
	if d.Scope == budget.OutsiderRuns {
		return fmt.Sprintf("This repository has had today's %d runs by `from`. The day ends at midnight UTC.", budget.OutsiderRunsPerDay)
	}
	said := fmt.Sprintf("It may cost up to %s, but only %s is left of today's %s for %s. The day ends at midnight UTC.",
		USD(wantedUSD), USD(d.Left.USD()), USD(d.Limit.USD()), budgets[d.Scope])
	if cents := d.Left / 10_000; cents > 0 && (d.Scope == budget.Server || d.Scope == budget.Repo) {
		said += fmt.Sprintf(" A run with `--max-cost %.2f` would fit.", float64(cents)/100)
	}
	return said
}

// BaseNotPrepared refuses a follow-up whose earlier changes could not be committed.
func (p Page) BaseNotPrepared(earlier *thread.Run, d *thread.Delivery) string {
	told := *earlier
	told.Delivery = d
	return blocks(fmt.Sprintf("It could not start from the changes of r%d.", earlier.Tag), p.problem(&told))
}

// NoSuchTag answers a tag that the thread does not have.
func NoSuchTag(kind byte, tag int) string {
	return fmt.Sprintf("There is no %c%d here. `/wb status` lists the runs and open requests.", kind, tag)
}

// NotYetEnded answers a command that needs a run's result.
func NotYetEnded(run *thread.Run) string {
	return fmt.Sprintf("r%d has not ended yet. `/wb cancel r%[1]d` stops it and keeps its changes.", run.Tag)
}

// AlreadyRetried refuses a retry while an earlier one is under way.
func AlreadyRetried(run, again *thread.Run) string {
	return fmt.Sprintf("r%d is already being retried, as r%d.", run.Tag, again.Tag)
}

// AlreadyEnded answers a cancel that came too late.
func AlreadyEnded(run *thread.Run) string { return fmt.Sprintf("r%d has already ended.", run.Tag) }

// NothingToOffer answers a command about the changes of a run that has none.
func NothingToOffer(run *thread.Run) string {
	if run.Outcome == nil {
		return fmt.Sprintf("r%d never started, so it has no changes.", run.Tag)
	}
	return fmt.Sprintf("r%d has no patch. %s", run.Tag, NoPatch(run.Outcome))
}

// NoRequest is the reply to an answer when no request of its kind was open.
func NoRequest(kind workbenches.RequestKind) string {
	return fmt.Sprintf("No %s was waiting when you wrote this. `/wb status` lists the open requests.", strings.Replace(string(kind), "permission", "permission request", 1))
}

// NotSeen is the reply to an answer that was written before its request was posted.
func NotSeen(q *thread.Request) string {
	return fmt.Sprintf("q%d was posted after you wrote this, so I did not count it. Read it, and answer again.", q.Tag)
}

// WrongVerb answers /wb allow for a question, and the like.
func WrongVerb(q *thread.Request) string {
	switch q.Asked.Kind {
	case workbenches.RequestPermission:
		return fmt.Sprintf("q%d asks for permission: use `/wb allow q%[1]d` or `/wb deny q%[1]d`.", q.Tag)
	case workbenches.RequestQuestion:
		return fmt.Sprintf("q%d is a question: use `/wb answer q%[1]d TEXT`.", q.Tag)
	default:
		return fmt.Sprintf("q%d is a sign-in, which no comment can answer.", q.Tag)
	}
}

// Settled answers a second answer.
func Settled(q *thread.Request) string {
	if q.Answer == nil {
		return fmt.Sprintf("q%d no longer needs an answer, so I did not pass this on.", q.Tag)
	}
	return fmt.Sprintf("q%d was already answered by %s, so I did not pass this on.", q.Tag, person(q.Answer.By))
}

// NoAlways answers "always" where the agent does not offer it.
func NoAlways(q *thread.Request) string {
	return fmt.Sprintf("q%d can only be allowed once: use `/wb allow q%[1]d`.", q.Tag)
}

// NotTaken tells that a run rejected a message or an answer.
func NotTaken(run *thread.Run, kind workbenches.CommandKind, reason string) string {
	said := joined(": ", fmt.Sprintf("r%d did not take your `/wb %s`", run.Tag, kind), markdown.Text(strings.TrimSuffix(reason, "."), 300)) + "."
	if kind == workbenches.CommandSteer {
		said += fmt.Sprintf(" `/wb queue r%d TEXT` gives it the message as its next turn.", run.Tag)
	}
	return said
}

// NoSuchSchedule answers a name that the config lacks.
func NoSuchSchedule(name string) string {
	return "There is no schedule " + markdown.Code(name) + ". `/wb schedules` lists them."
}

// Fired answers /wb schedules run.
func Fired(s thread.Schedule) string {
	said := "Firing `" + s.Name + "` now"
	if s.Paused() {
		said += ", and resuming it"
	}
	if s.Issue == 0 {
		return said + ". It reports in an issue of its own."
	}
	return fmt.Sprintf("%s. It reports in #%d.", said, s.Issue)
}

// StillGoing is the reply to a manual firing that was skipped because the previous run is unfinished.
func StillGoing(run *thread.Run) string {
	return fmt.Sprintf("I skipped this firing: r%d is unfinished.", run.Tag)
}

// Paused tells that a schedule has stopped firing.
func Paused(f thread.Firing) string {
	return joined(" ", mention(f.Schedule.Notify), fmt.Sprintf("⏸️ `%s` has failed %d times in a row, and is paused. `/wb schedules run %[1]s` resumes it.",
		f.Schedule.Name, thread.FailuresToPause))
}

// HasSecrets refuses a Workbench to a run that must get no secrets.
func HasSecrets(workbench string) string {
	return "This run must get no secrets, and the hosted platform cannot withhold those of " + markdown.Code(workbench) +
		". Start it with a comment, or give the trigger a Workbench without `env`."
}

// DoneOnPage stands in the thread for a command that someone gave on a run's page.
func (p Page) DoneOnPage(inv thread.Invocation) string {
	typed, text, _ := strings.Cut(inv.Text, "\n")
	return blocks(fmt.Sprintf("**%s** gave %s on [the run's page](%s/runs/%s).", person(inv.Actor), markdown.Code(typed), p.PublicURL, inv.OnPageOf),
		markdown.Excerpt(text, markdown.MaxBody-1000))
}

// Why a command from a run's page was not carried out.
const (
	NotInWho = "Your role in this repository is not among those that may command wbbot."
	GaveUp   = "It could not be carried out. The server's log says why."
)
