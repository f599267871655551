package textmerge_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"wbbot/internal/gitops/textmerge"
	"wbbot/internal/testenv"
)

var texts = flag.Int("texts", 600, "how many generated texts to merge")

func TestMerge(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		base, ours, theirs, want string
		conflictLine             int
	}{
		"one line apart":       {"a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n", 0},
		"neighbouring lines":   {"a\nb\nc\nd\n", "a\nB\nc\nd\n", "A\nb\nc\nD\n", "a\nB\nc\nD\n", 1},
		"the same edit":        {"a\nb\n", "a\nx\nb\n", "a\nx\nb\n", "a\nx\nb\n", 0},
		"two insertions":       {"a\nb\n", "a\nx\nb\n", "a\ny\nb\n", "a\nx\nb\n", 2},
		"no final line end":    {"a\nb\nc", "A\nb\nc", "a\nb\nc\nd", "A\nb\nc\nd", 0},
		"one side empties":     {"a\n", "", "a\n", "", 0},
		"both fill empty text": {"", "a\n", "b\n", "a\n", 1},
	} {
		if got, line := textmerge.Merge(tc.base, tc.ours, tc.theirs); got != tc.want || line != tc.conflictLine {
			t.Errorf("%s: got %q and a conflict at %d", name, got, line)
		}
	}
}

// someLines draws on few distinct lines, since that is where diffs disagree.
func someLines(r *rand.Rand, count, distinct int) (lines []string) {
	for range count {
		lines = append(lines, fmt.Sprintln(r.IntN(distinct)))
	}
	return lines
}

func edit(r *rand.Rand, lines []string, distinct int) []string {
	lines = slices.Clone(lines)
	for range 1 + r.IntN(3) {
		at, from := r.IntN(len(lines)+1), r.IntN(len(lines)+1)
		added := someLines(r, r.IntN(4), distinct+2)
		if r.IntN(4) == 0 {
			added = slices.Clone(lines[from:min(from+r.IntN(8), len(lines))])
		}
		lines = slices.Replace(lines, at, min(at+r.IntN(4), len(lines)), added...)
	}
	return lines
}

// gitMerge has git merge all the texts at once, as the files of three commits. It leaves out those that conflict.
func gitMerge(t *testing.T, cases [][3]string) map[int]string {
	dir := t.TempDir()
	git := func(stdin string, args ...string) (string, error) {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
		cmd.Env = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		return string(out), err
	}
	var script strings.Builder
	for side, branch := range []string{"base", "ours", "theirs"} {
		fmt.Fprintf(&script, "commit refs/heads/%s\ncommitter a <a@example.com> 0 +0000\ndata 0\n", branch)
		if side > 0 {
			script.WriteString("from refs/heads/base\n")
		}
		for i, versions := range cases {
			fmt.Fprintf(&script, "M 100644 inline %d/%d\ndata %d\n%s\n", i/100, i, len(versions[side]), versions[side])
		}
	}
	_, _ = git("", "init", "-q", "--bare")
	if _, err := git(script.String(), "fast-import", "--quiet"); err != nil {
		t.Fatal(err)
	}
	out, _ := git("", "merge-tree", "--write-tree", "--no-messages", "ours", "theirs") // it fails for a conflict
	tree, _, _ := strings.Cut(out, "\n")
	if len(tree) != 40 {
		testenv.Missing(t, "git merge-tree --write-tree needs git 2.38")
	}
	var names strings.Builder
	for i := range cases {
		fmt.Fprintf(&names, "%s:%d/%d\n", tree, i/100, i)
	}
	out, err := git(names.String(), "cat-file", "--batch=next file")
	if err != nil {
		t.Fatal(err)
	}
	merged := map[int]string{}
	for i, content := range strings.Split(out, "next file\n")[1:] {
		if !strings.Contains(content, "<<<<<<<") {
			merged[i] = strings.TrimSuffix(content, "\n")
		}
	}
	return merged
}

func TestGeneratedTextsMergeAsInGit(t *testing.T) {
	t.Parallel()
	cases := make([][3]string, *texts)
	for seed := range cases {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		distinct := []int{2, 3, 6, 30, 1000}[r.IntN(5)]
		base := someLines(r, r.IntN(120), distinct)
		ours, theirs := edit(r, base, distinct), edit(r, base, distinct)
		if r.IntN(5) == 0 { // they have our edits too
			theirs = edit(r, ours, distinct)
		}
		cases[seed] = [3]string{strings.Join(base, ""), strings.Join(ours, ""), strings.Join(theirs, "")}
	}
	byGit, needless := gitMerge(t, cases), 0
	for seed, c := range cases {
		want, gitMerges := byGit[seed]
		switch got, line := textmerge.Merge(c[0], c[1], c[2]); {
		case line == 0 && (!gitMerges || got != want):
			t.Errorf("seed %d: %q gave %q, and in git %q", seed, c, got, want)
		case line != 0 && gitMerges:
			needless++
		}
	}
	t.Logf("git merges %d of %d texts, and %d of those conflict here", len(byGit), len(cases), needless)
	if needless*50 > len(byGit) || len(byGit) < len(cases)/4 {
		t.Fail()
	}
}

func BenchmarkMerge(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		var base strings.Builder
		for n := range count {
			fmt.Fprintln(&base, "line", n)
		}
		ours := strings.ReplaceAll(base.String(), "100\n", "100 changed\n")
		theirs := strings.ReplaceAll(base.String(), "500\n", "500 changed\n")
		b.Run(fmt.Sprint(count, "-lines"), func(b *testing.B) {
			for b.Loop() {
				if _, line := textmerge.Merge(base.String(), ours, theirs); line != 0 {
					b.Fatal("a conflict at line", line)
				}
			}
		})
	}
}
