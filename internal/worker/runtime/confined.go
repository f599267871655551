package runtime

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"wbbot/internal/worker/inside"
	"wbbot/internal/worker/supervisor"
)

// This file has what looks the same from within bubblewrap and from within a container.

// OwnProgramFolder is where a confined process finds this program.
const OwnProgramFolder = "/run/wbbot/bin"

// Hostname is the name of a confined process's machine.
const Hostname = "sandbox"

// Account returns the user and the group of a confined process. They are the worker's, unless that is root.
func Account() (uid, gid int) {
	return cmp.Or(os.Getuid(), supervisor.OrdinaryID), cmp.Or(os.Getgid(), supervisor.OrdinaryID)
}

// EtcFiles names the files that [Box.WriteEtc] provides for /etc.
var EtcFiles = []Folder{"passwd", "group", "hosts"}

// WriteEtc gives the box an account and a host name. Some programs, such as Java, take the home folder from the account.
func (b *Box) WriteEtc() error {
	uid, gid := Account()
	return errors.Join(
		b.Provide("passwd", fmt.Appendf(nil, "agent:x:%d:%d::/%s:/bin/sh\nroot:x:0:0::/%[3]s:/bin/sh\n", uid, gid, Home)),
		b.Provide("group", fmt.Appendf(nil, "agent:x:%d:\nroot:x:0:\n", gid)),
		b.Provide("hosts", []byte("127.0.0.1 localhost "+Hostname+"\n::1 localhost\n")),
	)
}

// Provide puts a file beside the box's folders. A process that is already using it never sees it half written.
func (b *Box) Provide(name Folder, content []byte) error {
	path := b.Outside(name)
	if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, content) {
		return nil
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "draft-")
	if err != nil {
		return err
	}
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// RelayGateway is the gateway of a runtime whose processes have no network. It wraps
// a process in wbbot relay, which passes a port of the process's own on to the box's socket.
func RelayGateway(box *Box) (Gateway, error) {
	listener, socket, err := box.Listen()
	const address, direct = "http://" + inside.RelayAddress, "localhost,127.0.0.1,::1"
	return Gateway{Listener: listener, URL: address, Wrapper: []string{"wbbot", "relay"}, IsProxy: true, Env: []string{
		inside.SocketVariable + "=" + socket,
		"HTTPS_PROXY=" + address, "https_proxy=" + address, "HTTP_PROXY=" + address, "http_proxy=" + address, "NO_PROXY=" + direct, "no_proxy=" + direct,
	}}, err
}
