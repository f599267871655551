package changes

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"wbbot/internal/worker/runtime"
)

const (
	maxIndexBytes = 512 << 20
	maxTextBytes  = 64 << 20 // of a list of refs, ignore rules or attributes
)

// untrusted is a folder, such as a run's .git, that may hold anything. No link is followed out of top.
type untrusted struct{ top, name string }

func (d untrusted) list() ([]fs.DirEntry, error) {
	root, err := os.OpenRoot(d.top)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	folder, err := root.OpenRoot(d.name)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return fs.ReadDir(folder.FS(), ".")
}

// read returns nothing for a file that cannot be read.
func (d untrusted) read(name string) string {
	file, _, err := runtime.OpenRegular(d.top, filepath.Join(d.name, name))
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxTextBytes))
	return string(content)
}

// copyFile keeps the file's time. By that of an index, git knows which files may have changed within the same second.
func (d untrusted) copyFile(name, to string) error {
	from, info, err := runtime.OpenRegular(d.top, filepath.Join(d.name, name))
	if err != nil {
		return err
	}
	defer from.Close()
	if info.Size() > maxIndexBytes {
		return fmt.Errorf("the index has more than %d MiB", maxIndexBytes>>20)
	}
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, from)
	return errors.Join(err, file.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}

var objectID = regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)

// heads returns HEAD's commit, and those of a merge in progress.
func (d untrusted) heads() (ids []string) {
	const most = 20
	for _, id := range append([]string{d.resolve("HEAD")}, strings.Fields(d.read("MERGE_HEAD"))...) {
		if objectID.MatchString(id) && len(ids) < most {
			ids = append(ids, id)
		}
	}
	return ids
}

// resolve returns what a ref leads to, which should be an ID.
func (d untrusted) resolve(name string) string {
	const maxLinks = 5 // as in git
	for range maxLinks {
		value := strings.TrimSpace(d.read(name))
		if value == "" {
			before, _, found := strings.Cut(d.read("packed-refs"), " "+name+"\n")
			if !found {
				return ""
			}
			return before[strings.LastIndexByte(before, '\n')+1:]
		}
		target, isLink := strings.CutPrefix(value, "ref: ")
		if !isLink {
			return value
		}
		name = target
	}
	return ""
}
