package thread

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"wbbot/internal/github/ghref"
	"wbbot/internal/workbenches"
)

var noon = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestOriginBefore(t *testing.T) {
	at := func(kind ghref.PlaceKind, id int64, second time.Duration) Origin {
		return Origin{At: noon.Add(second * time.Second), Place: ghref.Place{Kind: kind, ID: id}}
	}
	for _, c := range []struct {
		name   string
		a, b   Origin
		before bool
	}{
		{"comments in one second go by ID", at(ghref.InConversation, 1, 0), at(ghref.InConversation, 2, 0), true},
		{"different kinds go by time", at(ghref.InReviewThread, 9, 0), at(ghref.InConversation, 1, 1), true},
		{"different kinds in one second have no order", at(ghref.InReviewThread, 1, 0), at(ghref.InConversation, 2, 0), false},
		{"reviews go by time, as a draft already has its ID", at(ghref.InReviewBody, 9, 0), at(ghref.InReviewBody, 1, 1), true},
		{"events go by time", at("", 0, 0), at("", 0, 1), true},
	} {
		equal(t, c.name, c.a.Before(c.b), c.before)
		equal(t, c.name+", reversed", c.b.Before(c.a), false)
	}
}

// GitHub and the database hold these strings.
func TestStoredIdentifiers(t *testing.T) {
	equal(t, "digest", Digest("abc"), "ba7816bf8f01cfea4141")
	ref, err := ParseRef("1003/7")
	equal(t, "parsed ref", []any{ref, ref.String(), err}, []any{Ref{1003, 7}, "1003/7", nil})
	if _, err := ParseRef("1003"); err == nil {
		t.Error("a ref without a number was accepted")
	}
	button, ok := ParseButtonID("wbbot/7/r2/ab12")
	equal(t, "parsed button", []any{button, button.String(), ok}, []any{ButtonID{7, 2, "ab12"}, "wbbot/7/r2/ab12", true})
	for _, text := range []string{"", "other/7/r2/ab12", "wbbot/7/r2/", "wbbot/0/r2/ab12", "wbbot/7/r-2/ab12"} {
		_, ok := ParseButtonID(text)
		equal(t, "accepts "+text, ok, false)
	}
}

func TestFieldsKeepTheirStoredNames(t *testing.T) {
	const stored = `{"workbench": "fix", "ground": {"base": "abc", "trunk": "main"}, "phase": "carrying", "on_branch": "b",
		"rules": {"takes_the_rest": true}, "follow_up": {"of": 1, "builds": true, "uncarried": "diff"},
		"trouble": {"failures": 2}, "delivery": {"trunk": "topic"}}`
	var run Run
	if err := json.Unmarshal([]byte(stored), &run); err != nil {
		t.Fatal(err)
	}
	equal(t, "run", run, Run{
		Spec: Spec{Workbench: "fix"}, Target: Target{Base: "abc", TargetBranch: "main"}, Phase: PreparingBase, Location: Location{OnBranch: "b"},
		Rules: Rules{ShrinksToFit: true}, FollowUp: &FollowUp{Of: 1, BuildsOnEarlier: true, EarlierDiff: "diff"},
		Backoff: Backoff{Failures: 2}, Delivery: &Delivery{TargetBranch: "topic"},
	})
}

func TestDisplayStatus(t *testing.T) {
	type state = workbenches.State
	started, cancelled := state{Status: workbenches.StatusRunning}, state{Status: workbenches.StatusCancelled}
	completed, failed := state{Status: workbenches.StatusCompleted}, state{Status: workbenches.StatusFailed}
	open, closed, parked := []*Request{{}}, []*Request{{ClosedAt: noon}}, Stop{Reason: Parked}
	for _, c := range []struct {
		name               string
		run                Run
		want               DisplayStatus
		unfinished, active bool
	}{
		{"waits for the budget", Run{Phase: Admitting, Waiting: true}, IsWaiting, true, true},
		{"no event yet", Run{Phase: Live}, IsQueued, true, true},
		{"request answered", Run{Phase: Live, State: started, Requests: closed}, IsRunning, true, true},
		{"request open", Run{Phase: Live, State: started, Requests: open}, IsAsking, true, true},
		{"parked", Run{Phase: Done, State: cancelled, Stop: parked, Requests: open}, IsParked, true, true},
		{"parked, then answered", Run{Phase: Done, State: cancelled, Stop: parked, Requests: closed, ContinuedBy: 2}, IsContinued, false, false},
		{"parked, then expired", Run{Phase: Done, State: cancelled, Stop: parked, Requests: closed}, IsStopped, false, false},
		{"being delivered", Run{Phase: Finishing, State: completed}, IsRunning, false, true},
		{"completed before the cancel", Run{Phase: Done, State: completed, Stop: Stop{Reason: Cancelled}}, IsCompleted, false, false},
		{"failed, cost still to come", Run{Phase: Done, State: failed, CostDue: noon}, IsFailed, false, true},
		{"a message is unsent", Run{Phase: Done, State: completed, Outbox: []Message{{}}}, IsCompleted, false, true},
	} {
		equal(t, c.name, []any{c.run.DisplayStatus(), c.run.Unfinished(), c.run.Active()}, []any{c.want, c.unfinished, c.active})
	}
}

func TestCharge(t *testing.T) {
	began := workbenches.State{StartedAt: noon}
	costing := func(usd float64) workbenches.State {
		return workbenches.State{StartedAt: noon, Usage: workbenches.Usage{CostUSD: &usd}}
	}
	for _, c := range []struct {
		name string
		run  Run
		want float64
	}{
		{"known cost", Run{Phase: Done, State: costing(0.25)}, 0.25},
		{"known to be free", Run{Phase: Done, State: costing(0)}, 0},
		{"unknown at the end counts as the limit", Run{Phase: Done, State: began}, 5},
		{"unknown while live", Run{Phase: Live, State: began}, 0},
		{"never started", Run{Phase: Done}, 0},
		{"a script", Run{Phase: Done, State: began, Version: Version{Free: true}}, 0},
	} {
		c.run.Rules.RunUSD = 5
		equal(t, c.name, c.run.Charge(), c.want)
	}
}

func TestReplay(t *testing.T) {
	permission := func(resource string, options ...workbenches.Decision) workbenches.Request {
		return workbenches.Request{Kind: workbenches.RequestPermission, Action: "bash", Resources: []string{resource}, Options: options}
	}
	always, once := &Answer{By: "ann", Decision: workbenches.AllowAlways}, &Answer{By: "ann", Decision: workbenches.AllowOnce}
	followUp := &FollowUp{Replays: []Request{{Asked: permission("make"), Answer: always}}}
	for _, c := range []struct {
		name  string
		run   Run
		asked workbenches.Request
		want  *Answer
	}{
		{"the same request", Run{FollowUp: followUp}, permission("make", workbenches.AllowAlways), always},
		{"always is not offered", Run{FollowUp: followUp}, permission("make"), once},
		{"another command", Run{FollowUp: followUp}, permission("make deploy"), nil},
		{"asked a second time", Run{FollowUp: followUp, Requests: []*Request{{Asked: permission("make")}}}, permission("make"), nil},
		{"after an unrelated request", Run{FollowUp: followUp, Requests: []*Request{{Asked: permission("ls")}}}, permission("make"), once},
		{"not a follow-up", Run{}, permission("make"), nil},
	} {
		equal(t, c.name, c.run.Replay(c.asked), c.want)
	}
}

func TestChainsOfFollowUps(t *testing.T) {
	patch := &Outcome{Patch: PatchKept}
	proposed := Location{OnBranch: "b", Pull: 9}
	runs := Runs{
		{Tag: 1, Phase: Done, PlatformID: "a", Outcome: patch, Location: proposed},
		{Tag: 2, Phase: Done, PlatformID: "b", FollowUp: &FollowUp{Of: 1, BuildsOnEarlier: true}}, // changed nothing
		{Tag: 3, Phase: Done, PlatformID: "c", Outcome: patch, FollowUp: &FollowUp{Of: 2, BuildsOnEarlier: true}},
		{Tag: 4, Phase: Done, FollowUp: &FollowUp{Of: 3}}, // refused
		{Tag: 5, Phase: Done, PlatformID: "d"},
		{Tag: 6, Phase: Done, PlatformID: "e", FollowUp: &FollowUp{Of: 5}},
		{Tag: 7, Phase: Admitting, FollowUp: &FollowUp{Of: 5}}, // a retry of r6
	}
	for _, c := range []struct {
		tag, latest        int
		lineage, unapplied []int
		pushed             Location
	}{
		{1, 3, []int{1}, []int{1}, proposed},
		{3, 3, []int{1, 2, 3}, []int{1, 3}, proposed},
		{4, 4, []int{4}, []int{}, Location{}},
		{5, 7, []int{5}, []int{}, Location{}},
	} {
		run := runs.Tagged(c.tag)
		equal(t, "latest", runs.Latest(run).Tag, c.latest)
		equal(t, "lineage", runs.Lineage(run).Tags(), c.lineage)
		equal(t, "unapplied", runs.Unapplied(run).Tags(), c.unapplied)
		equal(t, "last pushed", runs.LastPushed(run), c.pushed)
	}
	equal(t, "not superseded", runs.WithoutSuperseded().Tags(), []int{4, 7})
	equal(t, "an unknown tag", runs.Tagged(8), nil)

	runs.Merge(9, "first")
	runs.Merge(9, "second")
	equal(t, "applied as", runs.Tagged(1).Applied, "first")
	equal(t, "unapplied after the merge", runs.Unapplied(runs.Tagged(3)).Tags(), []int{3})
	equal(t, "last pushed after the merge", runs.LastPushed(runs.Tagged(3)), Location{})
}
