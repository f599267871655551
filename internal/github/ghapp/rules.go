package ghapp

import (
	"context"
	"net/url"
	"slices"
)

// SignatureRule is the kind of rule by which a branch takes only signed commits.
const SignatureRule = "required_signatures"

// BranchRules lists the kinds of rule that rulesets put on a branch. Classic branch protection is not among them.
func (r Repo) BranchRules(ctx context.Context, branch string) (kinds []string, err error) {
	rules, err := list(ctx, r.client(), r.path("/rules/branches/"+url.PathEscape(branch)), 10, plainList[struct{ Type string }])
	for _, rule := range rules {
		kinds = append(kinds, rule.Type)
	}
	slices.Sort(kinds)
	return slices.Compact(kinds), err
}
