package gitops_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wbbot/internal/gitops"
	"wbbot/internal/localhub/hubtest"
)

// changing returns text with some of its numbered lines changed.
func changing(lines ...string) string {
	changed := text
	for _, line := range lines {
		changed = strings.Replace(changed, "line "+line+"\n", "changed "+line+"\n", 1)
	}
	return changed
}

// chain returns a patch for each step from one set of files to the next, made on a commit of the former.
func (f *fixture) chain(states ...files) (patches []*gitops.Patch) {
	f.Helper()
	for i := range len(states) - 1 {
		base := f.commit(states[i])
		p, err := gitops.ParsePatch([]byte(f.diff(base, f.commit(states[i+1]))))
		check(f, err)
		patches = append(patches, p.MadeOn(base))
	}
	return patches
}

func TestPatchesMergeIntoAMovedParent(t *testing.T) {
	t.Parallel()
	shared := newFixture(t, hubtest.Options{})
	start := files{"a": text}
	five, roman := files{"a": changing("5")}, files{"a": strings.Replace(text, "line 5\n", "V\n", 1)}
	for name, tc := range map[string]struct {
		states       []files
		parent, want files
		err          string
	}{
		"lines 5 and 8":      {states: []files{start, five}, parent: files{"a": changing("8")}, want: files{"a": changing("5", "8")}},
		"the file has moved": {states: []files{start, five}, parent: files{"d/b": changing("8")}, want: files{"d/b": changing("5", "8")}},
		"lines 5 and 6":      {states: []files{start, five}, parent: files{"a": changing("6")}, err: `"a": both sides changed it at line 5`},
		"deleted and moved":  {states: []files{start, {}}, parent: files{"b": text}, err: "one side deleted it"},
		"never merged": {
			states: []files{start, five}, parent: files{"a": changing("8"), ".gitattributes": "a binary\n"}, err: "binary file",
		},
		"a new file in a moved folder": {
			states: []files{{"d/a": text}, {"d/a": text, "d/new": "new\n"}}, parent: files{"e/a": text}, err: "moved its folder",
		},
		"already there":          {states: []files{start, five}, parent: files{"a": changing("5", "8")}, err: "already applied"},
		"the first of two held":  {states: []files{start, five, roman}, parent: five.with(files{"b": "\n"}), want: roman.with(files{"b": "\n"})},
		"both of two held":       {states: []files{start, five, roman}, parent: roman, err: "already applied"},
		"the second takes back":  {states: []files{start, five, start}, parent: five, want: start},
		"two of three held":      {states: []files{start, five, roman, roman.with(files{"b": "\n"})}, parent: roman, want: roman.with(files{"b": "\n"})},
		"a commit was taken out": {states: []files{{"a": text, "dropped": "\n"}, {"a": five["a"], "dropped": "\n"}}, parent: start, want: five},
	} {
		t.Run(name, func(t *testing.T) {
			f := shared.in(t)
			c, err := f.remote.Commit(t.Context(), gitops.Draft{Parent: f.commit(tc.parent), Patches: f.chain(tc.states...)})
			if tc.err != "" && (err == nil || !strings.Contains(err.Error(), tc.err)) || tc.err == "" && (err != nil || c.Tree != f.tree(f.commit(tc.want))) {
				t.Errorf("got %+v, %v", c, err)
			}
		})
	}
}

func TestTextThatIsDiffedAsBinaryIsShownAndMergedAsText(t *testing.T) {
	t.Parallel()
	f := newFixture(t, hubtest.Options{})
	attributes, inForce := files{".gitattributes": "*.lock -diff\n"}, filepath.Join(t.TempDir(), "attributes")
	check(t, os.WriteFile(inForce, []byte(attributes[".gitattributes"]), 0o600))
	f.git("", "config", "core.attributesFile", inForce)
	start, end := files{"a.lock": text, "logo": "\x001"}, files{"a.lock": changing("5"), "logo": "\x002", "b.lock": "new\n", "z": "z\n"}
	patches := f.chain(start, end)
	shown, err := f.remote.Readable(t.Context(), patches[0], f.patch(start, end))
	if tree, gitErr := f.gitApply(f.commit(start), shown); err != nil || tree != f.tree(f.commit(end)) ||
		strings.Count(shown, "GIT binary patch") != 1 || !strings.Contains(shown, "\n+changed 5\n") {
		t.Errorf("got %v, and from git %v, for:\n%s", err, gitErr, shown)
	}
	c, err := f.remote.Commit(t.Context(), gitops.Draft{Parent: f.commit(start.with(attributes).with(files{"a.lock": changing("20")})), Patches: patches})
	if err != nil || !patches[0].Files()[0].Binary || c.Tree != f.tree(f.commit(end.with(attributes).with(files{"a.lock": changing("5", "20")}))) {
		t.Errorf("got %+v, %v, from %+v", c, err, patches[0].Files())
	}
}

func TestAPatchWhoseBaseIsGoneGoesByItsHunks(t *testing.T) {
	t.Parallel()
	f := newFixture(t, hubtest.Options{})
	p := f.chain(files{"a": text}, files{"a": changing("5")})[0].MadeOn(commitOne)
	c, err := f.remote.Commit(t.Context(), gitops.Draft{Parent: f.commit(files{"a": changing("20")}), Patches: []*gitops.Patch{p}})
	if err != nil || c.Tree != f.tree(f.commit(files{"a": changing("5", "20")})) {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestMergeCommitsTellWhatWasAuthored(t *testing.T) {
	t.Parallel()
	shared := newFixture(t, hubtest.Options{})
	start := files{"clash": text, "both": text, "theirs": text, "gone": "gone\n", "other": text}
	ours := start.with(files{"clash": changing("5"), "both": changing("2")})
	theirs := files{"clash": changing("6", "25"), "both": changing("20"), "theirs": edited, "new/file": "new\n", "other": text}
	resolved := theirs.with(files{"clash": changing("5", "6", "25"), "both": changing("2", "20")})
	base := shared.commit(start)
	first, second := shared.commit(ours, base), shared.commit(theirs, base)
	taken := theirs.with(files{"clash": ours["clash"], "both": ours["both"]})
	type report = gitops.MergeReport
	clash, inTheirs := []string{"clash"}, []string{"theirs"}
	for name, tc := range map[string]struct {
		changes files
		also    []string // authored, besides the conflict
		want    report
	}{
		"resolved":         {},
		"and more":         {files{"other": edited}, []string{"other"}, report{}},
		"by hand":          {files{"clash": changing("5", "6")}, nil, report{Unmerged: clash}},
		"kept ours":        {files{"clash": ours["clash"]}, nil, report{Unmerged: clash, KeptFirst: clash}},
		"took theirs":      {files{"clash": theirs["clash"]}, nil, report{KeptSecond: clash}},
		"dropped a change": {files{"theirs": text}, inTheirs, report{Unmerged: inTheirs, KeptFirst: inTheirs}},
		"left markers":     {files{"clash": "<<<<<<< HEAD\n" + resolved["clash"]}, nil, report{Unresolved: clash}},
	} {
		t.Run(name, func(t *testing.T) {
			f, result := shared.in(t), resolved.with(tc.changes)
			rest, err := gitops.ParseMerge(second, []byte("gone\x00new/file\x00theirs\x00"), []byte(f.patch(taken, result)))
			check(t, err)
			c, err := f.remote.Commit(t.Context(), gitops.Draft{
				Parent: first, Patches: []*gitops.Patch{rest.MadeOn(first)}, Merge: gitops.Merge{Commit: second, Base: base}, Author: bot, Committer: bot,
			})
			if err != nil || c.Tree != f.tree(f.commit(result)) || !slices.Equal(c.Authored, append(slices.Clone(clash), tc.also...)) {
				t.Fatalf("got %+v, %v", c, err)
			}
			tc.want.Incoming = []string{"both", "gone", "new/file", "theirs"}
			if diff := cmp.Diff(tc.want, c.Merge); diff != "" {
				t.Error(diff)
			}
			check(t, f.remote.Push(t.Context(), c, "refs/wbbot/"+c.SHA, ""))
			if parents := f.git("", "log", "-1", "--format=%P", c.SHA); parents != first+" "+second+"\n" {
				t.Errorf("its parents are %s", parents)
			}
		})
	}
}
