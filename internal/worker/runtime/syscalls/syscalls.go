// Package syscalls is the filter on a confined process's system calls. It denies
// the parts of the kernel that no build or test needs, and in which most of its flaws are found.
package syscalls

import (
	"encoding/binary"
	"fmt"
	"slices"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"
)

var denied = []string{
	"add_key", "request_key", "keyctl",
	"bpf", "perf_event_open", "userfaultfd", "fanotify_init", "lookup_dcookie", "syslog",
	"mount", "umount2", "pivot_root", "chroot", "open_tree", "move_mount", "fsopen", "fsconfig", "fsmount", "fspick", "mount_setattr",
	"setns", "open_by_handle_at", "quotactl", "quotactl_fd", "swapon", "swapoff",
	"init_module", "finit_module", "delete_module", "kexec_load", "kexec_file_load", "reboot", "acct",
	"settimeofday", "clock_settime", "iopl", "ioperm", "modify_ldt", "uselib", "vhangup",
}

// absent calls seem not to exist, so that programs fall back on older ones. A filter cannot read the flags of clone3.
var absent = []string{"io_uring_setup", "io_uring_enter", "io_uring_register", "clone3"}

// Linux's numbers, which package syscall has only when it is built for Linux.
const (
	deny       = seccomp.ActionErrno | 1  // EPERM
	noSuchCall = seccomp.ActionErrno | 38 // ENOSYS

	newUserNamespace = 0x10000000 // CLONE_NEWUSER, in which a process would have capabilities again
	typeIntoTerminal = 0x5412     // TIOCSTI
	controlConsole   = 0x541C     // TIOCLINUX
)

// Program returns the filter as the kernel takes it: instructions of eight bytes each.
func Program() ([]byte, error) {
	machine, err := arch.GetInfo("")
	if err != nil {
		return nil, fmt.Errorf("filter system calls: %w", err)
	}
	known := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { _, has := machine.SyscallNames[name]; return !has })
	}
	byName, err := (&seccomp.Policy{DefaultAction: seccomp.ActionAllow, Syscalls: []seccomp.SyscallGroup{
		{Action: deny, Names: known(denied)}, {Action: noSuchCall, Names: known(absent)},
	}}).Assemble()
	if err != nil {
		return nil, fmt.Errorf("filter system calls: %w", err)
	}
	raw, err := bpf.Assemble(slices.Concat(
		onlyArchitecture(machine),
		denyIf(machine.SyscallNames["clone"], 0, bpf.JumpBitsSet, newUserNamespace),
		denyIf(machine.SyscallNames["unshare"], 0, bpf.JumpBitsSet, newUserNamespace),
		denyIf(machine.SyscallNames["ioctl"], 1, bpf.JumpEqual, typeIntoTerminal),
		denyIf(machine.SyscallNames["ioctl"], 1, bpf.JumpEqual, controlConsole),
		byName,
	))
	if err != nil {
		return nil, fmt.Errorf("filter system calls: %w", err)
	}
	return binary.Append(nil, binary.NativeEndian, raw)
}

// The offsets in struct seccomp_data.
const numberAt, architectureAt, argumentsAt = 0, 4, 16

// onlyArchitecture refuses the 32-bit calls of a 64-bit machine. They have other numbers, and the library would allow them all.
func onlyArchitecture(machine *arch.Info) []bpf.Instruction {
	return []bpf.Instruction{
		bpf.LoadAbsolute{Off: architectureAt, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(machine.ID), SkipTrue: 1},
		bpf.RetConstant{Val: uint32(noSuchCall)},
	}
}

// denyIf tests the low half of an argument, on a little-endian machine. The kernel ignores the
// high half of an ioctl's request, so the library's comparison of all 64 bits could be evaded.
func denyIf(call int, argument uint32, test bpf.JumpTest, value uint32) []bpf.Instruction {
	return []bpf.Instruction{
		bpf.LoadAbsolute{Off: numberAt, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(call), SkipFalse: 3},
		bpf.LoadAbsolute{Off: argumentsAt + 8*argument, Size: 4},
		bpf.JumpIf{Cond: test, Val: value, SkipFalse: 1},
		bpf.RetConstant{Val: uint32(deny)},
	}
}
