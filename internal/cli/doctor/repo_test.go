package doctor_test

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wbbot/internal/cli/doctor"
	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/testenv/wbbottest"
	"wbbot/internal/workbenches/hostedtest"
)

const (
	pushes   = "/**/git-receive-pack"
	comments = "/repos/*/*/issues/*/comments"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// setUp is one in which all is well, with a repository that has a pull request and a newer, locked issue.
type setUp struct {
	*testing.T
	doctor.Options
	hub  *hubtest.Hub
	repo *localhub.Repo
	pull *localhub.Thread
}

func newSetUp(t *testing.T, options hubtest.Options) *setUp {
	t.Parallel()
	s, platform := &setUp{T: t, hub: hubtest.New(t, options)}, hostedtest.New(t)
	s.repo = must(s.hub.CreateRepo("acme/app", localhub.Files{"a.txt": "a\n"}))
	must(s.repo.Commit("topic", "Add", localhub.Files{"b.txt": "b\n"}))
	s.pull = must(s.repo.OpenPull(localhub.NewPull{Author: "ann", Title: "Add", Head: "topic"}))
	s.pull.Comment("ann", "Mine stays")
	s.repo.OpenIssue("ann", "Heated", "").Lock()
	s.hub.Hold() // so that nothing is sent there
	s.hub.SetWebhookURL("https://bot.example.com/webhooks/github")
	s.Options = doctor.Options{Repo: "acme/app", Yes: true, Environ: wbbottest.Env(t, append(wbbottest.AppEnv(s.hub),
		"WORKBENCHES_URL="+platform.URL, "WORKBENCHES_KEY="+platform.Key, "WBBOT_PUBLIC_URL=https://bot.example.com")...)}
	return s
}

// examine runs the doctor, and expects a verdict and some words, in which a run of spaces is one space.
func (s *setUp) examine(ctx context.Context, well bool, parts ...string) {
	s.Helper()
	var out strings.Builder
	s.Out = &out
	got := doctor.Examine(ctx, s.Options)
	for _, part := range parts {
		if got != well || !strings.Contains(strings.Join(strings.Fields(out.String()), " "), part) {
			s.Fatalf("want %t with %q, got %t:\n%s", well, part, got, &out)
		}
	}
}

func (s *setUp) expectNothingLeft() {
	s.Helper()
	if refs, left := must(s.repo.Refs("refs/wbbot")), s.pull.Comments(); len(refs) != 0 || len(left) != 1 || len(s.repo.Branches()) != 2 {
		s.Errorf("left the refs %v, the branches %q and the comments %+v", refs, s.repo.Branches(), left)
	}
}

func (s *setUp) expectNoWrites() {
	s.Helper()
	if writes := append(s.hub.Requests("POST", "/repos/**"), s.hub.Requests("POST", pushes)...); len(writes) > 0 {
		s.Errorf("wrote %+v", writes)
	}
}

func TestEverythingIsTriedAndRemoved(t *testing.T) {
	s := newSetUp(t, hubtest.Options{})
	s.repo.RequireSignatures("main")
	var folded bool
	var refs map[string]string
	s.hub.Inject(hubtest.Fault{Method: "DELETE", Before: func() { folded = s.pull.Comments()[1].Minimized }})
	s.hub.Inject(hubtest.Fault{Path: comments, Before: func() { refs = must(s.repo.Refs("refs/wbbot")) }})
	s.Yes, s.Terminal = false, strings.NewReader(" Yes\n")
	s.examine(t.Context(), true, "ok blobs", "main has required_signatures", "ok reviews", "the ref refs/wbbot/doctor-", "a comment on #1", "Go ahead?",
		"ok push", "ok races", "ok signing", "ok folding", "ok clean-up refs/wbbot/", "ok clean-up the comment")
	if s.expectNothingLeft(); !folded || len(refs) != 1 {
		t.Errorf("the comment was folded: %t; the refs were %v", folded, refs)
	}
}

func TestNothingIsWrittenWithoutAYes(t *testing.T) {
	s := newSetUp(t, hubtest.Options{})
	s.Yes = false
	for _, s.Terminal = range []io.Reader{nil, strings.NewReader(""), strings.NewReader("\n"), strings.NewReader("yesterday\n")} {
		s.examine(t.Context(), true, "ok blobs", "Nothing was written", "--yes")
	}

	ctx, interrupt := context.WithCancel(t.Context())
	silent, keys := io.Pipe()
	defer keys.Close()
	s.Terminal = silent
	go func() {
		_, _ = keys.Write([]byte("y")) // returns once the question is being read, and Enter never comes
		interrupt()
	}()
	s.examine(ctx, false, "Nothing was written", "Interrupted")
	s.expectNoWrites()
}

func TestARepositoryThatCannotBeTried(t *testing.T) {
	s := newSetUp(t, hubtest.Options{})
	must(s.hub.CreateEmptyRepo("acme/empty"))
	must(s.hub.CreateRepo("other/app", nil))
	for name, why := range map[string]string{
		"app": "takes OWNER/NAME", "acme/..": "takes OWNER/NAME", "acme/app/issues": "takes OWNER/NAME",
		"acme/typo": "not installed there", "acme/empty": "no commits yet", "other/app": "not in WBBOT_OWNERS",
	} {
		s.Repo = name
		s.examine(t.Context(), false, "FAIL repository Nothing was tried", why)
	}
	s.expectNoWrites()
}

func TestWhatGitHubLacksIsExplained(t *testing.T) {
	s := newSetUp(t, hubtest.Options{NoBlobWants: true})
	forbidden := hubtest.GraphQLError("FORBIDDEN", "Resource not accessible by integration")
	forbidden.Times = 2
	s.hub.Inject(forbidden)
	s.hub.Inject(hubtest.Fault{Path: "/repos/*/*/rules/**", Status: http.StatusForbidden, Message: "Upgrade to GitHub Pro"})
	s.hub.Inject(hubtest.Fault{Method: "GET", Path: "/repos/*/*/git/commits/*", Times: 2, Status: http.StatusOK,
		Body: `{"verification": {"verified": false, "reason": "unsigned"}}`})
	s.examine(t.Context(), true, "warn blobs", "downloads every file", "warn rules They cannot be read: Upgrade", "warn reviews", "ok push",
		`warn signing No signed commit: GitHub shows the commit that it made as "unsigned"`, "warn folding", "stay unfolded")

	s.repo.RequireSignatures("main")
	s.pull.Lock()
	s.hub.Inject(hubtest.Fault{Path: pushes, DeclinePush: "deny updating a hidden ref"})
	s.examine(t.Context(), false, "FAIL push", "deny updating a hidden ref", "FAIL signing", "main requires signatures", "warn folding Not tried")
	s.expectNothingLeft()
}

func TestAServerThatIgnoresRacesFails(t *testing.T) {
	s := newSetUp(t, hubtest.Options{})
	s.hub.Inject(hubtest.Fault{Path: pushes})
	s.hub.Inject(hubtest.Fault{Path: pushes, Before: func() { // with the ref gone, the second push is taken
		for ref := range must(s.repo.Refs("refs/wbbot")) {
			_ = os.Remove(filepath.Join(s.repo.Dir(), ref))
		}
	}})
	s.examine(t.Context(), false, "FAIL races", "could overwrite")
	s.expectNothingLeft()
}

func TestWritesWhoseRepliesAreLostAreRemoved(t *testing.T) {
	s := newSetUp(t, hubtest.Options{})
	s.hub.Inject(hubtest.Fault{Path: pushes, LoseReply: true})
	s.hub.Inject(hubtest.Fault{Method: "POST", Path: comments, LoseReply: true})
	s.examine(t.Context(), false, "FAIL push", "FAIL folding", "ok clean-up refs/wbbot/", "ok clean-up the comment")
	s.expectNothingLeft()
}

func TestWhatCannotBeRemovedIsNamed(t *testing.T) {
	s := newSetUp(t, hubtest.Options{})
	s.hub.Inject(hubtest.Fault{Path: pushes, Times: 2})
	s.hub.Inject(hubtest.Fault{Path: pushes, Status: http.StatusBadGateway})
	s.hub.Inject(hubtest.Fault{Method: "DELETE", Status: http.StatusBadGateway})
	s.examine(t.Context(), false, "git push origin :refs/wbbot/doctor-", "The comment on #1 may be left")
}

func TestAnInterruptStopsTheWritesAndCleansUp(t *testing.T) {
	s := newSetUp(t, hubtest.Options{})
	for _, during := range []string{pushes, comments} {
		ctx, interrupt := context.WithCancel(t.Context())
		s.hub.Inject(hubtest.Fault{Method: "POST", Path: during, Before: interrupt})
		s.examine(ctx, false, "ok clean-up", "Interrupted")
		s.expectNothingLeft()
	}
	if posted := s.hub.Requests("POST", comments); len(posted) != 1 {
		t.Errorf("commented %d times, though the first run was interrupted before it", len(posted))
	}
}
