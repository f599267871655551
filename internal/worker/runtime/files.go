package runtime

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// ErrNotRegular means that a path is a link, a folder, a FIFO or the like.
var ErrNotRegular = errors.New("it is not a regular file")

// OpenRegular opens a regular file below a folder that a run controls. It follows no link out of dir, and no FIFO blocks it.
func OpenRegular(dir, name string) (*os.File, fs.FileInfo, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	info, err := root.Lstat(name)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, ErrNotRegular
	}
	opened, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	return opened, info, err
}

// ReplaceFile writes in a folder that a run controls. It follows no link, and opens no FIFO.
func ReplaceFile(dir, name string, content []byte) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	_ = root.Remove(name) // creating it fails if it is still there
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// Vacate deletes what is at a path below a folder that a process has had, and makes each folder above it a real one.
// Until a process runs there again, the host can then write at that path without following a link.
func Vacate(dir, name string) error {
	for element := range strings.SplitSeq(filepath.Dir(name), "/") {
		dir = filepath.Join(dir, element)
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			continue
		}
		if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
			return err
		}
	}
	return os.RemoveAll(filepath.Join(dir, filepath.Base(name)))
}

// RemoveAll deletes a folder that a run has had, whatever it did to the permissions there.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	unlock(dir, dir)
	return os.RemoveAll(dir)
}

// unlock lets the owner read the files, and change the folders, that are listed in one folder and reached through another.
func unlock(listed, reached string) {
	_ = os.Chmod(reached, 0o700)
	root, err := os.OpenRoot(reached)
	if err != nil {
		return
	}
	defer root.Close()
	_ = filepath.WalkDir(listed, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // whoever reads the file reports it
		}
		needed := fs.FileMode(0o400)
		if entry.IsDir() {
			needed = 0o700
		}
		if info, err := entry.Info(); err == nil && info.Mode()&needed != needed {
			_ = root.Chmod("."+strings.TrimPrefix(path, listed), info.Mode().Perm()|needed)
		}
		return nil
	})
}
