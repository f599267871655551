package inside

import (
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"sync"

	"wbbot/internal/worker/supervisor"
)

// RelayAddress is where [Relay] listens, in the sandbox's own network.
const RelayAddress = "127.0.0.1:19471"

// Relay runs a program that knows only TCP, and passes its connections to [RelayAddress] on to the run's socket.
// It returns the program's exit status.
func Relay(ctx context.Context, args []string) (status int, err error) {
	listener, err := net.Listen("tcp", RelayAddress)
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go pass(near)
		}
	}()
	program := exec.CommandContext(ctx, args[0], args[1:]...)
	program.Stdin, program.Stdout, program.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := program.Run(); program.ProcessState == nil {
		return 0, err
	}
	return supervisor.ExitStatus(program.ProcessState), nil
}

func pass(near net.Conn) {
	defer near.Close()
	if far, err := net.Dial("unix", os.Getenv(SocketVariable)); err == nil {
		defer far.Close()
		Splice(near, far)
	}
}

// Splice copies each connection to the other until both have ended.
func Splice(a, b net.Conn) {
	var copying sync.WaitGroup
	for from, to := range map[net.Conn]net.Conn{a: b, b: a} {
		copying.Go(func() {
			_, err := io.Copy(to, from)
			if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil {
				_ = half.CloseWrite()
			} else {
				_ = to.Close()
			}
		})
	}
	copying.Wait()
}
