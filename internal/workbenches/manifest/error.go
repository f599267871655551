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
	if err == nil {
		return nil
	}
	if joined, several := err.(interface{ Unwrap() []error }); several {
		var all []error
		for _, one := range joined.Unwrap() {
			all = append(all, Within(folder, one))
		}
		return errors.Join(all...)
	}
	if mistake, located := errors.AsType[*Error](err); located {
		return &Error{path.Join(folder, mistake.File), mistake.Line, mistake.Cause}
	}
	return &Error{File: folder, Cause: err.Error()}
}
