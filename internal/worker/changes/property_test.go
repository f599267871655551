package changes_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/checkout/checkouttest"
)

var (
	cases     = flag.Int("cases", 16, "how many scripts TestRandomGitWork runs")
	firstSeed = flag.Uint64("seed", 1, "the seed of its first script")
)

// scripter writes git work on few paths, so that they collide.
type scripter struct{ *rand.Rand }

func (s scripter) pick(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s scripter) path() string {
	return "'" + s.pick("", "", "d/", "d/e/", "a/") + s.pick("a", "d", "b.txt", "c c.log", "é.bat") + "'"
}

func (s scripter) content() string {
	lines := strings.Repeat(`same\n`, s.IntN(8))
	return "'" + s.pick("", lines+`one\ntwo\n`, `first\n`+lines, `dos\r\nlines\r\n`, `mixed\r\n`+lines, `\0binary`, `$Id$\n`+lines, "no end", fmt.Sprintf(`%s%d\n`, lines, s.Int())) + "'"
}

// room clears the way for a file.
const room = `room() { rm -rf "$1"; for up in a d d/e; do case $1 in $up/*) test -d $up -a ! -L $up || { rm -f $up; mkdir $up; };; esac; done; }` + "\n"

func (s scripter) edit() string {
	p, q := s.path(), s.path()
	write := fmt.Sprintf("room %s; printf %s >%[1]s", p, s.content())
	return s.pick(write, write, write, write,
		fmt.Sprintf("test ! -L %s && printf %s >>%[1]s", p, s.content()), "rm -rf "+p, "chmod +x "+p, "touch -c "+p,
		fmt.Sprintf("room %s; mv %s %[1]s", p, q), fmt.Sprintf("room %s; ln -s b.txt %[1]s", p),
		"echo '"+s.pick("*.log", "d/", "/a", "!c*", "b.txt")+"' >>"+s.pick(".gitignore", ".gitignore", "d/.gitignore"),
		"echo '"+s.pick("* text=auto", "*.txt text", "*.bat text eol=crlf", "* -text", "a ident", "*.txt -diff", "d binary", "*.log working-tree-encoding=ISO-8859-1")+
			"' >>"+s.pick(".gitattributes", ".gitattributes", "d/.gitattributes"),
	)
}

func (s scripter) gitWork() string {
	p := s.path()
	return s.pick(
		"git add -A", "git add -f "+p, "git add -fN "+p, "git rm -rf --cached "+p, "git rm -rf "+p, "git mv "+p+" "+s.path(), "git add --renormalize .",
		"git update-index "+s.pick("--chmod=+x", "--assume-unchanged", "--skip-worktree", "--force-remove")+" "+p,
		fmt.Sprintf("git update-index --add --replace --cacheinfo 100644 $(printf %s | git hash-object -w --stdin) %s", s.content(), p),
		s.pick("git update-index --split-index", "git update-index --index-version 4", "rm .git/index", "git gc -q --prune=now"),
		"echo "+p+" >>.git/info/exclude", "save", "git commit -m staged", "git commit -a --amend -m amended",
		s.pick("git stash", "git stash -u", "git stash pop"), s.pick("git reset", "git reset --hard", "git reset --soft HEAD~", "git checkout -- "+p),
		s.pick("git checkout -b other", "git checkout --detach", "git checkout main"),
		"save; git merge origin/main", "save; git merge "+s.pick("-X theirs", "--no-commit", "-s ours")+" origin/main"+s.pick("", "~"),
		"save; git rebase "+s.pick("-X theirs", "")+" origin/main",
	)
}

// script lets each command fail, as many will.
func (s scripter) script(commands int, withGit bool) string {
	script := []string{room}
	for range commands {
		command := s.edit()
		if withGit && s.IntN(2) == 0 {
			command = s.gitWork()
		}
		script = append(script, "{ "+command+"; } >/dev/null 2>&1 || true\n")
	}
	return strings.Join(script, "")
}

func TestRandomGitWork(t *testing.T) {
	t.Parallel()
	for i := range uint64(*cases) {
		seed := *firstSeed + i
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := scripter{rand.New(rand.NewPCG(seed, 0))}
			history := s.script(16, false) + "save\ngit checkout -q -b topic\n" + s.script(4, false) + "save\ngit checkout -qf main\n" +
				s.script(4, false) + "save\n" + s.script(4, false) + "save\n"
			origin, work := checkouttest.NewOrigin(t, history), s.script(2+s.IntN(20), true)
			wanted := checkout.Wanted{Ref: "topic", BaseBranch: "main"}
			if s.IntN(4) == 0 {
				wanted.Merge = origin.Sh("git rev-parse main")
			}
			t.Logf("history:\n%s\nmerge: %s\nwork:\n%s", history, wanted.Merge, work)
			r := start(t, origin, wanted)
			if wanted.Merge == "" {
				equal(t, r.Sh("git --no-optional-locks status --short"), "")
			}
			r.do(work).deliversGitsTree()
			t.Logf("result: %d files, merged %t", len(r.Files), r.Commits.Merged != "")

			// A session's next run, if it does nothing, has the same result.
			next := start(t, origin, checkout.Wanted{Ref: "topic", BaseBranch: "main", Earlier: r.asEarlier()}).do("true")
			equal(t, []string{next.Commits.Merged, string(next.Patch.Text)}, []string{r.Commits.Merged, string(r.Patch.Text)})
		})
	}
}
