package gitops

import (
	"bytes"
	"hash/maphash"
	"slices"
)

// A fingerprint counts a file's bytes by the piece that they are in. As in git, a piece is a line, or 64 bytes of one.
type fingerprint struct {
	pieces map[uint64]int
	size   int
	// unended is the length of a last piece that is short and has no line end. Only newer versions of git count it.
	unended int
}

const pieceBytes = 64

var pieceSeed = maphash.MakeSeed()

func newFingerprint(content []byte) fingerprint {
	f := fingerprint{pieces: map[uint64]int{}, size: len(content)}
	if !isBinary(content) {
		content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	}
	for line := range bytes.Lines(content) {
		for piece := range slices.Chunk(line, pieceBytes) {
			if len(piece) < pieceBytes && piece[len(piece)-1] != '\n' {
				f.unended = len(piece)
			} else {
				f.pieces[maphash.Bytes(pieceSeed, piece)] += len(piece)
			}
		}
	}
	return f
}

// A likeness is the share of the larger of two files that the other has too, from 0 to 1. Versions of git give a figure in this range.
type likeness struct{ least, most float64 }

func (f fingerprint) likeness(other fingerprint) likeness {
	larger := max(f.size, other.size)
	if 2*min(f.size, other.size) < larger {
		return likeness{}
	}
	shared := 0
	for piece, count := range f.pieces {
		shared += min(count, other.pieces[piece])
	}
	return likeness{float64(shared) / float64(larger), float64(shared+min(f.unended, other.unended)) / float64(larger)}
}
