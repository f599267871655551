package supervisor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// goOffline prepares the new namespaces of [RoleOffline].
func goOffline() error {
	return errors.Join(raiseLoopback(), protectFiles(filepath.SplitList(os.Getenv(WritableVariable))))
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return os.NewSyscallError("bring up the loopback interface", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

// protectFiles makes all read-only but some folders, /run and the kernel's own file systems. Before Linux 5.12 it cannot.
func protectFiles(writable []string) error {
	writable = append([]string{"/run"}, writable...)
	for _, dir := range writable {
		if err := unix.Mount(dir, dir, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
			return fmt.Errorf("keep %s writable: %w", dir, err)
		}
	}
	writable = append(writable, "/proc", "/sys", "/dev")
	mounts, err := procfs.GetMounts()
	for _, mount := range mounts {
		point := mountEscapes.Replace(mount.MountPoint)
		if !slices.ContainsFunc(writable, func(dir string) bool { return strings.HasPrefix(point+"/", dir+"/") }) {
			// What cannot be reached cannot be written to either.
			_ = unix.MountSetattr(unix.AT_FDCWD, point, unix.AT_NO_AUTOMOUNT, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
		}
	}
	return err
}

var mountEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
