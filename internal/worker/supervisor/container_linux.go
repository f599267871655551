package supervisor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	goruntime "runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"wbbot/internal/worker/runtime/syscalls"
)

// roleFiltered is the role of the supervisor that one with [RoleContainer] starts.
const roleFiltered = "filtered"

// takeRole does what [RoleVariable] asks for before serving, and returns the arguments that still apply.
func takeRole(args []string) ([]string, error) {
	switch os.Getenv(RoleVariable) {
	case roleFiltered:
		return nil, syscalls.Load()
	case RoleOffline:
		return args, goOffline()
	default:
		return args, nil
	}
}

// beFirstProcess has a second supervisor serve the worker, and collects the container's orphans. It returns,
// which ends the container, when the second has ended or the worker has gone. No process in the container can stop it.
func beFirstProcess(args []string) error {
	control, err := connect(args)
	if err != nil {
		return fmt.Errorf("reach the worker: %w", err)
	}
	socket, err := control.File()
	if err != nil {
		return err
	}
	second, err := startSecond(socket)
	if err != nil {
		return err
	}
	// Or a process of the same user could attach to this one, which has no filter.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	ended := make(chan error, 2)
	go func() { ended <- reapUntil(second) }()
	go func() { ended <- awaitHangUp(socket) }()
	return <-ended
}

// startSecond returns the ID of the started supervisor.
func startSecond(socket *os.File) (pid int, err error) {
	var uid, gid int
	if _, err := fmt.Sscanf(os.Getenv(AccountVariable), "%d:%d", &uid, &gid); err != nil {
		return 0, fmt.Errorf("read %s: %w", AccountVariable, err)
	}
	// Unlike os.Args, this includes the dynamic loader, if that started the program.
	line, err := os.ReadFile("/proc/self/cmdline")
	if err != nil {
		return 0, err
	}
	args := strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
	start := func(attributes *syscall.SysProcAttr) (int, error) {
		cmd := &exec.Cmd{Path: args[0], Args: args, Env: []string{RoleVariable + "=" + roleFiltered}, Stdin: socket, Stderr: os.Stderr, SysProcAttr: attributes}
		if err := cmd.Start(); err != nil {
			return 0, err
		}
		return cmd.Process.Pid, nil
	}
	if os.Getuid() == 0 {
		// In a user namespace, root's files belong to an ordinary user. The engine's own way to that copies the whole image.
		as := func(id int) []syscall.SysProcIDMap {
			return []syscall.SysProcIDMap{{ContainerID: id, HostID: 0, Size: 1}}
		}
		if pid, err := start(&syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: as(uid), GidMappings: as(gid)}); err == nil {
			return pid, nil
		}
	}
	// The engine allows no such namespace, or none is needed. Capabilities belong to a thread, and a child gets its thread's.
	goruntime.LockOSThread()
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &new([2]unix.CapUserData)[0]); err != nil {
		return 0, fmt.Errorf("give up capabilities: %w", err)
	}
	return start(nil)
}

func reapUntil(last int) error {
	for {
		if pid, err := syscall.Wait4(-1, nil, 0, nil); pid == last || err != nil && !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

func awaitHangUp(socket *os.File) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	return raw.Control(func(descriptor uintptr) {
		for err := error(syscall.EINTR); errors.Is(err, syscall.EINTR); {
			_, err = unix.Poll([]unix.PollFd{{Fd: int32(descriptor), Events: unix.POLLRDHUP}}, -1)
		}
	})
}
