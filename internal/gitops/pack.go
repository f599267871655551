package gitops

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

const packCacheSize = 32 * cache.MiByte

// A pack is a fetched packfile. It stays in a nameless temporary file, so that
// memory grows with the number of its objects and not with their size.
type pack struct {
	file    *os.File
	offsets map[plumbing.Hash]int64
	types   map[int64]plumbing.ObjectType
	recent  *cache.BufferLRU
	seeker  *packfile.Scanner
}

// readPack indexes a pack while it arrives.
func readPack(stream io.Reader) (*pack, error) {
	file, err := os.CreateTemp("", "wbbot-pack-")
	if err != nil {
		return nil, err
	}
	p := &pack{
		file:    file,
		offsets: map[plumbing.Hash]int64{},
		types:   map[int64]plumbing.ObjectType{},
		recent:  cache.NewBufferLRU(packCacheSize),
		seeker:  packfile.NewScanner(io.NewSectionReader(file, 0, math.MaxInt64)),
	}
	if err = os.Remove(file.Name()); err == nil {
		err = p.index(packfile.NewScanner(io.TeeReader(stream, file)))
	}
	if err != nil {
		p.close()
		return nil, fmt.Errorf("reading the pack: %w", err)
	}
	return p, nil
}

func (p *pack) close() { _ = p.file.Close() }

func (p *pack) index(scanner *packfile.Scanner) error {
	_, count, err := scanner.Header()
	if err != nil {
		return err
	}
	for range count {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return err
		}
		data, err := p.inflate(scanner, header)
		if err != nil {
			return err
		}
		kind := header.Type
		if kind.IsDelta() {
			kind = p.types[p.baseOffset(header)]
		}
		p.types[header.Offset] = kind
		p.offsets[plumbing.ComputeHash(kind, data)] = header.Offset
	}
	_, err = scanner.Checksum()
	return err
}

func (p *pack) baseOffset(delta *packfile.ObjectHeader) int64 {
	if delta.Type == plumbing.REFDeltaObject {
		return p.offsets[delta.Reference]
	}
	return delta.OffsetReference
}

func (p *pack) read(offset int64) ([]byte, error) {
	if data, found := p.recent.Get(offset); found {
		return data, nil
	}
	header, err := p.seeker.SeekObjectHeader(offset)
	if err != nil {
		return nil, err
	}
	return p.inflate(p.seeker, header)
}

// inflate reads the object whose header the scanner has just read.
func (p *pack) inflate(scanner *packfile.Scanner, header *packfile.ObjectHeader) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, 0, min(header.Length, maxFileBytes)))
	// Hiding ReadFrom keeps the buffer from growing past the known size.
	if _, _, err := scanner.NextObject(struct{ io.Writer }{buffer}); err != nil {
		return nil, err
	}
	data := buffer.Bytes()
	if header.Type.IsDelta() {
		if _, known := p.types[p.baseOffset(header)]; !known {
			return nil, fmt.Errorf("the delta at offset %d comes before its base", header.Offset)
		}
		base, err := p.read(p.baseOffset(header))
		if err != nil {
			return nil, err
		}
		if data, err = packfile.PatchDelta(base, data); err != nil {
			return nil, err
		}
	}
	p.recent.Put(header.Offset, data)
	return data, nil
}
