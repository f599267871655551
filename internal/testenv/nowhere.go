package testenv

import (
	"net"
	"testing"
)

// Nowhere returns a loopback host:port that hangs up on every caller. The test owns it, so no other program is ever reached.
func Nowhere(t testing.TB) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			_ = caller.Close()
		}
	}()
	return listener.Addr().String()
}
