package changes

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"wbbot/internal/workbenches"
	"wbbot/internal/worker/git"
)

// readCommits finds out what the run did with git, from the parents that its last commit would get.
func (t *taker) readCommits(ctx context.Context, heads []string) (commits workbenches.Commits, err error) {
	if len(heads) == 0 || slices.Equal(heads, []string{t.base}) {
		return commits, nil
	}
	dropped, err := t.log(ctx, slices.Concat([]string{t.base, "--not"}, heads))
	if err != nil {
		return commits, err
	}
	own, err := t.log(ctx, slices.Concat(heads, []string{"--not", t.base, "--tags"}, slices.Concat(t.start.Upstream...)))
	if err != nil {
		return commits, err
	}
	commits.Rewritten = len(dropped) > 0
	for _, commit := range own {
		if commit.message != "" && !slices.Contains(dropped, commit) { // a rebase keeps the author, the time and the message
			commits.Messages = append(commits.Messages, commit.message)
		}
	}
	commits.Merged, err = t.findMerged(ctx, heads)
	return commits, err
}

type commit struct{ author, message string }

// conflictList is what `git commit --no-edit` leaves at the end of a merge's message.
var conflictList = regexp.MustCompile(`\n# Conflicts:\n(#.*\n?)*\z`)

// log returns the latest of the commits that revisions select, oldest first.
func (t *taker) log(ctx context.Context, revisions []string) (commits []commit, err error) {
	args := slices.Concat([]string{"log", "-z", "--topo-order", "--reverse", "--max-count=2000", "--format=%an <%ae> %at%n%B"}, revisions, []string{"--"})
	out, err := t.git.Output(ctx, 64<<20, args...)
	if errors.Is(err, git.ErrTooLarge) {
		return []commit{{}}, nil // there are some, and their messages are beyond use
	}
	for record := range strings.SplitSeq(string(out), "\x00") {
		if author, message, found := strings.Cut(record, "\n"); found {
			commits = append(commits, commit{author, strings.TrimSpace(conflictList.ReplaceAllString(message, ""))})
		}
	}
	return commits, err
}

// findMerged returns the newest commit that the heads hold and the base does not, from the first upstream group that has one.
func (t *taker) findMerged(ctx context.Context, heads []string) (string, error) {
	gained, err := t.revisions(ctx, slices.Concat(heads, []string{"^" + t.base}))
	if err != nil || len(gained) == 0 {
		return "", err
	}
	for _, tips := range slices.Concat(t.start.Upstream, [][]string{{"--tags"}}) {
		offered, err := t.revisions(ctx, slices.Concat(tips, []string{"^" + t.base}))
		if err != nil {
			return "", err
		}
		slices.Sort(offered)
		for _, id := range gained {
			if _, isOffered := slices.BinarySearch(offered, id); isOffered {
				return id, nil
			}
		}
	}
	return "", nil
}

// revisions lists IDs, the newest first, and never a commit before its children.
func (t *taker) revisions(ctx context.Context, selection []string) ([]string, error) {
	listing, err := t.git.Text(ctx, slices.Concat([]string{"rev-list", "--date-order"}, selection, []string{"--"})...)
	return strings.Fields(listing), err
}
