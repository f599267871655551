package gitops

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
)

// offline is an applier whose parent holds one file, "a".
func offline(content []byte) *applier {
	objects := newObjects(Remote{})
	id := objects.add(content)
	return newApplier(tree{newFolder(objects.add(append([]byte("100644 a\x00"), id[:]...))), objects})
}

const editA = "diff --git a/a b/a\n--- a/a\n+++ b/a\n"

func TestLimits(t *testing.T) {
	moved := editA + "@@ -2,41 +2,40 @@\n" + strings.Repeat(" x\n", 39) + "-y\n x\n"
	p, err := ParsePatch([]byte(moved))
	if err != nil {
		t.Fatal(err)
	}
	for reason, tighten := range map[string]func(*applier){
		"too much alike": func(a *applier) { a.comparisons = 1000 },
		"MiB":            func(a *applier) { a.room = 1000 },
	} {
		a := offline([]byte(strings.Repeat("x\n", 1000) + "y\nx\n"))
		if _, err := a.applyChain(t.Context(), []*Patch{p}); err != nil {
			t.Fatal(err)
		}
		tighten(a)
		_, err := a.applyChain(t.Context(), []*Patch{p})
		if got, is := errors.AsType[*InvalidPatchError](err); !is || !strings.Contains(got.Reason, reason) {
			t.Errorf("got %v, want %q", err, reason)
		}
	}
}

// FuzzApply holds that any bytes give a named error, or a tree that has each file of the patch at a safe path.
func FuzzApply(f *testing.F) {
	for _, patch := range []string{
		editA + "@@ -2,3 +2,3 @@\n 2\n-3\n+three\n 4\n@@ -5 +5,2 @@\n 5\n+6\n\\ No newline at end of file\n",
		"diff --git a/a b/d/b\nold mode 100644\nnew mode 100755\nrename from a\nrename to d/b\n",
		"diff --git a/a \"b/\\303\\251\"\ncopy from a\ncopy to \"\\303\\251\"\n",
		"diff --git a/a b/a\ndeleted file mode 100644\n--- a/a\n+++ /dev/null\n@@ -1,5 +0,0 @@\n-1\n-2\n-3\n-4\n-5\n",
		"diff --git a/z b/z\nnew file mode 100644\nGIT binary patch\nliteral 1\nIcmZPo000310RR91\n\nliteral 0\nHcmV?d00001\n\n",
	} {
		f.Add([]byte(patch), []byte("1\n2\n3\n4\n5\n"))
	}
	f.Fuzz(func(t *testing.T, patch, content []byte) {
		var result tree
		p, err := ParsePatch(patch)
		if err == nil {
			result, err = offline(content).applyChain(t.Context(), []*Patch{p})
		}
		_, invalid := errors.AsType[*InvalidPatchError](err)
		if _, conflicts := errors.AsType[*ConflictError](err); invalid || conflicts {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, change := range p.Files() {
			if !filepath.IsLocal(change.Path) || strings.Contains(strings.ToLower("/"+change.Path+"/"), "/.git/") {
				t.Errorf("%q was let through", change.Path)
			}
			if got, err := result.get(change.Path); change.Op != Delete && (err != nil || !got.exists()) {
				t.Errorf("%+v left %+v, %v", change, got, err)
			}
		}
		result.root.write(plumbing.ComputeHash)
	})
}
