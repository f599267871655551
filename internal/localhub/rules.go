package localhub

import (
	"fmt"
	"strings"
)

// AllBranches stands for every branch in RequireSignatures, also those that do not exist yet.
const AllBranches = "~ALL"

// Protect makes a branch refuse every update by the App; a push gets GH006. Being classic protection, it is not among the branch's rules.
func (r *Repo) Protect(branch string) {
	defer r.hub.lock()()
	r.protected[branch] = true
}

// RequireSignatures adds a ruleset by which a branch takes from the App only commits that the hub signed; a push gets GH013.
func (r *Repo) RequireSignatures(branch string) {
	defer r.hub.lock()()
	r.needsSignatures[branch] = true
}

func (r *Repo) requiresSignatures(ref string) bool {
	branch, isBranch := strings.CutPrefix(ref, heads)
	return isBranch && (r.needsSignatures[branch] || r.needsSignatures[AllBranches])
}

// A refUpdate has zeroSHA for a side on which the ref does not exist.
type refUpdate struct{ old, new, ref string }

// A veto is GitHub's wording of a refused update.
type veto struct {
	headline string // printed by a push; may be empty
	cause    string
	status   string // of the ref, in a push's report
}

// inspects reports whether judge will look at the update's commits.
func (r *Repo) inspects(u refUpdate, t *token) bool {
	return u.new != zeroSHA && (r.requiresSignatures(u.ref) || !t.may(r, workflows, write))
}

// judge returns nil for an update that the rules allow. The environment lets git see objects that are not stored yet.
func (r *Repo) judge(u refUpdate, t *token, env []string) (*veto, error) {
	if branch, isBranch := strings.CutPrefix(u.ref, heads); isBranch && r.protected[branch] {
		return &veto{
			"GH006: Protected branch update failed for " + u.ref + ".",
			"Changes must be made through a pull request.", "protected branch hook declined",
		}, nil
	}
	if !r.inspects(u, t) {
		return nil, nil
	}
	if !t.may(r, workflows, write) {
		touched, err := r.gitWith("", env, "log", "-z", "--format=", "--name-only", u.new, "--not", "--branches", "--", ".github/workflows/")
		if err != nil {
			return nil, err
		}
		if path, _, found := strings.Cut(touched, "\x00"); found {
			words := fmt.Sprintf("refusing to allow a GitHub App to create or update workflow `%s` without `workflows` permission", path)
			return &veto{cause: words, status: words}, nil
		}
	}
	if !r.requiresSignatures(u.ref) {
		return nil, nil
	}
	added, err := r.gitWith("", env, "rev-list", u.new, "--not", "--branches")
	for sha := range strings.FieldsSeq(added) {
		if !r.signed[sha] {
			return &veto{
				"GH013: Repository rule violations found for " + u.ref + ".",
				"Commits must have verified signatures.", "push declined due to repository rule violations",
			}, nil
		}
	}
	return nil, err
}

func listBranchRules(c *call) reply {
	type rule struct {
		Type       string `json:"type"`
		SourceType string `json:"ruleset_source_type"`
		Source     string `json:"ruleset_source"`
		RulesetID  int64  `json:"ruleset_id"`
	}
	rules := []rule{}
	if c.repo.requiresSignatures(heads + c.PathValue("branch")) {
		rules = append(rules, rule{"required_signatures", "Repository", c.repo.FullName(), c.repo.id})
	}
	return ok(rules)
}
