package checkout

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"wbbot/internal/worker/git"
)

// Ignore has git ignore those of some paths in dir that the checkout's own rules do not. A folder's ends in a slash.
// No process may have run in the box, and the paths must not be there yet.
func (c Checkout) Ignore(ctx context.Context, dir string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	var asked []string
	for _, name := range paths {
		asked = append(asked, "./"+name) // or a colon at the start would be pathspec magic
	}
	listed, _ := c.top.git().WithInput(git.Join(asked)).List(ctx, "check-ignore", "--no-index", "-z", "--stdin") // it fails if there are none
	ignored := map[string]bool{}
	for _, name := range listed {
		ignored[name] = true
	}
	var rules strings.Builder
	for _, top := range paths {
		if ignored["./"+top] {
			continue
		}
		if !strings.HasSuffix(top, "/") {
			rules.WriteString("/" + literally.Replace(top) + "\n")
			continue
		}
		// A rule for the whole folder would also hide the files that the run adds to it.
		top = filepath.Join(dir, top)
		err := filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
			name := strings.TrimPrefix(file, dir+"/")
			if err != nil || entry.IsDir() && (file == top || c.tracksFilesIn(name)) {
				return err
			}
			if rules.WriteString("/" + literally.Replace(name) + "\n"); entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return writeFile(c.top.path(".git", "info", "exclude"), rules.String())
}

// NewFolders returns the outermost folders of some files in which the checkout has no file, each with its slash.
func (c Checkout) NewFolders(files []string) (folders []string) {
	for _, file := range files {
		for i := range file {
			if file[i] == '/' && !c.tracksFilesIn(file[:i]) {
				if _, isSubmodule := c.find(file[:i]); !isSubmodule {
					folders = append(folders, file[:i+1])
				}
				break
			}
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// find returns the place of a path in the index, which git keeps sorted.
func (c Checkout) find(name string) (int, bool) {
	return slices.BinarySearchFunc(c.Index, name, func(e git.Entry, name string) int { return strings.Compare(e.Path, name) })
}

func (c Checkout) tracksFilesIn(folder string) bool {
	next, _ := c.find(folder + "/")
	return next < len(c.Index) && strings.HasPrefix(c.Index[next].Path, folder+"/")
}

// literally makes a path into an ignore rule, in which a line end can only be matched by a wildcard.
var literally = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
