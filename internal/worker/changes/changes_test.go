package changes_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/checkout/checkouttest"
	"wbbot/internal/worker/runtime"
)

func project(t *testing.T) *checkouttest.Origin {
	t.Helper()
	return checkouttest.NewOrigin(t, `mkdir src docs; for f in a b src/c docs/d tracked.log; do echo $f >$f; done
		printf 'one\ntwo\n' | tee run.bat >deps.lock; echo '$Id$' >id.c; echo text | iconv -t UTF-16 >wide.txt
		printf '*.bat text eol=crlf\n*.lock -diff\n*.c ident\n*.txt working-tree-encoding=UTF-16\n' >.gitattributes
		git add -A; echo '*.log' >.gitignore; save`)
}

func TestPatchGivesGitsOwnTree(t *testing.T) {
	t.Parallel()
	origin := project(t)
	for script, want := range map[string]string{
		"git rm -q --cached a; echo a >>.gitignore":                                                                        "modify .gitignore, delete a",
		"echo x | tee forced.log >ignored.log; git add -f forced.log":                                                      "add forced.log",
		"echo x >intended.log; git add -fN intended.log":                                                                   "add intended.log",
		"git update-index --chmod=+x a; chmod +x b":                                                                        "modify b",
		"git update-index --assume-unchanged a; git update-index --skip-worktree b; echo x >a; rm b":                       "",
		"git update-index --cacheinfo 100755,$(echo x | git hash-object -w --stdin),a; git update-index --skip-worktree a": "modify a",
		"git update-index --split-index; git rm -q --cached tracked.log":                                                   "delete tracked.log",
		"git sparse-checkout set --sparse-index src; echo x >src/c":                                                        "modify src/c",
		"echo mine >.git/info/exclude; mkdir -p ~/.config/git; echo own >~/.config/git/ignore; touch mine own new":         "add new",
		"echo x >new.log; git add -f new.log; git commit -qm new; git gc -q --prune=now":                                   "add new.log",
		"echo x >a; git stash -q; echo y >b":                                                                               "modify b",
		"echo 'a text' >.git/info/attributes; printf 'a\\r\\n' >a":                                                         "",
		"echo more >>id.c; grep -q 'Id: ' id.c; echo other | iconv -t UTF-16 >wide.txt":                                    "modify id.c, modify wide.txt",
		"cd src; git init -q; echo x >c":                                                                                   "modify src/c",
	} {
		r := start(t, origin, checkout.Wanted{}).do(script)
		equal(t, r.changed(), want)
		if r.deliversGitsTree(); t.Failed() {
			t.Fatal(script)
		}
	}
}

func TestAttributesDoNotSpoilTheDiff(t *testing.T) {
	t.Parallel()
	r := start(t, project(t), checkout.Wanted{}).do(`grep -q "$(printf 'one\r')" run.bat; printf 'one\r\nbat\r\n' >run.bat; printf 'one\nlock\n' >deps.lock`)
	contains(t, r.Patch.Text, " one\n-two\n+bat\n")
	contains(t, r.Patch.Text, " one\n-two\n+lock\n")
}

func TestGitAppliesAFolderInPlaceOfARenamedLink(t *testing.T) {
	t.Parallel()
	origin := checkouttest.NewOrigin(t, "ln -s target link; save")
	r := start(t, origin, checkout.Wanted{}).do("mv link moved; mkdir link; echo x >link/file")
	equal(t, origin.Pipe(string(r.Patch.Text), "git apply; cat link/file; readlink moved"), "x\ntarget")
}

func TestDamagedRepositoryLosesNoFile(t *testing.T) {
	t.Parallel()
	origin := project(t)
	for damage, want := range map[string]string{
		"echo garbage >.git/index": "modify a, add forced.log",
		"rm -rf .git/objects":      "modify a",
		"rm -rf .git":              "modify a",
		"rm -rf .git; mkfifo .git": "modify a",
		"echo garbage >.git/HEAD":  "modify a, add forced.log",
	} {
		r := start(t, origin, checkout.Wanted{}).do("echo x >forced.log; git add -f forced.log; save; echo x >a; " + damage)
		equal(t, r.changed(), want)
		equal(t, r.IndexLost, damage != "echo garbage >.git/HEAD")
	}
}

func TestWorkOutsideTheFilesIsNamed(t *testing.T) {
	t.Parallel()
	r := start(t, project(t), checkout.Wanted{}).do(`git branch backup; git switch -qc fix/one; echo x >a; save; git pack-refs --all
		git switch -qc two; save; git switch -q work; git branch old; save; echo y >b; git stash -q`)
	equal(t, r.Elsewhere, []string{"the stash", "the branch fix/one", "the branch two"})
	equal(t, r.do("git merge -q two; git stash drop -q").Elsewhere, nil)
}

func TestAMoveToAPathThatIsLeftOutIsNamed(t *testing.T) {
	t.Parallel()
	origin := project(t)
	equal(t, start(t, origin, checkout.Wanted{}).do("git init -q inner; mv a inner; cd inner; save").MayHaveMoved, []string{"a"})
	equal(t, start(t, origin, checkout.Wanted{}).do("rm a; echo narrow >wide.txt").MayHaveMoved, nil)
}

func TestNothingOfTheRunsIsExecuted(t *testing.T) {
	t.Parallel()
	origin := project(t)
	origin.Sh("git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),module; git commit -qm module")
	r := start(t, origin, checkout.Wanted{}).do(`git -C module init -q; (cd module; echo x >file; save; echo y >file)
		printf '#!/bin/sh\ntouch %s/ran\n' "$HOME" >~/trap; chmod +x ~/trap; echo x >a
		for dir in . module; do
			echo '* filter=trap diff=trap' >$dir/.gitattributes; mkdir -p $dir/.git/hooks; cp ~/trap $dir/.git/hooks/post-index-change
			for key in core.fsmonitor filter.trap.clean diff.trap.textconv diff.external; do git -C $dir config $key ~/trap; git config --global $key ~/trap; done
		done`)
	contains(t, r.changed(), "modify a")
	if _, err := os.Stat(filepath.Join(r.Box.Outside(runtime.Home), "ran")); err == nil {
		t.Error("git ran the run's program")
	}
}

func TestWhatCannotBeDeliveredIsNamed(t *testing.T) {
	t.Parallel()
	origin := project(t)
	folder := strings.Repeat("n", 200)
	deep := func(top, file string) string { // the shell cannot go that deep, but can move a deep folder
		return "mkdir deep; echo x >deep/" + file + "; for i in $(seq 21); do mkdir up; mv deep up/" + folder + "; mv up deep; done; mv deep " + top + "; "
	}
	for script, want := range map[string][]string{
		"git worktree add -q copy":                              {"copy", "worktree"},
		"git worktree add -q copy; rm -r .git/worktrees":        {"copy", "worktree"},
		"git clone -q . clone; git add clone 2>/dev/null":       {"clone", "another repository"},
		"git init -q empty; touch empty/file":                   {"empty", "another repository"},
		"git clone -q . ignored.log":                            nil,
		`touch .GIT 'x\..\y'; ln -s a .gitmodules`:              {".GIT", "name", ".gitmodules", "kind of file", `x\..\y`, "name"},
		"echo narrow | tee wide.txt >new.txt":                   {"new.txt", "encoding", "wide.txt", "encoding"},
		deep("top", "file") + deep("more", "file.log") + "true": {"top/" + strings.Repeat(folder+"/", 21) + "file", "4,096 bytes"},
	} {
		r := start(t, origin, checkout.Wanted{}).do(script + "; echo x >a")
		equal(t, r.changed(), "modify a")
		r.leavesOut(want...)
	}
}
