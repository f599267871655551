package gitops_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"wbbot/internal/gitops"
	"wbbot/internal/localhub/hubtest"
)

func newFile(path, mode string) string {
	return fmt.Sprintf("diff --git a/%s b/%[1]s\nnew file mode %s\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+x\n", path, mode)
}

func TestInvalidPatches(t *testing.T) {
	t.Parallel()
	f := newFixture(t, hubtest.Options{})
	start := files{"a": text, "a.bin": "\x001"}
	parent := f.commit(start)
	twoHunks := f.patch(start, start.with(files{"a": "top\n" + text + "end\n"}))
	type invalid struct{ patch, path, reason string }
	cases := map[string]invalid{
		"empty":     {"", "", "no changes"},
		"prose":     {"I changed nothing.\n", "", "no changes"},
		"too large": {strings.Repeat("x", gitops.MaxPatchBytes+1), "", "larger than"},
		"not git's": {"--- a/a\n+++ b/a\n@@ -1 +1 @@\n-x\n+y\n", "", "diff --git"},
		"binary with no data": {
			f.git("", "diff", parent, f.commit(start.with(files{"a.bin": "\x002"}))), "a.bin", "--binary",
		},
		"cut in a hunk":      {twoHunks[:len(twoHunks)-len("+end\n")], "", "miscounts"},
		"cut between hunks":  {twoHunks[:strings.LastIndex(twoHunks, "@@ -")], "a", "cut short"},
		"cut after a header": {strings.Split(twoHunks, "@@ -")[0], "a", "cut short"},
		"one file twice":     {twoHunks + twoHunks, "a", "twice"},
		"through a new link": {newFile("d", "120000") + newFile("d/x", "100644"), "d/x", "no folder"},
		"a folder's mode":    {newFile("d", "040000"), "d", "mode"},
		"type by mode":       {"diff --git a/a b/a\nold mode 100644\nnew mode 120000\n", "a", "type"},
		"empty submodule":    {newFile("s", "160000"), "s", "no commit"},
		"linked .gitmodules": {newFile(".gitmodules", "120000"), ".gitmodules", "link"},
		"rename from outside": {
			"diff --git a/../x b/b\nsimilarity index 100%\nrename from ../x\nrename to b\n", "b", "..",
		},
		"absolute": {"diff --git a/a b//b\nsimilarity index 100%\ncopy from a\ncopy to /b\n", "/b", "relative"},
	}
	for _, path := range []string{".git/config", "d/.GiT/x", ".git", "GIT~1/x", ".git. /x", ".git:x/y", ".g\u200cit/x"} {
		cases[path] = invalid{newFile(path, "100644"), path, ".git"}
	}
	for _, path := range []string{"../x", "d/../x", "d/.."} {
		cases[path] = invalid{newFile(path, "100644"), path, ".."}
	}
	for name, tc := range cases {
		_, err := f.apply(parent, tc.patch)
		if got, is := errors.AsType[*gitops.InvalidPatchError](err); !is || got.Path != tc.path || !strings.Contains(got.Reason, tc.reason) {
			t.Errorf("%s: got %v, want %q for %q", name, err, tc.reason, tc.path)
		}
	}
}

func TestConflicts(t *testing.T) {
	t.Parallel()
	shared := newFixture(t, hubtest.Options{})
	other := strings.Replace(text, "line 14\n", "fourteen\n", 1)
	for name, tc := range map[string]struct {
		from, to, parent files
		options          []string
		want             string
	}{
		"the same lines, by file": {
			from: files{"a": text, "b": text, "c": text}, to: files{"a": edited, "b": edited, "c": edited},
			parent: files{"a": other, "b": text, "c": other},
			want:   `"a": the lines of the hunk at line 12 have changed; "c": the lines of the hunk at line 12 have changed`,
		},
		"only a part is held": {
			from: files{"a": text, "b": text}, to: files{"a": edited, "b": edited}, parent: files{"a": edited, "b": text},
			want: `"a": the lines`,
		},
		"a grown end":      {from: files{"a": text}, to: files{"a": text + "x\n"}, parent: files{"a": text + "y\n"}, want: `"a": the lines`},
		"a grown start":    {from: files{"a": text}, to: files{"a": "x\n" + text}, parent: files{"a": "y\n" + text}, want: `"a": the lines`},
		"no context":       {from: files{"a": text}, to: files{"a": edited}, parent: files{"a": text}, options: []string{"-U0"}, want: `"a": the lines`},
		"a changed binary": {from: files{"a": "\x001"}, to: files{"a": "\x002"}, parent: files{"a": "\x003"}, want: `"a": the binary file has changed`},
		"a missing source": {from: files{"a": text}, to: files{"b": text}, parent: files{"c": text}, want: `"a": it does not exist`},
		"a taken path":     {from: files{}, to: files{"a": "1\n"}, parent: files{"a": "2\n"}, want: `"a": it already exists`},
		"a copy's path":    {from: files{"a": text}, to: files{"a": text, "b": text}, parent: files{"a": text, "b": "b\n"}, want: `"b": it already exists`},
		"a filled file":    {from: files{"a": ""}, to: files{}, parent: files{"a": "1\n"}, want: `"a": it holds more`},
		"a folder there":   {from: files{}, to: files{"d": "1\n"}, parent: files{"d/x": ""}, want: `"d": it already exists`},
		"through a link":   {from: files{}, to: files{"d/x": "1\n"}, parent: files{"d": link + "/etc"}, want: `"d/x": "d" is not a folder`},
		"now a link":       {from: files{"a": "x"}, to: files{"a": "y"}, parent: files{"a": link + "x"}, want: `"a": it has changed between`},
		"a moved submodule": {
			from: files{"s": submodule + commitOne}, to: files{"s": submodule + commitTwo},
			parent: files{"s": submodule + strings.Repeat("3", 40)}, want: `"s": the lines`,
		},
		// Git takes this one, and joins the last line of the context to the next.
		"grown past a missing newline": {
			from: files{"a": text + "end"}, to: files{"a": text + "x\nend"}, parent: files{"a": text + "end\nmore\n"}, want: `"a": the lines`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := shared.in(t)
			_, err := f.apply(f.commit(tc.parent), f.patch(tc.from, tc.to, tc.options...))
			if got, is := errors.AsType[*gitops.ConflictError](err); !is || !strings.Contains(err.Error(), tc.want) || got.Files[0].Redacted {
				t.Errorf("got %v, want %s", err, tc.want)
			}
		})
	}
}

func TestAnInsertionWithNoContextNeverLandsElsewhere(t *testing.T) {
	t.Parallel()
	f := newFixture(t, hubtest.Options{})
	patch := f.patch(files{"a": text}, files{"a": numbered(1, 10) + "x\n" + numbered(11, 30)}, "-U0")
	for _, parent := range []string{text, "above\n" + text} {
		_, err := f.apply(f.commit(files{"a": parent}), patch)
		if _, is := errors.AsType[*gitops.InvalidPatchError](err); !is {
			t.Errorf("got %v", err)
		}
	}
}

func TestRedaction(t *testing.T) {
	t.Parallel()
	f := newFixture(t, hubtest.Options{})
	parent := f.commit(files{"a": text})
	patch := f.diff(parent, f.commit(files{"a": edited}))
	for _, secret := range []string{"line 14", "line 15"} {
		_, err := f.apply(parent, strings.Replace(patch, secret, "[redacted]", 1))
		if got, is := errors.AsType[*gitops.ConflictError](err); !is || !got.Files[0].Redacted {
			t.Errorf("without %q: %v", secret, err)
		}
	}
	c := f.mustApply(parent, strings.Replace(patch, "fifteen", "[redacted]", 1))
	if got := string(c.Entries()[0].Content); got != strings.Replace(edited, "fifteen", "[redacted]", 1) {
		t.Errorf("an added redaction gave %q", got)
	}
}

func TestAPathThatIsTooLongCostsOnlyItself(t *testing.T) {
	t.Parallel()
	f := newFixture(t, hubtest.Options{})
	deep := strings.Repeat("d/", 2100) + "x"
	d, err := draft(f.commit(files{}), newFile("kept", "100644")+newFile(deep, "100644"))
	check(t, err)
	c, err := f.remote.Commit(t.Context(), d)
	check(t, err)
	if left := d.Patches[0].TooLong(); !slices.Equal(left, []string{deep}) || !slices.Equal(c.Authored, []string{"kept"}) {
		t.Errorf("left out %.40q, and committed %.40q", left, c.Authored)
	}
}
