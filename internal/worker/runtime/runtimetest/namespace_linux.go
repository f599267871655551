package runtimetest

import "syscall"

// enterUserNamespace gives EPERM under the filter. Without it the kernel says EINVAL, since a Go program has threads.
func enterUserNamespace() error { return syscall.Unshare(syscall.CLONE_NEWUSER) }
