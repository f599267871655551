package checkout

import (
	"context"
	"os"

	"wbbot/internal/worker/git"
)

// Export writes objects of the commit's repository into a folder, by path. Files in Git LFS stay pointers.
func (c Commit) Export(ctx context.Context, dir string, objects map[string]git.Object) error {
	index := dir + ".index"
	defer os.Remove(index)
	g := c.mirror.git().With("-C", dir, "--work-tree", dir).WithEnv("GIT_INDEX_FILE=" + index)
	if err := g.SetIndex(ctx, objects); err != nil {
		return err
	}
	return g.Run(ctx, "checkout-index", "--all")
}
