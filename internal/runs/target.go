package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"wbbot/config"
	"wbbot/internal/bot/policy"
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghapp"
)

// resolveTarget decides which commit a run gets, and where its changes go.
func (t *step) resolveTarget(ctx context.Context, c call, spec thread.Spec, aliasDeliver config.Deliver) (target thread.Target, err error) {
	subject, err := t.repo.Subject(ctx, t.thread.Number, t.thread.IsPull)
	if err != nil {
		return target, err
	}
	switch {
	case spec.Options.Ref != "":
		target, err = t.atRef(ctx, subject.Pull, spec.Options.Ref)
	case subject.Pull != nil:
		target, err = t.atHead(c, subject.Pull, spec)
	default:
		target.TargetBranch, target.Base, err = t.defaultTip(ctx)
	}
	if err != nil {
		return target, err
	}
	setting := policy.Setting{Typed: spec.Options.Deliver, Configured: cmp.Or(aliasDeliver, c.config.Deliver), IsPull: t.thread.IsPull, Quiet: spec.Quiet}
	if spec.Firing != nil && aliasDeliver == "" && c.config.Deliver != config.DeliverNone {
		setting.Configured = config.DeliverPR // nobody would notice a branch that a schedule pushed
	}
	if setting.Untrusted = target.Foreign; !target.Foreign && !spec.Quiet && subject.Author != c.Actor {
		setting.Untrusted, err = t.lacksWriteAccess(ctx, subject.Author)
	}
	target.Branch, target.Deliver, t.subject = t.branchName(c, spec), policy.Deliver(setting), &subject
	return target, err
}

func (t *step) lacksWriteAccess(ctx context.Context, login string) (bool, error) {
	bot, err := t.repo.BotLogin(ctx)
	if err != nil || login == bot {
		return false, err
	}
	role, err := t.repo.Role(ctx, login)
	return !role.AtLeast(config.Write), err
}

func (t *step) branchName(c call, spec thread.Spec) string {
	kind, id := "issue", thread.Digest(c.Source)[:10]
	if t.thread.IsPull {
		kind = "pr"
	}
	switch c.Cause {
	case thread.ByComment:
		id = fmt.Sprint(c.Place.ID)
	case thread.ByFiring:
		return spec.Firing.Schedule.Name + spec.Firing.Planned.UTC().Format("-20060102-") + id[:6]
	default:
	}
	return cmp.Or(spec.Options.Branch, fmt.Sprintf("%s-%d-%s", kind, t.thread.Number, id))
}

func (t *step) defaultTip(ctx context.Context) (branch, tip string, err error) {
	if _, branch, err = t.repo.Current(ctx); err != nil {
		return "", "", err
	}
	if tip, err = t.repo.BranchTip(ctx, branch); err == nil && tip == "" {
		err = refusal(render.UnknownRef(branch))
	}
	return branch, tip, err
}

// atHead targets the head of a pull request. It refuses a fork's head that may have been pushed after the command,
// because the commenter cannot have reviewed it. It goes by the time of the push, since commit dates can be forged.
func (t *step) atHead(c call, pull *ghapp.Pull, spec thread.Spec) (thread.Target, error) {
	if !pull.Fork {
		return thread.Target{Base: pull.HeadSHA, Head: pull.HeadSHA, TargetBranch: pull.Head}, nil
	}
	head := cmp.Or(c.HeadSHA, pull.HeadSHA)
	seen := c.HeadSHA != "" || pull.LastPush.Before(cmp.Or(c.DraftedAt, c.At)) ||
		slices.ContainsFunc(t.runs, func(r *thread.Run) bool { return r.Target.Base == head && r.Origin.Before(c.Origin) })
	if !seen {
		return thread.Target{}, refusal(render.ForkMoved(spec, head))
	}
	return thread.Target{Base: head, Head: head, Foreign: true}, nil
}

// atRef targets the commit of --ref. GitHub also resolves a fork's commits through the base repository, so a commit
// counts as foreign unless one of the repository's own refs is known to lead to it.
func (t *step) atRef(ctx context.Context, pull *ghapp.Pull, ref string) (target thread.Target, err error) {
	if target.Base, err = t.repo.Resolve(ctx, ref); errors.Is(err, ghapp.ErrUnknownRef) {
		return target, refusal(render.UnknownRef(ref))
	} else if err != nil {
		return target, err
	}
	var errs [4]error
	var branchTip, tag, targetTip string
	branchTip, errs[0] = t.repo.BranchTip(ctx, ref)
	tag, errs[1] = t.repo.Tip(ctx, "refs/tags/"+ref)
	switch {
	case pull == nil:
		target.TargetBranch, targetTip, errs[2] = t.defaultTip(ctx)
	case pull.Fork:
		target.TargetBranch, targetTip, target.Head = pull.Base, pull.BaseSHA, pull.HeadSHA
	default:
		target.TargetBranch, targetTip, target.Head = pull.Head, pull.HeadSHA, pull.HeadSHA
	}
	ours := branchTip == target.Base || tag != ""
	if !ours {
		ours, errs[3] = t.repo.Contains(ctx, targetTip, target.Base)
	}
	if pull == nil && branchTip == target.Base {
		target.TargetBranch = ref
	}
	if target.Foreign = !ours; target.Foreign && pull != nil && pull.Fork {
		target.Head = target.Base
	}
	return target, errors.Join(errs[:]...)
}
