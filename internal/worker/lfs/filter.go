package lfs

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// FilterCommand is the command of wbbot that calls [Filter].
const FilterCommand = "lfs-filter"

// FilterProcess returns the value of git's setting filter.lfs.process within a box.
// The filter finds content in fetched. If own is given, it also keeps new content there, so that a stash or a commit can be brought back.
func FilterProcess(fetched Store, own ...Store) string {
	command := []string{"wbbot", FilterCommand}
	for _, store := range append([]Store{fetched}, own...) {
		command = append(command, "'"+strings.ReplaceAll(string(store), "'", `'\''`)+"'")
	}
	return strings.Join(command, " ")
}

// Filter serves git's protocol for long-running filters, until git hangs up. It takes the arguments that [FilterProcess] wrote.
func Filter(args []string, stdin io.Reader, stdout io.Writer) error {
	f := filter{in: &packetReader{from: bufio.NewReader(stdin)}, out: packetWriter{bufio.NewWriter(stdout)}}
	for _, folder := range args {
		f.stores = append(f.stores, Store(folder))
	}
	for _, answer := range [][]string{{"git-filter-server", "version=2"}, {"capability=clean", "capability=smudge"}} {
		if _, err := f.in.lines(); err != nil {
			return fmt.Errorf("only git can call this: %w", err)
		}
		if err := f.out.lines(answer...); err != nil {
			return err
		}
	}
	for {
		request, err := f.in.lines()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = f.serve(request)
		}
		if err != nil {
			return err
		}
	}
}

type filter struct {
	stores []Store // the fetched objects, and maybe the run's own
	in     *packetReader
	out    packetWriter
}

// serve converts one file. Git reads no answer until it has written all of that.
func (f filter) serve(request []string) error {
	convert := f.smudge
	if slices.Contains(request, "command=clean") {
		convert = f.clean
	}
	result, err := convert(f.in.section())
	if err != nil {
		return err
	}
	defer result.Close()
	if err := f.out.lines("status=success"); err != nil {
		return err
	}
	if _, err := io.Copy(f.out, result); err != nil {
		return err
	}
	return errors.Join(f.out.lines(), f.out.lines()) // the end of the content, and no change to the status
}

// clean gives the pointer to a file's content. A pointer, or an empty file, stays as it is.
func (f filter) clean(file io.Reader) (io.ReadCloser, error) {
	head, err := io.ReadAll(io.LimitReader(file, MaxPointerBytes+1))
	if err != nil || len(head) == 0 || IsPointer(head) {
		return io.NopCloser(bytes.NewReader(head)), err
	}
	keep := measure
	if len(f.stores) > 1 {
		keep = f.stores[1].Put
	}
	object, err := keep(io.MultiReader(bytes.NewReader(head), file))
	if err == nil && len(f.stores) > 1 && f.stores[0].Has(object) {
		err = os.Remove(f.stores[1].Path(object)) // one copy is enough
	}
	return io.NopCloser(strings.NewReader(pointerTo(object))), err
}

// smudge gives the content that a pointer names. If no store has it, or the blob is no pointer, the blob stays as it is.
func (f filter) smudge(blob io.Reader) (io.ReadCloser, error) {
	content, err := io.ReadAll(blob)
	if object, isPointer := Parse(content); isPointer {
		if i := slices.IndexFunc(f.stores, func(s Store) bool { return s.Has(object) }); i >= 0 {
			return os.Open(f.stores[i].Path(object))
		}
	}
	return io.NopCloser(bytes.NewReader(content)), err
}
