package manifest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

const (
	maxFiles        = 256
	maxFileBytes    = 2 << 20
	maxPackageBytes = 10 << 20
)

// Package is a Workbench's folder as it travels.
type Package struct {
	Format int     `json:"format"`
	Files  []Entry `json:"files"`
}

// Entry is one file of a [Package].
type Entry struct {
	Path       string `json:"path"`
	Content    []byte `json:"content"`
	Executable bool   `json:"executable"`
}

// ReadPackage reads a Workbench's folder, and stops as soon as it passes a limit.
func ReadPackage(folder fs.FS) (Package, error) {
	pkg, size := Package{Format: 1}, tally{}
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() || entry.Name() == ".git" { // a worktree's is a file
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%q is not a regular file; a package holds no symlinks", name)
		}
		if err := size.add(name, info.Size()); err != nil {
			return err
		}
		content, err := fs.ReadFile(folder, name)
		pkg.Files = append(pkg.Files, Entry{name, content, info.Mode()&0o111 != 0})
		return err
	})
	return pkg, err
}

type tally struct{ files, bytes int64 }

func (t *tally) add(name string, size int64) error {
	t.files, t.bytes = t.files+1, t.bytes+size
	switch {
	case size > maxFileBytes:
		return fmt.Errorf("%q is larger than 2 MiB", name)
	case t.bytes > maxPackageBytes:
		return errors.New("the package is larger than 10 MiB")
	case t.files > maxFiles:
		return fmt.Errorf("the package has more than %d files", maxFiles)
	default:
		return nil
	}
}

func (p Package) check() error {
	if p.Format != 1 {
		return fmt.Errorf("the package's format is %d; only 1 is known", p.Format)
	}
	var size tally
	for _, file := range p.Files {
		if err := size.add(file.Path, int64(len(file.Content))); err != nil {
			return err
		}
	}
	seen := map[string]bool{}
	for _, file := range p.Files {
		if !fs.ValidPath(file.Path) || file.Path == "." || strings.ContainsAny(file.Path, "\\\x00") {
			return fmt.Errorf("%q must be a relative path without \"..\" or backslashes", file.Path)
		}
		if seen[file.Path] || p.hasFolder(file.Path) {
			return fmt.Errorf("%q is in the package twice", file.Path)
		}
		seen[file.Path] = true
	}
	return nil
}

// File returns the content of the file at name, which may start with "./".
func (p Package) File(name string) ([]byte, bool) {
	for _, file := range p.Files {
		if file.Path == path.Clean(name) {
			return file.Content, true
		}
	}
	return nil, false
}

func (p Package) hasFolder(name string) bool {
	name = path.Clean(name)
	return name == "." || slices.ContainsFunc(p.Files, func(file Entry) bool { return strings.HasPrefix(file.Path, name+"/") })
}

// Digest identifies the package's content, as 64 hex digits. Files count in the
// order of Unicode collation, as the hosted platform's JavaScript sorts them.
func (p Package) Digest() string {
	order := collate.New(language.Und)
	files := slices.SortedStableFunc(slices.Values(p.Files), func(a, b Entry) int { return order.CompareString(a.Path, b.Path) })
	hash := sha256.New()
	for _, file := range files {
		mode := "-"
		if file.Executable {
			mode = "x"
		}
		fmt.Fprintf(hash, "%s\x00%s\x00%s\x00", file.Path, mode, file.Content)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// ReadFolder reads and checks the Workbench in a folder on disk. Its errors name files by their paths through dir.
func ReadFolder(dir string) (Package, *Manifest, error) {
	if _, err := os.Stat(filepath.Join(dir, File)); err != nil {
		return Package{}, nil, fmt.Errorf("not the folder of a Workbench: %w", err)
	}
	pkg, err := ReadPackage(os.DirFS(dir))
	if err != nil {
		return pkg, nil, Within(dir, err)
	}
	m, err := LoadNew(pkg)
	return pkg, m, Within(dir, err)
}
