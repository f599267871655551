package gitops_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"wbbot/internal/gitops"
	"wbbot/internal/localhub/hubtest"
)

// noise is binary content that does not compress.
func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data[1:])
	return string(data)
}

var (
	text      = numbered(1, 30)
	edited    = strings.Replace(text, "line 15\n", "fifteen\n", 1)
	commitOne = strings.Repeat("1", 40)
	commitTwo = strings.Repeat("2", 40)
)

var diffs = map[string]struct {
	from, to files
	shows    string // what the patch must hold, for the case to be the one meant
}{
	"new binary":      {files{}, files{"a.bin": noise(1, 300)}, "literal 300"},
	"binary literal":  {files{"a.bin": noise(1, 300)}, files{"a.bin": noise(2, 200)}, "literal 200"},
	"binary delta":    {files{"a.bin": noise(1, 9000)}, files{"a.bin": noise(1, 9000) + "more"}, "delta "},
	"deleted binary":  {files{"a.bin": noise(1, 300), "b": ""}, files{"b": ""}, "literal 0"},
	"renamed binary":  {files{"a.bin": noise(1, 9000)}, files{"b.bin": noise(1, 9000) + "more"}, "rename to"},
	"rename and edit": {files{"a": text, "c": "c\n"}, files{"d/b": text, "c": "C\n"}, "similarity index 100%"},
	"edited rename":   {files{"d/e/a": executable + text}, files{"b": executable + edited}, "rename to"},
	"copy":            {files{"a": text}, files{"a": text, "café menu.txt": text}, `copy to "caf\303\251 menu.txt"`},
	"copy of an edited file": {
		files{"a": text}, files{"a": edited, "z": text + "end\n"}, "copy to z",
	},
	"copy and rename of one file": {files{"a": text}, files{"b": text, "c": edited}, "copy to b"},
	"edited executable":           {files{"a": executable + text}, files{"a": executable + edited}, "100755"},
	"mode only":                   {files{"a b": text}, files{"a b": executable + text}, "new mode"},
	"empty files":                 {files{"a": "", "b": "b\n"}, files{"a": "a\n", "b": "", "c/new file": ""}, "new file"},
	"deleted empty file":          {files{"a": "", "b": "b\n"}, files{"b": "b\n"}, "deleted file"},
	"everything deleted":          {files{"a/b/c": text}, files{}, "deleted file"},
	"CRLF":                        {files{"a": "a\r\nb\r\nc\r\n"}, files{"a": "a\r\nB\r\nc\r\n"}, "+B\r\n"},
	"final newlines":              {files{"a": "a\nb", "c": "c\n", "d": "d\ne"}, files{"a": "a\nb\n", "c": "c", "d": "D\ne"}, `\ No newline`},
	"around 1,024 bytes": {
		files{"a": strings.Repeat("a", 1023), "b": strings.Repeat("b", 1024), "c": strings.Repeat("c", 1025)},
		files{"a": strings.Repeat("a", 1024), "b": "\n" + strings.Repeat("b", 1024), "c": strings.Repeat("c", 1023)},
		`\ No newline`,
	},
	"moved submodule":        {files{"s": submodule + commitOne}, files{"s": submodule + commitTwo}, "Subproject"},
	"renamed submodule":      {files{"s": submodule + commitOne}, files{"t": submodule + commitOne}, "rename to"},
	"submodules come and go": {files{"s": submodule + commitOne}, files{"t": submodule + commitTwo}, "new file mode 160000"},
	"retargeted link":        {files{"l": link + "a"}, files{"l": link + "../b"}, "120000"},
	"type swaps": {
		files{"a": text, "b": link + "x", "c": submodule + commitOne},
		files{"a": link + "y", "b": submodule + commitTwo, "c": "c\n"},
		"deleted file mode 160000",
	},
	"file to folder and back": {files{"a": "a\n", "b/x": text}, files{"a/y": "y\n", "b": text}, "rename to b"},
	"git's order of entries":  {files{"a/x": "1\n"}, files{"a/x": "2\n", "a.b": "3\n", "a-": "4\n", "a0": "5\n"}, "a.b"},
	"one content many times":  {files{}, files{"a/x": text, "b/x": text, "c": text}, "b/x"},
	"odd paths": {
		files{`back\`: "1\n", "tab\there": "2\n", "  lead": "3\n"},
		files{`back\`: "one\n", "tab\there": "two\n", "  lead": "three\n", `"q"`: "", "new\nline": "4\n", "\xff": "5\n", ".github/x": "6\n"},
		`back\\"`,
	},
	"a patch in a file": {
		files{"a.diff": "-- a\\\\b\n"}, files{"a.diff": "++ a\\\\b\ndiff --git a/x b/x\n@@ -1 +1 @@\n"}, "+diff --git",
	},
}

func TestEveryKindOfDiff(t *testing.T) {
	t.Parallel()
	shared := newFixture(t, hubtest.Options{})
	for name, tc := range diffs {
		t.Run(name, func(t *testing.T) {
			f := shared.in(t)
			from, to := f.commit(tc.from), f.commit(tc.to)
			patch := f.diff(from, to)
			if !strings.Contains(patch, tc.shows) {
				t.Fatalf("the patch lacks %q:\n%s", tc.shows, patch)
			}
			c := f.mustApply(from, patch)
			if want := f.tree(to); c.Tree != want {
				t.Fatalf("tree %s, want %s, from:\n%s", c.Tree, want, patch)
			}
			// The server checks that every object is there and well formed.
			check(t, f.remote.Push(t.Context(), c, "refs/wbbot/"+c.SHA, ""))
			if _, err := f.apply(c.SHA, patch); !errors.Is(err, gitops.ErrAlreadyApplied) {
				t.Errorf("a second time: %v", err)
			}
		})
	}
}

func TestFilesAndEntries(t *testing.T) {
	t.Parallel()
	f := newFixture(t, hubtest.Options{})
	parent := f.commit(files{"gone": "1\n2\n", "old": text, "swap": "s\n"})
	patch := f.diff(parent, f.commit(files{
		"bin": "\x00", "key": executable + "[redacted]\n", "new": edited, "sub": submodule + commitOne, "swap": link + "t",
	}))
	p, err := gitops.ParsePatch([]byte(patch))
	check(t, err)
	if diff := cmp.Diff([]gitops.FileChange{
		{Path: "bin", Op: gitops.Add, Binary: true},
		{Path: "gone", Op: gitops.Delete, Removed: 2},
		{Path: "key", Op: gitops.Add, Added: 1, AddsRedaction: true},
		{Path: "new", OldPath: "old", Op: gitops.Rename, Added: 1, Removed: 1},
		{Path: "sub", Op: gitops.Add, Added: 1},
		{Path: "swap", Op: gitops.Modify, Added: 1, Removed: 1},
	}, p.Files()); diff != "" {
		t.Error(diff)
	}
	blob := func(path, mode, content string) gitops.Entry {
		id := strings.TrimSpace(f.git(content, "hash-object", "--stdin"))
		return gitops.Entry{Path: path, Mode: mode, SHA: id, New: true, Content: []byte(content)}
	}
	if diff := cmp.Diff([]gitops.Entry{
		blob("bin", "100644", "\x00"),
		{Path: "gone", Mode: "100644", Deleted: true},
		blob("key", "100755", "[redacted]\n"),
		blob("new", "100644", edited),
		{Path: "old", Mode: "100644", Deleted: true},
		{Path: "sub", Mode: "160000", SHA: commitOne},
		blob("swap", "120000", "t"),
	}, f.mustApply(parent, patch).Entries()); diff != "" {
		t.Error(diff)
	}
}

func TestTheCommitIsTheOneGitWouldMake(t *testing.T) {
	t.Parallel()
	f := newFixture(t, hubtest.Options{})
	parent := f.commit(files{"a": text})
	d, err := draft(parent, f.patch(files{"a": text}, files{"a": edited}))
	check(t, err)
	d.Message = "Fix it\n\nRun: r1"
	d.Author = gitops.Signature{Name: "octo<cat>\n", Email: "octocat@example.com", When: bot.When.In(time.FixedZone("", 3600))}
	c, err := f.remote.Commit(t.Context(), d)
	check(t, err)
	date := fmt.Sprintf("_DATE=@%d +0000", bot.When.Unix())
	want, err := runGit(f.repo.Dir(), "", []string{
		"GIT_AUTHOR_NAME=" + d.Author.Name, "GIT_AUTHOR_EMAIL=" + d.Author.Email, "GIT_AUTHOR" + date,
		"GIT_COMMITTER_NAME=" + bot.Name, "GIT_COMMITTER_EMAIL=" + bot.Email, "GIT_COMMITTER" + date,
	}, "commit-tree", "-p", parent, "-m", d.Message, c.Tree)
	check(t, err)
	if c.SHA+"\n" != want || c.Parents[0] != parent || c.ParentTree != f.tree(parent) {
		t.Errorf("got %+v, want commit %s", c, want)
	}
}

func TestChains(t *testing.T) {
	t.Parallel()
	shared := newFixture(t, hubtest.Options{})
	start := files{"a": text}
	first := files{"a": edited, "new": "1\n"}
	second := files{"a": strings.Replace(edited, "fifteen", "XV", 1), "moved": "1\n"}
	patches := []string{shared.patch(start, first), shared.patch(first, second)}
	lower := func(f files) files { return f.with(files{"a": "above\n" + f["a"]}) }
	for name, tc := range map[string]struct{ parent, want files }{
		"none held":            {start, second},
		"the first held":       {first, second},
		"the first held lower": {lower(first), lower(second)},
		"both held":            {second, nil},
		"both held lower":      {lower(second), nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := shared.in(t)
			c, err := f.apply(f.commit(tc.parent), patches...)
			if tc.want == nil && !errors.Is(err, gitops.ErrAlreadyApplied) || tc.want != nil && (err != nil || c.Tree != f.tree(f.commit(tc.want))) {
				t.Errorf("got %+v, %v", c, err)
			}
		})
	}
	t.Run("the second undoes the first", func(t *testing.T) {
		f := shared.in(t)
		if _, err := f.apply(f.commit(start), patches[0], f.patch(first, start)); !errors.Is(err, gitops.ErrAlreadyApplied) {
			t.Error(err)
		}
	})
	t.Run("a patch that git would apply again", func(t *testing.T) {
		f := shared.in(t)
		once := files{"a": strings.Repeat("x\n", 6)}
		if _, err := f.apply(f.commit(once), f.patch(files{"a": strings.Repeat("x\n", 5)}, once)); !errors.Is(err, gitops.ErrAlreadyApplied) {
			t.Error(err)
		}
	})
}

func TestLFS(t *testing.T) {
	t.Parallel()
	f := newFixture(t, hubtest.Options{})
	start := files{
		".gitattributes": "*.zip filter=lfs diff=lfs -text\r\n# *.txt filter=lfs\n[attr]big filter=lfs\n*.psd big\nsmall.zip -filter\n" +
			"/top.bin filter=lfs\nmedia/** filter=lfs\nfolder/ filter=lfs\nmy[[:space:]]file filter=lfs\n\"quoted name\" filter=lfs\n*.{a,b} filter=lfs\n",
		"plain/.gitattributes": "*.zip !filter\n*.dat filter=lfs\n*.psd filter=other\n",
		"stray.zip":            "committed before the rule\n",
	}
	end := start.with(files{
		"pointer.zip":        "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("a", 64) + "\nsize 12\n",
		"empty.zip":          "",
		"link.zip":           link + "a.zip",
		"stray.zip":          executable + start["stray.zip"],
		"new/.gitattributes": "*.iso filter=lfs\n",
	})
	paths := []string{
		"a.dat", "a.psd", "a.txt", "a.zip", "d/media", "d/top.bin", "deep/er/a.zip", "folder/x", "media/d/x", "my file", "new/a.iso",
		"plain/a.psd", "plain/a.zip", "plain/d/a.dat", "quoted name", "small.zip", "top.bin", "x.a",
	}
	for _, path := range paths {
		end[path] = path + "\n"
	}
	parent, result := f.commit(start), f.commit(end)
	f.git("", "read-tree", result)
	var want []string
	for line := range strings.Lines(f.git(strings.Join(paths, "\n"), "check-attr", "--cached", "--stdin", "filter")) {
		if path, tracked := strings.CutSuffix(line, ": filter: lfs\n"); tracked {
			want = append(want, path)
		}
	}
	// Git skips a byte order mark in a checkout, though not in the index.
	result = f.commit(end.with(files{".gitattributes": "\ufeff" + end[".gitattributes"]}))
	_, err := f.apply(parent, f.diff(parent, result))
	if got, is := errors.AsType[*gitops.LFSError](err); !is || !cmp.Equal(got.Paths, want) {
		t.Errorf("got %v, want %q", err, want)
	}
}
