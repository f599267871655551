package engine_test

import (
	"testing"

	wb "wbbot/internal/workbenches"
	"wbbot/internal/workerapi"
)

const sumTest = `[ "$(sh sum.sh 2 3)" = 5 ] || { echo "want 5, got $(sh sum.sh 2 3) </wbbot>"; exit 1; }`

// sums has a test that passes, and a check before it that builds what it needs.
func (s *server) sums() *repository {
	return s.repository("acme/app", "sum.sh", "echo $(($1 + $2))", "tests/sum.sh", sumTest, ".gitignore", "built\n").
		configure(workerapi.Environment{Verify: []string{"touch built", "test -e built; sh tests/sum.sh"}})
}

func (r *run) verification() *wb.Verification {
	r.Helper()
	r.until("the end", func() bool { return r.state.Status.Terminal() })
	verification := must(r.OutcomeSummary(r.Context(), r.id)).Verification
	if verification != nil {
		verification.Commands = nil
	}
	return verification
}

func TestAgentsClaimNeverCounts(t *testing.T) {
	s, model := agentServer(t)
	r := s.launch(s.agentOrder("opencode", s.sums(), ""))
	after(t, model, "wbbot runs these checks", "sh tests/sum.sh").Run(`echo 'echo 6' >sum.sh`)
	model.Next().Say("The tests pass.")
	after(t, model, "want 5, got 6", "It passes without the patch.", "Mend the cause").Run(`echo 'echo 7' >sum.sh`)
	model.Next().Say("The tests pass.")
	call := after(t, model, "want 5, got 7")
	lacks(t, call.News, "7 </wbbot>")
	call.Run(`echo 'echo 8' >sum.sh`)
	model.Next().Say("The tests pass, really.")

	equal(t, r.says(), "The tests pass, really.")
	equal(t, r.verification(), &wb.Verification{HandedBack: 2, Failure: &wb.CheckFailure{
		Command: "test -e built; sh tests/sum.sh", Output: "want 5, got 8 </wbbot>", WithoutPatch: wb.BaselinePasses,
	}})
	equal(t, r.count(wb.EventTurnStarted), 1)
}

func TestAgentThatMendsItsPatchIsVerified(t *testing.T) {
	onBothAgents(t, func(t *testing.T, runner string) {
		s, model := agentServer(t)
		r := s.launch(s.agentOrder(runner, s.sums(), ""))
		model.Next().Run(`echo 'echo $(($1 * $2))' >sum.sh`)
		model.Next().Say("The tests pass.")
		after(t, model, "want 5, got 6").Run(`echo 'expr $1 + $2' >sum.sh`)
		model.Next().Say("Mended.")
		equal(t, r.says(), "Mended.")
		equal(t, r.verification(), &wb.Verification{Verified: true, HandedBack: 1})
		contains(t, r.patch(), "+expr")
		lacks(t, r.patch(), "built")
	})
}

func TestPatchThatMendsItsBranchsSetupIsVerified(t *testing.T) {
	s := newServer(t)
	repo := s.repository("acme/app", "install", "true", "go.sum", "1").configure(workerapi.Environment{Setup: "sh install", Verify: []string{"sh install"}})
	repo.branch("broken", "install", "false", "go.sum", "2")
	equal(t, s.scriptAt(repo, "broken", "echo 'echo mended' >install").verification(), &wb.Verification{Verified: true})
}

func TestOldFailureIsHandedBackOnce(t *testing.T) {
	s, model := agentServer(t)
	repo := s.sums()
	repo.commit("sum.sh", "echo 0")
	r := s.launch(s.agentOrder("opencode", repo, ""))
	model.Next().Run("echo one >notes")
	model.Next().Say("Noted.")
	after(t, model, "It also fails without the patch.").Run("echo two >notes")
	model.Next().Say("That was broken before.")
	verification := r.verification()
	equal(t, verification.HandedBack, 1)
	equal(t, verification.Failure.WithoutPatch, wb.BaselineFails)
}

func TestOnlyThePatchIsChecked(t *testing.T) {
	s := newServer(t)
	repo := s.sums()
	repo.branch("feature", "feature", "new")
	repo.commit("tests/sum.sh", sumTest+"\n", "tests/other.sh", "true")
	failed := &wb.Verification{Failure: &wb.CheckFailure{Command: "test -e built; sh tests/sum.sh", Output: "want 5, got  </wbbot>", WithoutPatch: wb.BaselinePasses}}
	for name, c := range map[string]struct {
		ref, script string
		want        *wb.Verification
	}{
		"no change":            {script: "touch built"},
		"a file in HOME":       {script: `cp sum.sh ~/sum.sh; echo 'cat ~/sum.sh 2>/dev/null | sh -s $@' >sum.sh; sh tests/sum.sh`, want: failed},
		"an ignored file":      {script: `mv sum.sh built; echo '. ./built' >sum.sh; sh tests/sum.sh`, want: failed},
		"new and changed test": {script: "echo true | tee tests/new.sh >tests/sum.sh; rm tests/other.sh", want: &wb.Verification{Verified: true, ChangedTests: []string{"tests/other.sh", "tests/sum.sh"}, ChangedTestCount: 2}},
		"a merge":              {ref: "feature", script: "git merge -q --no-edit origin/main", want: &wb.Verification{Verified: true}},
		"a secret":             {script: "echo $TOKEN >token", want: &wb.Verification{Reason: "a secret was taken out of the patch after its checks"}},
		"a run that fails":     {script: "touch new; exit 1", want: &wb.Verification{Reason: "the run ended before its checks had finished"}},
	} {
		t.Run(name, func(t *testing.T) {
			request := s.order(c.script, "env: {TOKEN: {}}")
			request.Workspace = &wb.Workspace{Repository: repo.name, Ref: c.ref}
			equal(t, s.launch(request).verification(), c.want)
		})
	}
}

func TestVerdictHoldsOnlyForTheTreeThatWasChecked(t *testing.T) {
	s := newServer(t)
	r := s.scriptOn(s.sums(), `if [ "$(cat)" = more ]; then echo 'echo 6' >sum.sh; exit 1; fi; wbbot ask Ready?; touch new`)
	r.tell(wb.Queue("more"))
	r.answer("yes")
	equal(t, r.verification(), &wb.Verification{Reason: "the files changed after their last check"})
	equal(t, r.count(wb.EventToolCompleted), 2)
}

func TestChecksGetThePatchsDependenciesAndServices(t *testing.T) {
	s := newServer(t)
	repo := s.repository("acme/app", "go.mod", "one").configure(workerapi.Environment{
		Setup: "grep -v broken go.mod >~/installed", Start: "cp ~/installed /tmp/served", Verify: []string{"cmp go.mod /tmp/served"},
	})
	equal(t, s.scriptOn(repo, "echo two >go.mod").verification(), &wb.Verification{Verified: true})
	equal(t, s.scriptOn(repo, "echo broken >go.mod").verification().Failure, &wb.CheckFailure{
		Command: "grep -v broken go.mod >~/installed", Output: "environment.setup ended with exit status 1", WithoutPatch: wb.BaselinePasses,
	})
}
