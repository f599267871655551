package deliver

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strconv"

	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/gitops"
	"wbbot/internal/text/commitmessage"
	"wbbot/internal/workbenches"
)

// propose puts the run's lineage on its branch, and sees that one pull request is open for it.
func (j *job) propose(ctx context.Context) error {
	subject, err := j.subject(ctx)
	if err != nil {
		return err
	}
	base, err := j.prepareBranch(ctx, subject)
	d := j.report.Delivery
	if err != nil || d.Verdict != thread.Pushed {
		return err
	}
	if d.Pull, err = j.repo.OpenPullFrom(ctx, d.Branch); err != nil {
		return err
	} else if d.Pull != 0 {
		return j.restateVerdict(ctx, d.Pull)
	}
	summary, err := j.summary(ctx, j.run)
	if err != nil {
		return err
	}
	if d.Pull, err = j.agentsPull(ctx, summary); d.Pull != 0 || err != nil {
		d.AgentsPull = true
		return err
	}
	wording, err := j.wording(ctx, subject)
	if err != nil {
		return err
	}
	title, body := j.page().Proposal(j.run, wording)
	d.Pull, err = j.repo.Propose(ctx, ghapp.Proposal{Head: d.Branch, Base: base, Title: title, Body: body})
	return err
}

func (j *job) wording(ctx context.Context, subject ghapp.Subject) (w render.Wording, err error) {
	w.ThreadTitle = subject.Title
	if w.Title, w.Body, err = j.proposed(ctx, j.run); err != nil {
		return w, err
	}
	if w.Title == "" {
		written, err := j.written(ctx, j.runs.Unapplied(j.run))
		if err != nil {
			return w, err
		}
		w.Title = commitmessage.Subject(written...)
	}
	if w.Verdict, err = j.pullVerdict(ctx); err != nil {
		return w, err
	}
	w.Template, err = j.repo.PullTemplate(ctx)
	return w, err
}

// prepareBranch pushes the branch to propose, and returns the branch to propose it to.
func (j *job) prepareBranch(ctx context.Context, subject ghapp.Subject) (base string, err error) {
	if err := j.refreshRepo(ctx); err != nil {
		return "", err
	}
	base = cmp.Or(j.run.Target.TargetBranch, j.defaultBranch)
	pull := subject.Pull
	if j.runs.LastPushed(j.run).Pull != 0 {
		return base, j.pushToRunBranch(ctx)
	} else if pull == nil || subject.Open && !pull.Fork {
		return base, j.pushOnlyOwnChanges(ctx)
	}
	// The pull request is closed, and perhaps squashed, or comes from a fork. Commit only the run's changes, on its
	// base branch.
	tip, err := j.repo.BranchTip(ctx, pull.Base)
	if err != nil {
		return "", err
	} else if tip == "" {
		return "", errHeadGone
	}
	j.run.Target.TargetBranch = pull.Base
	return pull.Base, j.branchOff(ctx, tip, j.runs.Unapplied(j.run))
}

// pushOnlyOwnChanges is [job.pushToRunBranch], unless a force-push has dropped the commit that the runs began from. A pull
// request from there would bring that commit back, so the run's branch is made again, on the tip of the target branch.
func (j *job) pushOnlyOwnChanges(ctx context.Context) error {
	runs, last := j.runs.Unapplied(j.run), j.runs.LastPushed(j.run)
	tip, dropped, err := j.targetTip(ctx, runs[0])
	if err != nil {
		return err
	} else if !dropped {
		return j.pushToRunBranch(ctx)
	}
	made, err := j.commit(ctx, tip, runs)
	switch {
	case isConflict(err):
		return j.reportConflict(ctx, j.run.Target.TargetBranch, err)
	case errors.Is(err, gitops.ErrAlreadyApplied):
		j.reportDelivery(thread.Delivery{Verdict: thread.AlreadyApplied, Commit: tip})
		return nil
	case err != nil:
		return err
	}
	if err := j.removeBranch(ctx, last); err != nil {
		return err
	}
	if err := j.createBranch(ctx, made); err != nil {
		return err
	}
	if d := j.report.Delivery; d.Branch != last.OnBranch && len(j.report.Removed) == 0 {
		d.LeftOn = last.OnBranch
	}
	return nil
}

var pullAddress = regexp.MustCompile(`/pull/(\d{1,9})(?:[/?#]|$)`)

// agentsPull returns the number of a pull request that the agent opened itself, or 0. What the agent reports is
// checked against GitHub.
func (j *job) agentsPull(ctx context.Context, summary workbenches.Summary) (number int, err error) {
	if own := workbenches.BranchPrefix + j.run.Target.Branch; own != j.report.Delivery.Branch {
		if number, err = j.repo.OpenPullFrom(ctx, own); err != nil {
			return 0, err
		}
	}
	if reported := j.run.State.PullRequest; reported != nil && number == 0 {
		number = reported.Number
	}
	for _, link := range summary.Links {
		if match := pullAddress.FindStringSubmatch(link.URI); match != nil && link.Kind == "pull_request" && number == 0 {
			number, _ = strconv.Atoi(match[1])
		}
	}
	if number == 0 || number == j.thread.Number {
		return 0, nil
	}
	bot, err := j.repo.BotLogin(ctx)
	if err != nil {
		return 0, err
	}
	claimed, err := j.repo.Subject(ctx, number, true)
	if ghapp.IsGone(err) {
		return 0, nil
	}
	began := j.runs.Lineage(j.run)[0].Origin.At
	if err != nil || !claimed.Open || claimed.Author == bot || claimed.Pull.Fork || !isOurs(claimed.Pull.Head) || claimed.CreatedAt.Before(began) {
		return 0, err
	}
	return number, nil
}
