package gitops_test

import (
	"crypto/sha1" //nolint:gosec // git's checksum
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"testing"

	"wbbot/internal/gitops"
	"wbbot/internal/localhub/hubtest"
)

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// countTraffic makes the fixture's remote count its requests and the bytes that it receives.
func (f *fixture) countTraffic() (requests, received *int) {
	requests, received = new(0), new(0)
	next := f.remote.Client.Transport
	f.remote.Client.Transport = transportFunc(func(r *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(r)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		*requests, *received = *requests+1, *received+len(body)
		response.Body = io.NopCloser(strings.NewReader(string(body)))
		return response, err
	})
	return requests, received
}

func TestFetchesLittleAndFallsBack(t *testing.T) {
	t.Parallel()
	const bulk = 200_000
	start := files{"a": text, "bulk": noise(1, bulk)}
	end := start.with(files{"a": edited})
	for i := range 20 { // alike, so that the pack has deltas
		path := fmt.Sprintf("d/%d", i)
		start[path], end[path] = numbered(i, 300), numbered(i, 301)
	}
	for name, tc := range map[string]struct {
		options  hubtest.Options
		requests int
		whole    bool
	}{
		"blobs by ID":   {hubtest.Options{}, 2, false},
		"no filter":     {hubtest.Options{NoFilter: true}, 3, true},
		"no blob wants": {hubtest.Options{NoBlobWants: true}, 4, true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, tc.options)
			parent, result := f.commit(start), f.commit(end)
			requests, received := f.countTraffic()
			if c := f.mustApply(parent, f.diff(parent, result)); c.Tree != f.tree(result) {
				t.Errorf("tree %s, want %s", c.Tree, f.tree(result))
			}
			if *requests != tc.requests || *received > bulk != tc.whole {
				t.Errorf("%d requests brought %d bytes", *requests, *received)
			}
			if tree, err := f.remote.Tree(t.Context(), parent); err != nil || tree != f.tree(parent) {
				t.Errorf("Tree gave %s, %v", tree, err)
			}
			if serves, err := f.remote.ServesBlobs(t.Context(), parent); err != nil || serves == tc.whole {
				t.Errorf("ServesBlobs gave %v, %v", serves, err)
			}
			for _, unknown := range []string{commitOne, "main", "", f.tree(parent)} {
				if _, err := f.apply(unknown, newFile("x", "100644")); !errors.Is(err, gitops.ErrUnknownCommit) {
					t.Errorf("on %q: %v", unknown, err)
				}
			}
		})
	}
}

func TestAnyFailureToServeBlobsFallsBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t, hubtest.Options{})
	parent, result := f.commit(files{"a": text}), f.commit(files{"a": edited})
	packet := func(payload string) string { return fmt.Sprintf("%04x%s", len(payload)+4, payload) }
	const packHeader = "\x01PACK\x00\x00\x00\x02\x00\x00\x00"
	emptyPackSum := sha1.Sum([]byte(packHeader[1:] + "\x00")) //nolint:gosec // git's checksum
	next := f.remote.Client.Transport
	for name, reply := range map[string]struct {
		status int
		body   string
	}{
		"a 500":                {http.StatusInternalServerError, ""},
		"a 403":                {http.StatusForbidden, ""},
		"an error in the pack": {http.StatusOK, packet("NAK\n") + packet(packHeader+"\x01") + packet("\x03aborting due to possible corruption")},
		"a pack cut short":     {http.StatusOK, packet("NAK\n") + packet(packHeader+"\x01")},
		"an empty pack":        {http.StatusOK, packet("NAK\n") + packet(packHeader+"\x00"+string(emptyPackSum[:])) + "0000"},
	} {
		var asked []string
		f.remote.Client.Transport = transportFunc(func(r *http.Request) (*http.Response, error) {
			if asked = append(asked, path.Base(r.URL.Path)); len(asked) != 2 {
				return next.RoundTrip(r)
			}
			return &http.Response{StatusCode: reply.status, Request: r, Body: io.NopCloser(strings.NewReader(reply.body))}, nil
		})
		c, err := f.apply(parent, f.diff(parent, result))
		if err != nil || c.Tree != f.tree(result) || len(asked) != 4 || asked[2] != "refs" {
			t.Errorf("%s: got %+v, %v, after asking for %q", name, c, err, asked)
		}
	}
}

func TestCompareAndSwap(t *testing.T) {
	t.Parallel()
	f := newFixture(t, hubtest.Options{})
	ctx, main := t.Context(), f.repo.Tip("main")
	ours, theirs := f.mustApply(main, newFile("ours", "100644")), f.mustApply(main, newFile("theirs", "100644"))
	for _, branch := range []string{"fix/#12", "機能/a+b", "feat(x)@2,y", "100%s"} {
		ref := "refs/heads/" + branch
		expect := func(step string, got, want error, tip string) {
			t.Helper()
			if !errors.Is(got, want) || f.repo.Tip(branch) != tip {
				t.Fatalf("%s, %s: got %v at %q, want %v at %q", branch, step, got, f.repo.Tip(branch), want, tip)
			}
		}
		expect("a deleted branch", f.remote.Push(ctx, ours, ref, main), gitops.ErrRefMoved, "")
		expect("create", f.remote.Push(ctx, theirs, ref, ""), nil, theirs.SHA)
		expect("repeat", f.remote.Push(ctx, theirs, ref, ""), nil, theirs.SHA)
		expect("create what exists", f.remote.Push(ctx, ours, ref, ""), gitops.ErrRefMoved, theirs.SHA)
		expect("a moved branch", f.remote.Push(ctx, ours, ref, main), gitops.ErrRefMoved, theirs.SHA)
		onTop := f.mustApply(theirs.SHA, newFile("ours", "100644"))
		check(t, f.repo.SetBranch(branch, main))
		expect("a rewound branch", f.remote.Push(ctx, onTop, ref, theirs.SHA), gitops.ErrRefMoved, main)
		expect("update", f.remote.Push(ctx, ours, ref, main), nil, ours.SHA)
		expect("delete a moved branch", f.remote.Delete(ctx, ref, main), gitops.ErrRefMoved, ours.SHA)
		expect("delete from an unknown commit", f.remote.Delete(ctx, ref, commitOne), gitops.ErrRefMoved, ours.SHA)
		expect("delete", f.remote.Delete(ctx, ref, ours.SHA), nil, "")
		expect("delete again", f.remote.Delete(ctx, ref, ours.SHA), nil, "")
	}
}

func TestRefusalsKeepTheServersWords(t *testing.T) {
	t.Parallel()
	f := newFixture(t, hubtest.Options{})
	main := f.repo.Tip("main")
	plain := f.mustApply(main, newFile("a", "100644"))
	workflow := f.mustApply(main, newFile("main.go", "100644")+newFile(".github/workflows/ci.yml", "100644"))
	f.repo.Protect("main")
	f.repo.RequireSignatures("signed")
	for _, tc := range []struct {
		commit         *gitops.Commit
		ref, old, want string
	}{
		{plain, "refs/heads/main", main, "GH006: Protected branch update failed for refs/heads/main."},
		{plain, "refs/heads/signed", "", "GH013: Repository rule violations found for refs/heads/signed.\n- Commits must have verified signatures."},
		{workflow, "refs/heads/ci", "", "workflow `.github/workflows/ci.yml` without `workflows` permission"},
		{plain, "refs/heads/main/below", "", "'refs/heads/main' exists"},
		{plain, "refs/pull/1/head", "", "hidden ref"},
	} {
		err := f.remote.Push(t.Context(), tc.commit, tc.ref, tc.old)
		if got, is := errors.AsType[*gitops.RefusedError](err); !is || !strings.Contains(got.Reason, tc.want) {
			t.Errorf("%s: got %v, want %q", tc.ref, err, tc.want)
		}
	}
	if branches := f.repo.Branches(); len(branches) != 1 || f.repo.Tip("main") != main {
		t.Errorf("something was pushed: %q", branches)
	}
}

func TestTransportErrorsStayReachable(t *testing.T) {
	t.Parallel()
	f := newFixture(t, hubtest.Options{})
	main := f.repo.Tip("main")
	c := f.mustApply(main, newFile("a", "100644"))
	f.remote.Client.Transport = transportFunc(func(*http.Request) (*http.Response, error) {
		return nil, &fs.PathError{Op: "open", Path: "key.pem", Err: fs.ErrNotExist}
	})
	_, commitErr := f.apply(main, newFile("a", "100644"))
	_, treeErr := f.remote.Tree(t.Context(), main)
	for _, err := range []error{
		commitErr, treeErr, f.remote.Push(t.Context(), c, "refs/heads/x", ""), f.remote.Delete(t.Context(), "refs/heads/main", main),
	} {
		if _, is := errors.AsType[*fs.PathError](err); !is {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnOutageIsNoReasonToFetchEverything(t *testing.T) {
	t.Parallel()
	f := newFixture(t, hubtest.Options{})
	f.hub.Inject(hubtest.Fault{Path: "/**/git-upload-pack", Status: http.StatusBadGateway})
	if _, err := f.apply(f.repo.Tip("main"), newFile("a", "100644")); err == nil || !strings.Contains(err.Error(), "502") {
		t.Errorf("got %v", err)
	}
}
