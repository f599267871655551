package localhub

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-github/v62/github"
)

// maxPushCommits is the most commits that GitHub lists in a push event.
const maxPushCommits = 2048

// announcePushes finds the branches that have moved on disk, sends their events and updates their pull requests.
func (r *Repo) announcePushes(pusher string) error {
	before := r.tips
	after, err := r.readTips()
	if err != nil {
		return err
	}
	r.tips = after
	r.hub.notify() // also for refs that are no branches
	either := maps.Clone(before)
	maps.Copy(either, after)
	for _, branch := range slices.Sorted(maps.Keys(either)) {
		if before[branch] == after[branch] {
			continue
		}
		r.pushedAt = r.hub.now()
		push, err := r.pushEvent(branch, before, pusher)
		if err != nil {
			return err
		}
		r.emit("push", pusher, event{
			pushFields: push, Before: cmp.Or(before[branch], zeroSHA), After: cmp.Or(after[branch], zeroSHA),
		})
		if err := r.updatePulls(branch, pusher); err != nil {
			return err
		}
	}
	return nil
}

type pushFields struct {
	Ref        string              `json:"ref"`
	Created    bool                `json:"created"`
	Deleted    bool                `json:"deleted"`
	Forced     bool                `json:"forced"`
	Commits    []*pushedCommit     `json:"commits"`
	HeadCommit *pushedCommit       `json:"head_commit"`
	Pusher     github.CommitAuthor `json:"pusher"`
}

func (r *Repo) pushEvent(branch string, earlierTips map[string]string, pusher string) (*pushFields, error) {
	before, after := earlierTips[branch], r.tips[branch]
	push := &pushFields{
		Ref:     heads + branch,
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
		push.Forced = r.mergeBase(before, after) != before
	}
	commits, err := r.log(append([]string{"--reverse", "-n", strconv.Itoa(maxPushCommits), after, "--not"}, known...)...)
	for _, c := range commits {
		push.Commits = append(push.Commits, c.pushed())
	}
	if err == nil && len(commits) == 0 {
		commits, err = r.log("-n", "1", after)
	}
	if err != nil {
		return nil, err
	}
	push.HeadCommit = commits[len(commits)-1].pushed()
	return push, nil
}

// pushedCommit spells out the empty lists that go-github would omit.
type pushedCommit struct {
	github.HeadCommit
	Added    []string `json:"added"`
	Modified []string `json:"modified"`
	Removed  []string `json:"removed"`
}

func (c Commit) pushed() *pushedCommit {
	return &pushedCommit{
		HeadCommit: github.HeadCommit{
			ID: new(c.SHA), TreeID: new(c.Tree), Message: new(strings.TrimSuffix(c.Message, "\n")),
			Timestamp: stamp(c.Committer.When), Author: c.Author.json(), Committer: c.Committer.json(),
		},
		Added: append([]string{}, c.Added...), Modified: append([]string{}, c.Modified...), Removed: append([]string{}, c.Removed...),
	}
}
