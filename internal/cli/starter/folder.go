package starter

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// folder is the top of a repository. Its methods take paths with / between their parts.
type folder struct{ dir string }

// openFolder also takes a folder that is in no git repository yet.
func openFolder(ctx context.Context, dir string) (folder, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return folder{}, fmt.Errorf("%q is not a folder", dir)
	}
	up, _ := exec.CommandContext(ctx, "git", "-C", dir, "rev-parse", "--show-cdup").Output()
	if up := strings.TrimSpace(string(up)); up != "" {
		return folder{}, fmt.Errorf("the config belongs at the repository's top: run wbbot init %s", filepath.Join(dir, up))
	}
	return folder{dir}, nil
}

func (f folder) glob(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(f.dir), pattern) // the patterns are constants
		paths = append(paths, matches...)
	}
	return paths
}

// first returns the first path that matches one of the patterns, or "".
func (f folder) first(patterns ...string) string { return append(f.glob(patterns...), "")[0] }

func (f folder) has(patterns ...string) bool { return f.first(patterns...) != "" }

// below returns the first few files of these names in the folders under the top, apart from hidden ones.
func (f folder) below(names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, f.glob("[^.]*/"+name)...)
	}
	slices.Sort(paths)
	return paths[:min(len(paths), 5)]
}

// decode reads a file into a value, which stays as it is if there is no such file.
func (f folder) decode(path string, into any, unmarshal func([]byte, any) error) error {
	content, err := os.ReadFile(filepath.Join(f.dir, path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil {
		err = unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), into)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

// wouldTrack reports whether git says that the repository's own rules do not ignore a path.
func (f folder) wouldTrack(ctx context.Context, path string) bool {
	err := exec.CommandContext(ctx, "git", "-C", f.dir, "-c", "core.excludesFile="+os.DevNull, "check-ignore", "--quiet", path+"any").Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	return exited && exit.ExitCode() == 1
}
