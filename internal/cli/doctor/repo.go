package doctor

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"wbbot/config"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/ghref"
	"wbbot/internal/github/repoconfig"
)

var repoName = regexp.MustCompile(`^([\w-]+)/([\w.-]*[\w-][\w.-]*)$`)

// trial tries, on one real repository, what the tests can only try on a stand-in for GitHub.
type trial struct {
	*Report
	settings    config.Settings
	configs     *repoconfig.Store
	repo        ghapp.Repo
	branch, tip string // the default branch
	thread      int    // to comment on; 0 if there is none
	isPull      bool

	needsSignatures bool
}

func (r *Report) repository(ctx context.Context, s config.Settings, app *ghapp.App, configs *repoconfig.Store, o Options) {
	t := &trial{Report: r, settings: s, configs: configs}
	if err := t.open(ctx, app, o.Repo); err != nil {
		r.Fail("repository", fmt.Sprintf("Nothing was tried on %q: %s", o.Repo, ghapp.Message(err)))
		return
	}
	r.OK("repository", fmt.Sprintf("%s, with %s at %.7s", t.repo.FullName(), t.branch, t.tip))
	t.each(ctx, t.config, t.blobs, t.rules, t.reviewThreads)
	if ctx.Err() == nil {
		t.write(ctx, o)
	}
	if ctx.Err() != nil {
		r.Fail("repository", "Interrupted, so not everything was tried.")
	}
}

func (t *trial) open(ctx context.Context, app *ghapp.App, fullName string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	name := repoName.FindStringSubmatch(fullName)
	if name == nil {
		return errors.New("--repo takes OWNER/NAME, such as acme/app")
	}
	in, err := app.InstallationOn(ctx, name[1], name[2])
	if err != nil {
		return err
	}
	if served, err := app.Serves(ctx, in.Account); err != nil {
		return err
	} else if !served {
		return errors.New("its account is not in WBBOT_OWNERS")
	}
	if t.repo, t.branch, err = app.Repo(ghref.Repo{InstallationID: in.ID, Owner: name[1], Name: name[2]}).Current(ctx); err != nil {
		return err
	}
	if t.tip, err = t.repo.BranchTip(ctx, t.branch); ghapp.IsEmpty(err) || err == nil && t.tip == "" {
		return errors.New("it has no commits yet")
	} else if err != nil {
		return err
	}
	t.thread, t.isPull, err = t.repo.NewestThread(ctx)
	return err
}

// each runs checks in order, each within its own time, until ctx ends.
func (t *trial) each(ctx context.Context, checks ...func(context.Context)) {
	for _, check := range checks {
		if ctx.Err() != nil {
			return
		}
		limited, cancel := context.WithTimeout(ctx, patience)
		check(limited)
		cancel()
	}
}

func (t *trial) blobs(ctx context.Context) {
	switch serves, err := t.repo.Git().ServesBlobs(ctx, t.tip); {
	case err != nil:
		t.Fail("blobs", "The repository cannot be read by git: "+ghapp.Message(err)+"\nNo patch can be committed until it can.")
	case !serves:
		t.Warn("blobs", "GitHub does not send single files by their IDs. Commits still work, but each first downloads every file of its parent.")
	default:
		t.OK("blobs", "GitHub sends single files, so a commit downloads only those that it changes")
	}
}

func (t *trial) rules(ctx context.Context) {
	rules, err := t.repo.BranchRules(ctx, t.branch)
	t.needsSignatures = slices.Contains(rules, ghapp.SignatureRule)
	switch {
	case err != nil:
		t.Warn("rules", "They cannot be read: "+ghapp.Message(err)+
			"\nwbbot will sign a commit only after a push is refused, so a pull request may hold one that "+t.branch+" does not take.")
	case len(rules) == 0:
		t.OK("rules", "can be read, and no ruleset covers "+t.branch)
	default:
		t.OK("rules", "can be read, and "+t.branch+" has "+strings.Join(rules, ", "))
	}
}

func (t *trial) reviewThreads(ctx context.Context) {
	if !t.isPull {
		return
	}
	if _, err := t.repo.ReviewThreads(ctx, t.thread); err != nil {
		t.Warn("reviews", "GraphQL does not list review threads: "+ghapp.Message(err)+"\nAgents will not see them, and reviews may repeat findings.")
	} else {
		t.OK("reviews", fmt.Sprintf("the review threads of #%d can be read", t.thread))
	}
}
