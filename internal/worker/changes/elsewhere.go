package changes

import (
	"context"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"wbbot/internal/worker/runtime"
)

// maxBranches bounds how many of a run's branches are looked at.
const maxBranches = 20

// findElsewhere names the places that hold work which the checkout's files lack: the stash, and other branches.
func (t *taker) findElsewhere(ctx context.Context, heads []string) (places []string) {
	own := untrusted{t.box.Outside(runtime.Workspace), ".git"}
	if own.resolve("refs/stash") != "" {
		places = append(places, "the stash")
	}
	known := slices.Concat(heads, []string{t.base}, slices.Concat(t.start.Upstream...))
	for _, branch := range own.branches() {
		tip := own.resolve("refs/heads/" + branch)
		if !objectID.MatchString(tip) || slices.Contains(known, tip) {
			continue
		}
		if more, err := t.revisions(ctx, slices.Concat([]string{"--max-count=1", tip, "--not", "--tags"}, known)); err == nil && len(more) > 0 {
			places = append(places, "the branch "+branch)
		}
	}
	return places
}

var packedBranch = regexp.MustCompile(`(?m) refs/heads/(\S+)$`)

func (d untrusted) branches() (names []string) {
	for _, match := range packedBranch.FindAllStringSubmatch(d.read("packed-refs"), maxBranches) {
		names = append(names, match[1])
	}
	if root, err := os.OpenRoot(d.top); err == nil {
		defer root.Close()
		folder := d.name + "/refs/heads"
		_ = fs.WalkDir(root.FS(), folder, func(path string, entry fs.DirEntry, err error) error { // what cannot be read is no branch
			if err != nil || len(names) >= maxBranches {
				return fs.SkipAll
			} else if !entry.IsDir() {
				names = append(names, strings.TrimPrefix(path, folder+"/"))
			}
			return nil
		})
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
