package checkout

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wbbot/internal/worker/runtime"
)

// PrivateGit is a copy of the checkout's git directory from before the run, which the run never sees.
const PrivateGit runtime.Folder = "git"

const startFile = "start.json" // in PrivateGit

// Start is what must be known of a checkout to take its patch. It is on the disk, since the worker may be restarted before that.
type Start struct {
	// Upstream are the commits, tags aside, that the checkout was given to merge, in groups: the base branch's tip, and the others.
	Upstream [][]string `json:"upstream"`
	Merging  string     `json:"merging"` // see [Checkout]
	Withheld []string   `json:"withheld"`
	// Unresolved are the withheld paths at which the merge had a conflict. They were left as the run's commit has them.
	Unresolved []string    `json:"unresolved"`
	Submodules []Submodule `json:"submodules"` // those that were filled
}

// Submodule is a submodule as the run found it.
type Submodule struct {
	Path    string `json:"path"` // from the top of the workspace
	Commit  string `json:"commit"`
	Objects string `json:"objects"` // a folder in [Borrowed]
	Index   string `json:"index"`   // a file in [PrivateGit]
}

// Withholds reports whether a path is or lies in a withheld name. It ignores case, as some file systems do.
func (s Start) Withholds(path string) bool {
	top, _, _ := strings.Cut(path, "/")
	return slices.ContainsFunc(s.Withheld, func(name string) bool { return strings.EqualFold(name, top) })
}

// ReadStart returns the start of a box's checkout. That of a box which an older release made is empty.
func ReadStart(box *runtime.Box) (start Start, err error) {
	saved, err := os.ReadFile(filepath.Join(box.Outside(PrivateGit), startFile))
	if errors.Is(err, fs.ErrNotExist) {
		return start, nil
	} else if err == nil {
		err = json.Unmarshal(saved, &start)
	}
	return start, err
}

func (b *builder) saveStart() error {
	private := b.box.Outside(PrivateGit)
	if err := os.CopyFS(private, os.DirFS(b.top.path(".git"))); err != nil {
		return err
	}
	b.start.Merging = b.Merging
	encoded, err := json.Marshal(b.start)
	return errors.Join(err,
		writeFile(filepath.Join(private, startFile), string(encoded)), borrow(private, string(PrivateGit), string(Objects)),
		b.top.copyIndex(filepath.Join(private, "index")),
	)
}

// copyIndex keeps the index's time, by which git knows which files may have changed within the same second.
func (w worktree) copyIndex(to string) error {
	info, err := os.Stat(w.path(".git", "index"))
	if err != nil {
		return err
	}
	index, err := os.ReadFile(w.path(".git", "index"))
	return errors.Join(err, writeFile(to, string(index)), os.Chtimes(to, time.Time{}, info.ModTime()))
}
