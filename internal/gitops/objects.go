package gitops

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
)

// objects holds what was fetched for a draft, and the blobs made since.
type objects struct {
	remote  Remote
	packs   []*pack
	commits map[plumbing.Hash]*fetchedCommit
	blobs   map[plumbing.Hash][]byte
	// noBlobsByID is set once the server has failed to send single blobs.
	noBlobsByID bool
}

type fetchedCommit struct {
	tree  plumbing.Hash
	whole bool // with all its blobs
}

func newObjects(remote Remote) *objects {
	return &objects{remote: remote, commits: map[plumbing.Hash]*fetchedCommit{}, blobs: map[plumbing.Hash][]byte{}}
}

// checkout returns a commit's tree, or ErrUnknownCommit. Edits to the tree do not show in a later checkout.
func (o *objects) checkout(ctx context.Context, sha string) (tree, error) {
	id, err := o.fetchCommit(ctx, sha, packp.FilterBlobNone())
	return tree{newFolder(id), o}, err
}

// load fetches the contents of those files that are not here yet.
func (o *objects) load(ctx context.Context, files ...file) error {
	missing := map[plumbing.Hash]bool{}
	for _, f := range files {
		if f.mode.IsFile() && !o.has(f.id) {
			missing[f.id] = true
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return o.fetchBlobs(ctx, slices.Collect(maps.Keys(missing)))
}

func (o *objects) has(id plumbing.Hash) bool {
	_, made := o.blobs[id]
	p, _ := o.locate(id)
	return made || p != nil
}

func (o *objects) close() {
	for _, p := range o.packs {
		p.close()
	}
}

func (o *objects) add(blob []byte) plumbing.Hash {
	id := plumbing.ComputeHash(plumbing.BlobObject, blob)
	o.blobs[id] = blob
	return id
}

// locate gives a nil pack for an object that was not fetched.
func (o *objects) locate(id plumbing.Hash) (*pack, int64) {
	for _, p := range o.packs {
		if offset, found := p.offsets[id]; found {
			return p, offset
		}
	}
	return nil, 0
}

func (o *objects) read(id plumbing.Hash) ([]byte, error) {
	if blob, found := o.blobs[id]; found {
		return blob, nil
	}
	p, offset := o.locate(id)
	if p == nil {
		return nil, fmt.Errorf("the server did not send object %s", id)
	}
	return p.read(offset)
}

// content is what a patch shows of a file.
func (o *objects) content(f file) ([]byte, error) {
	switch f.mode {
	case filemode.Empty:
		return nil, nil
	case filemode.Submodule:
		return []byte(submodulePrefix + f.id.String() + "\n"), nil
	default:
		return o.read(f.id)
	}
}
