package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// ErrGone means that the supervisor ended before a process's exit status came.
var ErrGone = errors.New("the sandbox ended early")

// outputGrace is how long a process's children may hold its output open after it has ended.
const outputGrace = time.Second

// Streams are a process's. A file is passed as it is. Any may be nil.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Pair returns a connected socket: the worker's end, and the one for the supervisor's standard input.
func Pair() (*net.UnixConn, *os.File, error) {
	syscall.ForkLock.RLock() // or a child that starts now would inherit them
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	own, err := unixConn(os.NewFile(uintptr(ends[0]), "socket"))
	return own, os.NewFile(uintptr(ends[1]), "socket"), err
}

// Run has the supervisor at the other end of control run a command, and returns its exit status.
// When ctx ends, the command's process group is killed. What a command leaves running lasts as long as the sandbox.
func Run(ctx context.Context, control *net.UnixConn, command Command, streams Streams) (status int, err error) {
	conn, far, err := Pair()
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	p := &pipes{given: []*os.File{far}}
	defer p.finish()
	stdin, stdout := p.input(streams.Stdin), p.output(streams.Stdout)
	stderr := stdout
	if streams.Stderr != streams.Stdout {
		stderr = p.output(streams.Stderr)
	}
	if p.err != nil {
		return 0, p.err
	}
	_, _, err = control.WriteMsgUnix([]byte{0}, syscall.UnixRights(int(far.Fd()), int(stdin.Fd()), int(stdout.Fd()), int(stderr.Fd())), nil)
	p.closeGiven()
	if err != nil || json.NewEncoder(conn).Encode(command) != nil || json.NewDecoder(io.LimitReader(conn, 100)).Decode(&status) != nil {
		return 0, cmp.Or(context.Cause(ctx), ErrGone)
	}
	return status, nil
}

// pipes connects a process to readers and writers that are not files.
type pipes struct {
	given   []*os.File // the process's ends
	inputs  []*os.File // the worker's ends
	outputs []*os.File
	copying sync.WaitGroup
	err     error
}

func (p *pipes) open() (read, write *os.File) {
	read, write, err := os.Pipe()
	p.err = errors.Join(p.err, err)
	return read, write
}

func (p *pipes) input(from io.Reader) *os.File {
	if file, isFile := from.(*os.File); isFile {
		return file
	}
	read, write := p.open()
	p.given, p.inputs = append(p.given, read), append(p.inputs, write)
	go func() {
		defer write.Close()
		if from != nil {
			_, _ = io.Copy(write, from) // a process need not read it all
		}
	}()
	return read
}

func (p *pipes) output(to io.Writer) *os.File {
	if file, isFile := to.(*os.File); isFile {
		return file
	}
	read, write := p.open()
	p.given, p.outputs = append(p.given, write), append(p.outputs, read)
	p.copying.Go(func() {
		_, _ = io.Copy(cmp.Or(to, io.Discard), read)
		// A server that the process left running must not be killed, or blocked, by a pipe that nobody reads.
		go func() {
			defer read.Close()
			_ = read.SetReadDeadline(time.Time{})
			_, _ = io.Copy(io.Discard, read)
		}()
	})
	return write
}

func (p *pipes) closeGiven() {
	for _, file := range p.given {
		_ = file.Close()
	}
}

// finish returns once nothing more is written to the caller's writers.
func (p *pipes) finish() {
	p.closeGiven()
	for _, file := range p.inputs {
		_ = file.Close()
	}
	cutOff := time.AfterFunc(outputGrace, func() {
		for _, file := range p.outputs {
			_ = file.SetReadDeadline(time.Now())
		}
	})
	defer cutOff.Stop()
	p.copying.Wait()
}
