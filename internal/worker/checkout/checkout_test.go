package checkout_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/checkout/checkouttest"
)

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func contains(t testing.TB, got any, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("want %q in: %v", want, got)
		}
	}
}

func TestCheckoutHasTheRefsThatToolsExpect(t *testing.T) {
	t.Parallel()
	origin := checkouttest.NewOrigin(t, `save; git tag -am release v1; git branch other; git branch release/1
		git checkout -q -b topic; echo x >mine; save; git checkout -q main; echo x >theirs; save`)
	const list = "git for-each-ref --format='%(refname)' | cut -d/ -f3- | xargs"
	r := origin.Checkout(checkout.Wanted{Ref: "topic", BaseBranch: "release/1"})
	equal(t, r.Sh(list), "work origin/HEAD origin/main origin/release/1 origin/topic v1")
	equal(t, r.Sh("git describe --abbrev=0; git diff --name-only origin/main...; git rev-parse --abbrev-ref origin/HEAD; git switch -q main; ls"),
		"v1\nmine\norigin/main\ntheirs")
	equal(t, r.Warnings, nil)

	// The mirror's old names are in nobody's way.
	origin.Sh("git tag -d v1; git tag v1/again; git branch -m release/1 release")
	r = origin.Checkout(checkout.Wanted{Ref: origin.Sh("git rev-parse --short topic"), BaseBranch: "release"})
	equal(t, r.Sh(list), "work origin/HEAD origin/main origin/release v1/again")
	contains(t, origin.Checkout(checkout.Wanted{BaseBranch: "absent"}).Warnings, "no origin/absent")
}

func TestStatusIsCleanWhateverWasCommitted(t *testing.T) {
	t.Parallel()
	origin := checkouttest.NewOrigin(t, `printf 'a\r\n' >dos.txt; printf 'a\r\nb\n' >mixed.bat; echo a >plain.bat; echo '$Id: old $' >id.c
		echo wide | iconv -t UTF-16 >wide.rc; save
		printf '*.txt text\n*.bat text eol=crlf\n*.c ident\n*.rc working-tree-encoding=UTF-16\n' >.gitattributes; git add .gitattributes; git commit -qm attributes
		git checkout -q -b later; printf 'b\r\n' >dos.txt; git update-index --cacheinfo 100644,$(git hash-object -w --no-filters dos.txt),dos.txt
		git commit -qm later; git symbolic-ref HEAD refs/heads/main`)
	equal(t, origin.Checkout(checkout.Wanted{}).Sh("git status --short; git add -A; git status --short; wc -c <plain.bat; echo b >dos.txt; git status --short"), "3\n M dos.txt")
	merging := origin.Checkout(checkout.Wanted{BaseBranch: "later", Merge: origin.Sh("git rev-parse later")})
	equal(t, merging.Sh("git add -A; git diff --cached --name-only origin/later"), "")
}

func TestFailuresNameTheirCause(t *testing.T) {
	t.Parallel()
	origin := checkouttest.NewOrigin(t, "git checkout -q -b unrelated; save other; git checkout -q --orphan main; save")
	try := func(wanted checkout.Wanted) error {
		wanted.Branch = "work"
		_, err := origin.TryCheckout(checkouttest.NewBox(t), wanted)
		return err
	}
	contains(t, try(checkout.Wanted{BaseBranch: "unrelated", Merge: origin.Sh("git rev-parse unrelated")}), "merge unrelated into it", "unrelated histories")
	equal(t, errors.Is(try(checkout.Wanted{Earlier: checkout.Earlier{Patch: []byte("words")}}), checkout.ErrEarlier), true)
}
