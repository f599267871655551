package control

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// UploadLFS stores content in the repository's Git LFS, and returns the pointer to commit in its place.
func (r *Repo) UploadLFS(content string) (pointer string, err error) {
	oid := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	pointer = fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", oid, len(content))
	return pointer, os.WriteFile(r.state.LFSFile(oid), []byte(content), 0o600)
}

// ImportLFS serves the Git LFS objects that a local git directory has. They are linked, not copied.
func (r *Repo) ImportLFS(gitDir string) error {
	objects, err := fs.Glob(os.DirFS(gitDir), "lfs/objects/*/*/*")
	for _, object := range objects {
		err = errors.Join(err, os.Symlink(filepath.Join(gitDir, object), r.state.LFSFile(filepath.Base(object))))
	}
	return err
}
