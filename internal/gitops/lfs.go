package gitops

import (
	"context"
	"regexp"
	"slices"
)

var lfsPointer = regexp.MustCompile(`^version https://\S+\n(ext-\S+ \S+\n)*oid sha256:[0-9a-f]{64}\nsize \d+\n?$`)

// checkLFS gives an *LFSError for new content that the tree's attributes send to Git LFS, but that is no pointer.
func checkLFS(ctx context.Context, t tree, changed differences) error {
	paths := slices.DeleteFunc(changed.paths(), func(path string) bool {
		return !changed[path].after.isRegular() || changed[path].after.id == changed[path].before.id
	})
	if err := t.load(ctx, slices.Concat(paths, attributeFiles(paths...))...); err != nil {
		return err
	}
	filter := newAttribute(t, "filter")
	var strays []string
	for _, path := range paths {
		if setting, err := filter.of(path); err != nil {
			return err
		} else if setting != "filter=lfs" {
			continue
		}
		content, err := t.objects.read(changed[path].after.id)
		if err != nil {
			return err
		}
		// Git LFS stores an empty file as it is.
		if len(content) > 0 && !lfsPointer.Match(content) {
			strays = append(strays, path)
		}
	}
	if len(strays) > 0 {
		return &LFSError{strays}
	}
	return nil
}
