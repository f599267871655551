package state

import (
	"net/url"
	"path/filepath"
)

// LFSFile is where the repository keeps an object of Git LFS, if it has that.
func (r *Repo) LFSFile(oid string) string { return filepath.Join(r.Dir(), "lfs-"+url.PathEscape(oid)) }
