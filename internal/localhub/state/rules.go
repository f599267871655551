package state

import (
	"fmt"
	"slices"
	"strings"

	"wbbot/internal/localhub/apps"
	"wbbot/internal/localhub/gitcli"
)

// AllBranches stands for every branch in a rule that requires signatures, even those that do not exist yet.
const AllBranches = "~ALL"

// RequiresSignatures reports whether a ruleset makes the ref take only signed commits.
func (r *Repo) RequiresSignatures(ref string) bool {
	branch, isBranch := strings.CutPrefix(ref, gitcli.BranchPrefix)
	return isBranch && (r.NeedsSignatures[branch] || r.NeedsSignatures[AllBranches])
}

// RefUpdate moves one ref. Old or New is gitcli.ZeroSHA where the ref does not exist.
type RefUpdate struct{ Old, New, Ref string }

// Refusal is GitHub's wording for a refused update of a ref.
type Refusal struct {
	Headline string // what git prints for a push; may be empty
	Cause    string
	Status   string // the ref's status in the report of a push
}

// ChecksCommits reports whether CheckUpdate needs to read the update's commits.
func (r *Repo) ChecksCommits(u RefUpdate, t *Token) bool {
	return u.New != gitcli.ZeroSHA && (r.RequiresSignatures(u.Ref) || !t.May(r, apps.Workflows, apps.Write))
}

// CheckUpdate applies the branch rules and the workflows permission to an update, and returns nil if they allow it.
// With env, git can see objects that are not stored yet.
func (r *Repo) CheckUpdate(u RefUpdate, t *Token, env []string) (*Refusal, error) {
	if branch, isBranch := strings.CutPrefix(u.Ref, gitcli.BranchPrefix); isBranch && r.Protected[branch] {
		return &Refusal{
			"GH006: Protected branch update failed for " + u.Ref + ".",
			"Changes must be made through a pull request.", "protected branch hook declined",
		}, nil
	}
	if !r.ChecksCommits(u, t) {
		return nil, nil
	}
	if !t.May(r, apps.Workflows, apps.Write) {
		path, err := r.changedWorkflow(u, env)
		if err != nil {
			return nil, err
		} else if path != "" {
			words := fmt.Sprintf("refusing to allow a GitHub App to create or update workflow `%s` without `workflows` permission", path)
			return &Refusal{Cause: words, Status: words}, nil
		}
	}
	if !r.RequiresSignatures(u.Ref) {
		return nil, nil
	}
	added, err := r.Git().RunWith("", env, "rev-list", u.New, "--not", "--branches")
	for sha := range strings.FieldsSeq(added) {
		if !r.Signed[sha] {
			return &Refusal{
				"GH013: Repository rule violations found for " + u.Ref + ".",
				"Commits must have verified signatures.", "push declined due to repository rule violations",
			}, nil
		}
	}
	return nil, err
}

const workflowsFolder = ".github/workflows/"

// changedWorkflow returns a workflow file that an update counts as writing, or "". That is one that a new commit changes,
// unless a merge takes it from a parent. For a new ref it is also one that no branch has at its tip any more.
func (r *Repo) changedWorkflow(u RefUpdate, env []string) (string, error) {
	touched, err := r.Git().RunWith("", env, "log", "-z", "-c", "--format=", "--name-only", u.New, "--not", "--branches", "--", workflowsFolder)
	if path, _, _ := strings.Cut(strings.TrimLeft(touched, "\x00"), "\x00"); path != "" || err != nil || u.Old != gitcli.ZeroSHA {
		return path, err
	}
	list := func(commit string) ([]string, error) {
		entries, err := r.Git().RunWith("", env, "ls-tree", "-r", "-z", commit, "--", workflowsFolder)
		return strings.FieldsFunc(entries, func(r rune) bool { return r == 0 }), err
	}
	outdated, err := list(u.New)
	for _, tip := range r.Tips {
		if len(outdated) == 0 || err != nil {
			break
		}
		var current []string
		current, err = list(tip)
		outdated = slices.DeleteFunc(outdated, func(entry string) bool { return slices.Contains(current, entry) })
	}
	if len(outdated) == 0 || err != nil {
		return "", err
	}
	_, path, _ := strings.Cut(outdated[0], "\t")
	return path, nil
}
