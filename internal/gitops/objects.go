package gitops

import (
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// objects holds what was fetched for a draft, and the blobs made since.
type objects struct {
	packs []*pack
	blobs map[plumbing.Hash][]byte
}

func newObjects() *objects { return &objects{blobs: map[plumbing.Hash][]byte{}} }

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
