// Package lfs does for a checkout what the program git-lfs would, which a worker need not have:
// it turns pointers into content, and content back into pointers.
package lfs

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"wbbot/internal/workerapi"
)

// MaxPointerBytes is the size above which a file is no pointer.
const MaxPointerBytes = 1024

const pointerFormat = "version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n"

var anyPointer = regexp.MustCompile(`^version https?://\S+\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\nsize (\d+)\s*$`)

// IsPointer also accepts the older and the extended forms, which [Parse] does not.
func IsPointer(content []byte) bool {
	return len(content) <= MaxPointerBytes && anyPointer.Match(content)
}

// Parse reads a pointer, if it is exactly the one that its content would give again. Otherwise git would take that content for a change.
func Parse(content []byte) (object workerapi.LFSObject, ok bool) {
	if !IsPointer(content) {
		return object, false
	}
	match := anyPointer.FindSubmatch(content)
	object.OID = string(match[1])
	object.Size, _ = strconv.ParseInt(string(match[2]), 10, 64) // the comparison below catches a failure
	return object, object.Size > 0 && pointerTo(object) == string(content)
}

func pointerTo(object workerapi.LFSObject) string {
	return fmt.Sprintf(pointerFormat, object.OID, object.Size)
}

// Store is a folder of objects, each named by its OID.
type Store string

// Path is where the store has an object, if it does.
func (s Store) Path(object workerapi.LFSObject) string { return filepath.Join(string(s), object.OID) }

// Has reports whether the store has an object, of its stated size.
func (s Store) Has(object workerapi.LFSObject) bool {
	info, err := os.Stat(s.Path(object))
	return err == nil && info.Size() == object.Size
}

// Put stores content under the OID that it turns out to have, so no object is ever wrong or in part.
func (s Store) Put(content io.Reader) (workerapi.LFSObject, error) {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return workerapi.LFSObject{}, err
	}
	file, err := os.CreateTemp(string(s), "partial-")
	if err != nil {
		return workerapi.LFSObject{}, err
	}
	defer os.Remove(file.Name())
	object, err := measure(io.TeeReader(content, file))
	if err := errors.Join(err, file.Close()); err != nil {
		return object, err
	}
	return object, os.Rename(file.Name(), s.Path(object))
}

func measure(content io.Reader) (workerapi.LFSObject, error) {
	hash := sha256.New()
	size, err := io.Copy(hash, content)
	return workerapi.LFSObject{OID: fmt.Sprintf("%x", hash.Sum(nil)), Size: size}, err
}
