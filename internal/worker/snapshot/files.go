package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"wbbot/internal/worker/redact"
)

// maxPartBytes also bounds the time that a sparse file can cost.
const maxPartBytes = 20 << 30

// secretFile is the path of a file with a secret in its content or its name.
type secretFile string

func (secretFile) Error() string { return "a file holds a secret" }

// inspect measures a folder, and deletes the sockets and FIFOs in it. It fails with a [secretFile] if it finds one.
func inspect(ctx context.Context, dir string, secrets redact.Secrets) (size Size, err error) {
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err := errors.Join(err, context.Cause(ctx)); err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if size.Files, size.Bytes = size.Files+1, size.Bytes+info.Size(); size.Bytes > maxPartBytes {
			return fmt.Errorf("it is larger than %d GiB", maxPartBytes>>30)
		}
		if entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
			return os.Remove(path)
		}
		return checkForSecrets(path, entry, secrets)
	})
	return size, err
}

func checkForSecrets(path string, entry fs.DirEntry, secrets redact.Secrets) error {
	if secrets.IsEmpty() {
		return nil
	}
	target, _ := os.Readlink(path) // most are no links
	scanner := secrets.Writer(io.Discard)
	_, _ = fmt.Fprintln(scanner, entry.Name(), target) // Discard takes all
	if entry.Type().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if _, err := io.Copy(scanner, file); err != nil {
			return err
		}
	}
	if _ = scanner.Flush(); scanner.Found {
		return secretFile(path)
	}
	return nil
}

// transfer puts a file, a link or a folder at a path where there is nothing.
type transfer func(ctx context.Context, from, to string) error

// merge adds to a folder all that another has and it lacks. It follows no link, and nothing else may be writing to either.
func merge(ctx context.Context, from, to string, put transfer) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		present, err := os.Lstat(target)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			err = put(ctx, source, target)
		case err == nil && present.IsDir() && entry.IsDir():
			err = merge(ctx, source, target, put)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func move(_ context.Context, from, to string) error { return os.Rename(from, to) }

// clone copies with modes and times, which build tools go by. The kernel shares the blocks where the file system has reflinks.
func clone(ctx context.Context, from, to string) error {
	return filepath.WalkDir(from, func(source string, entry fs.DirEntry, err error) error {
		if err := errors.Join(err, context.Cause(ctx)); err != nil {
			return err
		}
		info, err := entry.Info()
		switch target := to + source[len(from):]; {
		case err != nil:
			return err
		case entry.IsDir():
			return os.Mkdir(target, info.Mode().Perm())
		case entry.Type().IsRegular():
			return cloneFile(source, target, info)
		default:
			link, err := os.Readlink(source)
			return errors.Join(err, os.Symlink(link, target))
		}
	})
}

func cloneFile(from, to string, info fs.FileInfo) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}
