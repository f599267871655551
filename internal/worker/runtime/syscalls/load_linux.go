package syscalls

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Load puts this process, and all that it will start, under the filter. It must already be barred from new privileges.
func Load() error {
	program, err := Program()
	if err != nil {
		return err
	}
	filter := unix.SockFprog{Len: uint16(len(program) / unix.SizeofSockFilter), Filter: (*unix.SockFilter)(unsafe.Pointer(&program[0]))}
	const allThreads = unix.SECCOMP_FILTER_FLAG_TSYNC
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, allThreads, uintptr(unsafe.Pointer(&filter))); errno != 0 {
		return fmt.Errorf("filter system calls: %w", errno)
	}
	return nil
}
