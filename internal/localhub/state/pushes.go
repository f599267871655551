package state

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-github/v62/github"

	"wbbot/internal/localhub/gitcli"
)

// maxPushCommits is the most commits that GitHub lists in a push event.
const maxPushCommits = 2048

// SyncBranches finds the branches that have moved on disk, sends their push events and updates their pull requests.
// Call it after any change to the repository's refs.
func (r *Repo) SyncBranches(pusher string) error {
	before := r.Tips
	after, err := r.Git().ReadTips()
	if err != nil {
		return err
	}
	r.Tips = after
	r.Hub.Notify() // even if no branch moved, since another ref may have
	either := maps.Clone(before)
	maps.Copy(either, after)
	for _, branch := range slices.Sorted(maps.Keys(either)) {
		if before[branch] == after[branch] {
			continue
		}
		r.pushedAt = r.Hub.Now()
		push, err := r.pushEvent(branch, before, pusher)
		if err != nil {
			return err
		}
		r.Emit("push", pusher, Event{
			pushFields: push, Before: cmp.Or(before[branch], gitcli.ZeroSHA), After: cmp.Or(after[branch], gitcli.ZeroSHA),
		})
		if err := r.updatePulls(branch, pusher); err != nil {
			return err
		}
	}
	return nil
}

type pushFields struct {
	Ref        string              `json:"ref"`
	BaseRef    *string             `json:"base_ref"`
	Compare    string              `json:"compare"`
	Created    bool                `json:"created"`
	Deleted    bool                `json:"deleted"`
	Forced     bool                `json:"forced"`
	Commits    []*pushedCommit     `json:"commits"`
	HeadCommit *pushedCommit       `json:"head_commit"`
	Pusher     github.CommitAuthor `json:"pusher"`
}

func (r *Repo) pushEvent(branch string, earlierTips map[string]string, pusher string) (*pushFields, error) {
	before, after := earlierTips[branch], r.Tips[branch]
	push := &pushFields{
		Ref:     gitcli.BranchPrefix + branch,
		Compare: r.HTMLURL() + "/compare/" + cmp.Or(before, gitcli.ZeroSHA) + "..." + cmp.Or(after, gitcli.ZeroSHA),
		Created: before == "", Deleted: after == "",
		Commits: []*pushedCommit{}, Pusher: github.CommitAuthor{Name: new(pusher)},
	}
	if push.Deleted {
		return push, nil
	}
	known := []string{before}
	if push.Created {
		known = slices.Collect(maps.Values(earlierTips))
	} else {
		push.Forced = r.Git().MergeBase(before, after) != before
	}
	commits, err := r.Log(append([]string{"--reverse", "-n", strconv.Itoa(maxPushCommits), after, "--not"}, known...)...)
	for _, c := range commits {
		push.Commits = append(push.Commits, pushed(c))
	}
	if err == nil && len(commits) == 0 {
		commits, err = r.Log("-n", "1", after)
	}
	if err != nil {
		return nil, err
	}
	push.HeadCommit = pushed(commits[len(commits)-1])
	return push, nil
}

// pushedCommit is a commit in a push event. Unlike go-github's type, it writes empty lists.
type pushedCommit struct {
	github.HeadCommit
	Added    []string `json:"added"`
	Modified []string `json:"modified"`
	Removed  []string `json:"removed"`
}

func pushed(c gitcli.Commit) *pushedCommit {
	return &pushedCommit{
		HeadCommit: github.HeadCommit{
			ID: new(c.SHA), TreeID: new(c.Tree), Message: new(strings.TrimSuffix(c.Message, "\n")),
			Timestamp: Timestamp(c.Committer.When), Author: SignatureJSON(c.Author), Committer: SignatureJSON(c.Committer),
		},
		Added: append([]string{}, c.Added...), Modified: append([]string{}, c.Modified...), Removed: append([]string{}, c.Removed...),
	}
}

// SignatureJSON is an author or committer as the API and events show it.
func SignatureJSON(s gitcli.Signature) *github.CommitAuthor {
	return &github.CommitAuthor{Name: new(s.Name), Email: new(s.Email), Date: Timestamp(s.When)}
}
