package runtime

import (
	"errors"
	"fmt"
)

// ExitError is the exit status, other than zero, with which a process ended.
type ExitError int

func (e ExitError) Error() string { return fmt.Sprint("exit status ", int(e)) }

// Exit returns the error for an exit status, which is nil for zero.
func Exit(status int) error {
	if status == 0 {
		return nil
	}
	return ExitError(status)
}

// Exited returns the status of a process whose run gave err. It reports false if the process was stopped, or never started.
func Exited(err error) (status ExitError, exited bool) {
	status, exited = errors.AsType[ExitError](err)
	return status, exited || err == nil
}
