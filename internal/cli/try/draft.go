package try

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wbbot/internal/localhub"
	"wbbot/internal/workbenches/manifest"
)

// draft is the next commit on a branch of the stand-in. Its index and its objects are kept in the stand-in's
// repository, so that files can be taken from the user's working tree and nothing is written there.
type draft struct {
	repo   *localhub.Repo
	branch string
	git    gitIn
}

// newDraft runs git in dir, whose settings decide how a file's content is stored.
func newDraft(ctx context.Context, repo *localhub.Repo, branch, dir string) (draft, error) {
	index := filepath.Join(repo.Dir(), "try-index")
	d := draft{repo, branch, gitIn{
		dir: dir,
		env: []string{"GIT_INDEX_FILE=" + index, "GIT_OBJECT_DIRECTORY=" + filepath.Join(repo.Dir(), "objects")},
		options: []string{
			"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull,
			"-c", "lfs.storage=" + filepath.Join(lfsFolder(repo), "lfs"), "-c", "user.name=" + you, "-c", "user.email=" + you + "@example.com",
		},
	}}
	_, err := d.git.run(ctx, "", "read-tree", repo.Tip(branch))
	return d, err
}

// lfsFolder gets the Git LFS objects of uncommitted files.
func lfsFolder(repo *localhub.Repo) string { return filepath.Join(repo.Dir(), "uncommitted") }

// take puts files in as the working tree has them, and removes those that it lacks.
func (d draft) take(ctx context.Context, paths []string) error {
	_, err := d.git.run(ctx, nulTerminated(paths), "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	return err
}

var entryMode = regexp.MustCompile(`(^|\x00)\d{6}`)

func (d draft) removeFolder(ctx context.Context, folder string) error {
	listed, err := d.git.run(ctx, "", "ls-files", "-z", "--stage", "--", folder)
	if err == nil {
		_, err = d.git.run(ctx, entryMode.ReplaceAllString(listed, "${1}0"), "update-index", "-z", "--index-info") // mode 0 removes
	}
	return err
}

// putPackage makes a package all that is in a folder.
func (d draft) putPackage(ctx context.Context, folder string, pkg manifest.Package) error {
	var entries []string
	for _, file := range pkg.Files {
		id, err := d.git.run(ctx, string(file.Content), "hash-object", "-w", "--stdin")
		if err != nil {
			return err
		}
		mode := "100644"
		if file.Executable {
			mode = "100755"
		}
		entries = append(entries, mode+" "+strings.TrimSpace(id)+"\t"+path.Join(folder, file.Path))
	}
	if err := d.removeFolder(ctx, folder); err != nil {
		return err
	}
	_, err := d.git.run(ctx, nulTerminated(entries), "update-index", "-z", "--index-info")
	return err
}

// commit moves the branch, unless nothing has changed.
func (d draft) commit(ctx context.Context, message string) (changed bool, err error) {
	parent := d.repo.Tip(d.branch)
	tree, err1 := d.git.run(ctx, "", "write-tree")
	before, err2 := d.git.run(ctx, "", "rev-parse", parent+"^{tree}")
	if err := errors.Join(err1, err2); err != nil || tree == before {
		return false, err
	}
	commit, err := d.git.run(ctx, "", "commit-tree", "--no-gpg-sign", "-p", parent, "-m", message, strings.TrimSpace(tree))
	if err != nil {
		return false, err
	}
	return true, d.repo.SetBranch(d.branch, strings.TrimSpace(commit))
}

func nulTerminated(items []string) string {
	return strings.Join(append(slices.Clone(items), ""), "\x00")
}
