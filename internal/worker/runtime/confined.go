package runtime

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"wbbot/internal/worker/inside"
)

// This file has what looks the same from within bubblewrap and from within a container.

// OwnProgramFolder is where a confined process finds this program.
const OwnProgramFolder = "/run/wbbot/bin"

// Hostname is the name of a confined process's machine.
const Hostname = "sandbox"

// Account returns the user and the group of a confined process. They are the worker's, unless that is root.
func Account() (uid, gid int) {
	const ordinary = 1000
	return cmp.Or(os.Getuid(), ordinary), cmp.Or(os.Getgid(), ordinary)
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
	return Gateway{Listener: listener, URL: relayURL, Wrapper: []string{"wbbot", "relay"}, IsProxy: true, Env: RelayEnv(socket)}, err
}

const relayURL = "http://" + inside.RelayAddress

// RelayEnv returns the variables that lead wbbot relay to a socket, and programs to the relay.
func RelayEnv(socket string) []string {
	const direct = "localhost,127.0.0.1,::1"
	return []string{
		inside.SocketVariable + "=" + socket,
		"HTTPS_PROXY=" + relayURL, "https_proxy=" + relayURL, "HTTP_PROXY=" + relayURL, "http_proxy=" + relayURL, "NO_PROXY=" + direct, "no_proxy=" + direct,
	}
}
