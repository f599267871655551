package changes_test

import (
	"testing"

	"wbbot/internal/workbenches"
	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/checkout/checkouttest"
)

// diverged has a branch topic, and a main that has gone on by two commits. They conflict in the file both.
func diverged(t *testing.T) *checkouttest.Origin {
	t.Helper()
	return checkouttest.NewOrigin(t, `for f in both gone mine theirs swap; do echo old >$f; done; save first
		git checkout -q -b topic; echo topic >mine; save 'topic: one'; echo topic >both; save 'topic: two'
		git checkout -q main; echo main >theirs; rm gone swap; mkdir swap; echo main >swap/in; save 'main: one'
		echo main >both; save 'main: two'`)
}

func TestCommitsAndMerges(t *testing.T) {
	t.Parallel()
	origin := diverged(t)
	main, older := origin.Sh("git rev-parse main"), origin.Sh("git rev-parse main~")
	const resolve = "git merge -q origin/main || true; echo resolved >both; "
	for script, want := range map[string]workbenches.Commits{
		"echo new >mine": {},
		"echo 1 >a; save 'fix: one\n\nWhy.'; echo 2 >a; save two; echo 3 >a": {Messages: []string{"fix: one\n\nWhy.", "two"}},
		"git commit -q --amend -m reworded":                                  {Messages: []string{"reworded"}, Rewritten: true},
		"git reset -q --hard HEAD~":                                          {Rewritten: true},
		"git checkout -q -b other; echo 1 >a; save mine; git gc -q":          {Messages: []string{"mine"}},
		"git merge -q origin/main~ -m 'take a part'":                         {Messages: []string{"take a part"}, Merged: older},
		resolve: {Merged: main},
		resolve + "git commit -qa --no-edit; echo 1 >a; save after":        {Messages: []string{"Merge remote-tracking branch 'origin/main' into work", "after"}, Merged: main},
		resolve + "git merge --abort || git reset -q --hard":               {},
		"git merge -q -s ours origin/main -m 'keep ours'":                  {Messages: []string{"keep ours"}, Merged: main},
		"echo 1 >a; save mine; git rebase -q -X theirs origin/main":        {Messages: []string{"mine"}, Rewritten: true, Merged: main},
		"git merge -q --squash -X ours origin/main; git commit -qm squash": {Messages: []string{"squash"}},
	} {
		r := start(t, origin, checkout.Wanted{Ref: "topic", BaseBranch: "main"}).do(script)
		if equal(t, r.Commits, want); t.Failed() {
			t.Fatal(script)
		}
		equal(t, r.Rebasing, false)
		r.deliversGitsTree()
	}
	equal(t, start(t, origin, checkout.Wanted{Ref: "topic"}).do("git rebase -q origin/main || true").Rebasing, true)
}

func TestMergedPrefersTheBaseBranch(t *testing.T) {
	t.Parallel()
	origin := checkouttest.NewOrigin(t, `save; git branch topic; git checkout -q -b tagged; save tagged; git tag v1
		git checkout -q -b release main; save release; git checkout -q main; save main`)
	for merged, want := range map[string]string{"origin/release origin/main": "release", "v1 origin/main": "main", "v1": "v1"} {
		r := start(t, origin, checkout.Wanted{Ref: "topic", BaseBranch: "release"}).do("for ref in " + merged + "; do git merge -q --no-ff -m m $ref; done")
		equal(t, r.Commits.Merged, origin.Sh("git rev-parse "+want))
	}
	// Without a base branch, it is the newest of any other.
	origin.Sh("git checkout -q -b ahead main; save ahead; git checkout -q main")
	r := start(t, origin, checkout.Wanted{Ref: "topic", SessionRef: "ahead"}).do("git merge -q origin/ahead")
	equal(t, r.Commits.Merged, origin.Sh("git rev-parse ahead"))
}

func TestBegunMerge(t *testing.T) {
	t.Parallel()
	origin := diverged(t)
	wanted := checkout.Wanted{Ref: "topic", BaseBranch: "main", Merge: origin.Sh("git rev-parse main")}
	r := start(t, origin, wanted)
	equal(t, r.Sh("git diff --name-only --diff-filter=U; tail -1 both"), "both\n>>>>>>> origin/main")
	r.do("echo resolved >both")
	equal(t, r.Commits, workbenches.Commits{Merged: wanted.Merge})
	equal(t, r.Taken, []string{"gone", "theirs"})
	r.deliversGitsTree()

	// The next run of the session, and a run that deletes its repository, still have the merge.
	next := start(t, origin, checkout.Wanted{Ref: "topic", Earlier: r.asEarlier()}).do("true")
	equal(t, []string{next.Commits.Merged, string(next.Patch.Text)}, []string{wanted.Merge, string(r.Patch.Text)})
	next.deliversGitsTree()
	without := start(t, origin, wanted).do("echo resolved >both; rm -rf .git")
	equal(t, []string{without.Commits.Merged, string(without.Patch.Text)}, []string{wanted.Merge, string(r.Patch.Text)})

	stashed := start(t, origin, wanted).do("git add -A; git stash -q; git stash pop -q")
	equal(t, []string{stashed.Commits.Merged, stashed.Abandoned, r.Abandoned}, []string{"", wanted.Merge, ""})

	wanted.Ref = "main"
	equal(t, start(t, origin, wanted).do("true").Commits, workbenches.Commits{})
}

func TestWithheldNames(t *testing.T) {
	t.Parallel()
	origin := checkouttest.NewOrigin(t, `mkdir .tool; for f in .tool/kept .tool/gone .tool/moves tool.json; do echo $f >$f; done; save
		git checkout -q -b topic; echo topic >tool.json; save; git checkout -q main
		echo main | tee .tool/moves .tool/new >tool.json; rm .tool/gone; save`)
	wanted := checkout.Wanted{Ref: "topic", BaseBranch: "main", Withheld: []string{".tool", "tool.json"}}
	const merged = "delete .tool/gone, modify .tool/moves, add .tool/new"
	for script, want := range map[string]string{
		`test -z "$(ls -A | grep -vx .git; git status --short)"`: "",
		"git read-tree HEAD":                    "",
		"rm -rf .git":                           "",
		"echo mine >tool.json":                  "modify tool.json",
		"mkdir .tool; echo mine >.tool/mine":    "add .tool/mine",
		"git merge -q -X ours -m m origin/main": merged,
	} {
		r := start(t, origin, wanted).do(script)
		equal(t, r.changed(), want)
		r.leavesOut()
	}
	r := start(t, origin, wanted).do("git update-index --force-remove tool.json")
	equal(t, r.changed(), "")
	r.leavesOut("tool.json", "may not delete")

	wanted.Merge = origin.Sh("git rev-parse main")
	r = start(t, origin, wanted).do("test ! -e .tool; test ! -e tool.json; git commit -q --no-edit")
	equal(t, r.changed(), merged)
	r.leavesOut("tool.json", "conflict")

	wanted.Merge, wanted.Earlier = "", r.asEarlier()
	equal(t, start(t, origin, wanted).do("test ! -e .tool").changed(), merged)
}
