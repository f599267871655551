package try

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"wbbot/fixtures"
	"wbbot/internal/localhub"
	"wbbot/internal/text/markdown"
)

const (
	owner      = "acme"
	mainBranch = "main" // the stand-in's default branch
	headBranch = "try"
)

// scenario is the repository and thread that wbbot try works on.
type scenario struct {
	repo    *localhub.Repo
	thread  *localhub.Thread
	caption string
	notes   []string // on how it differs from the same repository on a server

	hasCommands bool // its config has runs execute commands of the repository's
	workbench   workbench
}

func newScenario(ctx context.Context, hub *localhub.Hub, o Options) (s scenario, err error) {
	if _, err := exec.LookPath("git"); err != nil {
		return s, errors.New("git is not installed")
	}
	w, err := readWorkbench(o.Workbench)
	if err != nil {
		return s, err
	}
	if o.Repo == "" && o.Base == "" && o.Head == "" && o.Org == "" {
		s, err = sampleScenario(hub)
	} else {
		s, err = importScenario(ctx, hub, o, w.dir)
	}
	if err == nil {
		err = s.takeWorkbench(ctx, w)
	}
	return s, err
}

func sampleScenario(hub *localhub.Hub) (s scenario, err error) {
	base, head := fixtures.Sample()
	if s.repo, err = hub.CreateRepo(owner+"/shipping", base); err != nil {
		return s, err
	}
	const title = "Ship large orders free"
	if _, err := s.repo.Commit(headBranch, title, head); err != nil {
		return s, err
	}
	return s, s.openPull(title)
}

func (s *scenario) openPull(title string) (err error) {
	s.thread, err = s.repo.OpenPull(localhub.NewPull{Author: you, Title: title, Head: headBranch})
	s.caption = fmt.Sprintf("Pull request in %s: %s", s.repo.FullName(), title)
	return err
}

var notInName = regexp.MustCompile(`[^\w-]+`)

// source is the part of the user's repository that is played on.
type source struct {
	dir, gitDir string
	top         string // of the working tree; a bare repository has none
	base, head  string // there is no base if the head is the only commit
	uncommitted []string
	leftOut     bool // there are uncommitted changes, but to another commit than the head
}

func readSource(ctx context.Context, o Options, workbenchDir string) (s source, err error) {
	if s.dir, err = filepath.Abs(cmp.Or(o.Repo, ".")); err != nil {
		return s, err
	}
	if s.gitDir, err = git(ctx, s.dir, "rev-parse", "--path-format=absolute", "--git-common-dir"); err != nil {
		return s, fmt.Errorf("--repo: %w", err)
	}
	headRef := cmp.Or(o.Head, "HEAD")
	if s.head = commitOf(ctx, s.dir, headRef); s.head == "" {
		return s, fmt.Errorf("--head: %q is not a commit of %s", headRef, s.dir)
	}
	s.top, _ = git(ctx, s.dir, "rev-parse", "--show-toplevel")
	if s.uncommitted, err = uncommitted(ctx, s.top, workbenchDir); err != nil {
		return s, fmt.Errorf("--repo: %w", err)
	}
	if len(s.uncommitted) > 0 && s.head != commitOf(ctx, s.dir, "HEAD") {
		s.uncommitted, s.leftOut = nil, true
	}
	s.base, err = s.chooseBase(ctx, o.Base)
	return s, err
}

// chooseBase takes the given base, or else the main branch, or else the commit before the last change.
func (s source) chooseBase(ctx context.Context, given string) (string, error) {
	behind := func(base string) bool {
		fork, err := git(ctx, s.dir, "merge-base", base, s.head)
		return err == nil && (fork != s.head || len(s.uncommitted) > 0)
	}
	if given != "" {
		switch base := commitOf(ctx, s.dir, given); {
		case base == "":
			return "", fmt.Errorf("--base: %q is not a commit of %s", given, s.dir)
		case !behind(base):
			return "", fmt.Errorf("--base: the head adds no commits to %q, so there is no pull request", given)
		default:
			return base, nil
		}
	}
	for _, candidate := range []string{"origin/HEAD", "main", "master", s.head, s.head + "^"} {
		if base := commitOf(ctx, s.dir, candidate); base != "" && behind(base) {
			return base, nil
		}
	}
	return "", nil
}

func importScenario(ctx context.Context, hub *localhub.Hub, o Options, workbenchDir string) (s scenario, err error) {
	from, err := readSource(ctx, o, workbenchDir)
	if err != nil {
		return s, err
	}
	name := cmp.Or(strings.Trim(notInName.ReplaceAllString(filepath.Base(from.dir), "-"), "-"), "repository")
	if s.repo, err = hub.ImportRepo(owner+"/"+name, from.dir, cmp.Or(from.base, from.head)); err != nil {
		return s, err
	}
	org, err := takeOrgConfig(hub, o.Org)
	if err != nil {
		return s, err
	}
	if err := errors.Join(s.repo.ImportLFS(from.gitDir), s.takeConfig(from.top, org), s.takeOwnWorkbenches(ctx, from.top)); err != nil {
		return s, err
	}
	if _, absent := git(ctx, from.dir, "cat-file", "-e", from.head+":.gitmodules"); absent == nil {
		s.notes = append(s.notes, "Submodules stay empty here, since the stand-in for GitHub has only this repository. A server fills them.")
	}
	if from.leftOut {
		s.notes = append(s.notes, "Your uncommitted changes are left out, since --head is not what is checked out.")
	}
	title, err := git(ctx, from.dir, "log", "-1", "--no-show-signature", "--format=%s", from.head)
	if err != nil {
		return s, err
	}
	title = cmp.Or(markdown.OneLine(title, 200), "A change")
	if from.base == "" {
		s.thread, s.caption = s.repo.OpenIssue(you, title, ""), "There is only one commit, so this is an issue in "+s.repo.FullName()
		return s, nil
	}
	if from.base == from.head {
		title = uncommittedTitle
	}
	if _, err := s.repo.ImportBranch(headBranch, from.dir, from.head); err != nil {
		return s, err
	}
	if err := s.takeUncommitted(ctx, from.top, from.uncommitted); err != nil {
		return s, err
	}
	err = s.openPull(title)
	s.caption += fmt.Sprintf(" (%.7s into %.7s)", s.repo.Tip(headBranch), from.base)
	return s, err
}
