package watch

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"slices"
)

// A cursor is the set of runs whose end the caller knows of. It holds no time,
// so no clock can make it skip a run or repeat one.
type cursor []fingerprint

// A fingerprint is short, because a model has to copy the cursor.
type fingerprint [4]byte

func fingerprintOf[Text string | []byte](text Text) fingerprint {
	sum := sha256.Sum256([]byte(text))
	return fingerprint(sum[:])
}

func (c cursor) has(runID string) bool { return slices.Contains(c, fingerprintOf(runID)) }

// String ends with a fingerprint of the rest, so that a bad copy is noticed.
func (c cursor) String() string {
	var data []byte
	for _, run := range c {
		data = append(data, run[:]...)
	}
	check := fingerprintOf(data)
	return base64.RawURLEncoding.EncodeToString(append(data, check[:]...))
}

func parseCursor(since string) (cursor, error) {
	data, _ := base64.RawURLEncoding.DecodeString(since) // what is not base64 fails the comparison
	var c cursor
	for size := len(fingerprint{}); len(data) > size; data = data[size:] {
		c = append(c, fingerprint(data))
	}
	if c.String() != since {
		return nil, errors.New("since is not a cursor that wait gave: pass it unchanged, or leave it out to start afresh")
	}
	return c, nil
}
