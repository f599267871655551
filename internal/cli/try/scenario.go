package try

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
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
	webLogin   = "octocat" // whom the stand-in signs in unless told otherwise
	mainBranch = "main"    // the stand-in's default branch
	headBranch = "try"
)

// scenario is the repository and thread that wbbot try works on.
type scenario struct {
	repo    *localhub.Repo
	thread  *localhub.Thread
	caption string

	hasSubmodules bool
	hasCommands   bool   // its config has runs execute commands of the repository's
	ownConfig     string // the path of the config, if it was taken from the folder and not from the base
}

func newScenario(ctx context.Context, hub *localhub.Hub, o Options) (s scenario, err error) {
	if _, err := exec.LookPath("git"); err != nil {
		return s, errors.New("git is not installed")
	}
	if o.Repo == "" && o.Base == "" && o.Head == "" {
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
	return importScenario(ctx, hub, cmp.Or(o.Repo, "."), o.Base, cmp.Or(o.Head, "HEAD"))
}

func (s *scenario) openPull(title string) (err error) {
	s.thread, err = s.repo.OpenPull(localhub.NewPull{Author: you, Title: title, Head: headBranch})
	s.caption = fmt.Sprintf("Pull request in %s: %s", s.repo.FullName(), title)
	return err
}

var notInName = regexp.MustCompile(`[^\w-]+`)

func importScenario(ctx context.Context, hub *localhub.Hub, dir, baseRef, headRef string) (s scenario, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return s, err
	}
	gitDir, err := git(ctx, dir, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return s, fmt.Errorf("--repo: %w", err)
	}
	head := commitOf(ctx, dir, headRef)
	if head == "" {
		return s, fmt.Errorf("--head: %q is not a commit of %s", headRef, dir)
	}
	base, err := chooseBase(ctx, dir, baseRef, head)
	if err != nil {
		return s, err
	}
	name := cmp.Or(strings.Trim(notInName.ReplaceAllString(filepath.Base(dir), "-"), "-"), "repository")
	if s.repo, err = hub.ImportRepo(owner+"/"+name, dir, cmp.Or(base, head)); err != nil {
		return s, err
	}
	if err := s.repo.ImportLFS(gitDir); err != nil {
		return s, err
	}
	if err := s.takeConfig(ctx, dir); err != nil {
		return s, err
	}
	_, absent := git(ctx, dir, "cat-file", "-e", head+":.gitmodules")
	s.hasSubmodules = absent == nil
	title, err := git(ctx, dir, "log", "-1", "--no-show-signature", "--format=%s", head)
	if err != nil {
		return s, err
	}
	title = cmp.Or(markdown.OneLine(title, 200), "A change")
	if base == "" {
		s.thread, s.caption = s.repo.OpenIssue(you, title, ""), "There is only one commit, so this is an issue in "+s.repo.FullName()
		return s, nil
	}
	if _, err := s.repo.ImportBranch(headBranch, dir, head); err != nil {
		return s, err
	}
	err = s.openPull(title)
	s.caption += fmt.Sprintf(" (%.7s into %.7s)", head, base)
	return s, err
}

// chooseBase takes the given base, or else the main branch, or else the commit before the head.
func chooseBase(ctx context.Context, dir, given, head string) (string, error) {
	behind := func(base string) bool {
		fork, err := git(ctx, dir, "merge-base", base, head)
		return err == nil && fork != head
	}
	if given != "" {
		switch base := commitOf(ctx, dir, given); {
		case base == "":
			return "", fmt.Errorf("--base: %q is not a commit of %s", given, dir)
		case !behind(base):
			return "", fmt.Errorf("--base: the head adds no commits to %q, so there is no pull request", given)
		default:
			return base, nil
		}
	}
	for _, candidate := range []string{"origin/HEAD", "main", "master", head + "^"} {
		if base := commitOf(ctx, dir, candidate); base != "" && behind(base) {
			return base, nil
		}
	}
	return "", nil
}

func commitOf(ctx context.Context, dir, ref string) string {
	sha, _ := git(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	return sha
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")} // no GIT_DIR from a hook
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", errors.New(strings.TrimPrefix(strings.TrimSpace(string(failed.Stderr)), "fatal: "))
	}
	return strings.TrimSpace(string(out)), err
}
