package manifest

import (
	"errors"
	"fmt"
	"path"
)

// Error is a mistake in a package.
type Error struct {
	File  string // empty for the package as a whole
	Line  int    // zero for the file as a whole
	Cause string
}

func (e *Error) Error() string {
	switch {
	case e.File == "":
		return e.Cause
	case e.Line == 0:
		return e.File + ": " + e.Cause
	default:
		return fmt.Sprintf("%s, line %d: %s", e.File, e.Line, e.Cause)
	}
}

// Within names the files in a package's mistakes by their paths through folder, where a person will look for them.
func Within(folder string, err error) error {
	var all []error
	for _, one := range parts(err) {
		if mistake, located := errors.AsType[*Error](one); located {
			all = append(all, &Error{path.Join(folder, mistake.File), mistake.Line, mistake.Cause})
		} else {
			all = append(all, &Error{File: folder, Cause: one.Error()})
		}
	}
	return errors.Join(all...)
}

// parts undoes [errors.Join].
func parts(err error) (all []error) {
	joined, several := err.(interface{ Unwrap() []error })
	if !several && err != nil {
		return []error{err}
	} else if several {
		for _, one := range joined.Unwrap() {
			all = append(all, parts(one)...)
		}
	}
	return all
}
