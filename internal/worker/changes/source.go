package changes

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/git"
	"wbbot/internal/worker/lfs"
	"wbbot/internal/worker/runtime"
)

// source is how much of the run's own repository is believed.
type source int

const (
	runsIndex   source = iota // its index and its commits
	runsCommits               // only its commits
	startOnly                 // nothing: the repository counts as it was before the run
)

// scratch is the folder of [checkout.PrivateGit] that each try starts afresh.
const scratch = "taking"

// outside and inside return the two paths of a file in the private git directory.
func (t *taker) outside(names ...string) string {
	return filepath.Join(t.box.Outside(checkout.PrivateGit), filepath.Join(names...))
}

func (t *taker) inside(names ...string) string {
	return filepath.Join(t.box.Inside(checkout.PrivateGit), filepath.Join(names...))
}

// gitOn returns a git for a folder of the workspace, with an index in the scratch folder.
func (t *taker) gitOn(folder, index string) git.Git {
	return git.InBox(t.box, checkout.PrivateGit, runtime.Workspace, checkout.Objects, checkout.Borrowed).
		With("-C", folder, "--git-dir", t.inside(), "--work-tree", ".").
		WithEnv("HOME="+t.inside(scratch), "GIT_INDEX_FILE="+t.inside(scratch, index)).
		// The first three are caches that the run could have written.
		WithConfig("core.untrackedCache=false", "core.commitGraph=false", "core.multiPackIndex=false", "core.splitIndex=false", "core.protectHFS=true").
		WithConfig("filter.lfs.process="+lfs.FilterProcess(checkout.FetchedLFS(t.box)), "filter.lfs.required=true")
}

// open sets up git and its index. It returns the parents that a commit would get: HEAD, and those of a merge in progress.
func (t *taker) open(ctx context.Context, from source) (heads []string, err error) {
	if err := errors.Join(os.RemoveAll(t.outside(scratch)), os.MkdirAll(t.outside(scratch), 0o700), t.copyRules()); err != nil {
		return nil, err
	}
	t.git = t.gitOn(".", "index")
	saved := untrusted{t.outside(), "."}
	if from == startOnly {
		return saved.heads(), saved.copyFile("index", t.outside(scratch, "index"))
	}
	own := untrusted{t.box.Outside(runtime.Workspace), ".git"}
	if own.read("HEAD") == "" {
		return nil, errors.New("the checkout has no repository")
	}
	objects := filepath.Join(t.box.Inside(runtime.Workspace), ".git", "objects")
	t.git, heads = t.git.WithEnv(alternates(objects)), own.heads()
	if from == runsIndex {
		return heads, t.copyIndex(own)
	}
	if err := saved.copyFile("index", t.outside(scratch, "index")); err != nil || len(heads) == 0 || heads[0] == t.base {
		return heads, err
	}
	return heads, t.git.Run(ctx, "read-tree", "--reset", heads[0])
}

// alternates is the variable that adds a folder of objects. It is quoted, or a colon in the path would split it.
func alternates(objects string) string {
	return "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(objects) + `"`
}

// copyRules takes the ignore rules and attributes that git reads without being configured to.
func (t *taker) copyRules() error {
	own, home := untrusted{t.box.Outside(runtime.Workspace), ".git"}, untrusted{t.box.Outside(runtime.Home), ".config/git"}
	var err error
	for path, content := range map[string]string{
		t.outside("info", "exclude"): own.read("info/exclude"),
		// The last line has the content alone decide whether a file's diff is binary.
		t.outside("info", "attributes"):                    own.read("info/attributes") + "\n* !diff\n",
		t.outside(scratch, ".config", "git", "ignore"):     home.read("ignore"),
		t.outside(scratch, ".config", "git", "attributes"): home.read("attributes"),
	} {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	}
	return err
}

var sharedIndex = regexp.MustCompile(`^sharedindex\.[0-9a-f]+$`)

// copyIndex also takes the other halves of a split index. To git, no index is an empty one.
func (t *taker) copyIndex(own untrusted) error {
	if err := own.copyFile("index", t.outside(scratch, "index")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	entries, err := own.list()
	const most = 100
	copied := 0
	for _, entry := range entries {
		if sharedIndex.MatchString(entry.Name()) && copied < most {
			err, copied = errors.Join(err, own.copyFile(entry.Name(), t.outside(entry.Name()))), copied+1
		}
	}
	return err
}
