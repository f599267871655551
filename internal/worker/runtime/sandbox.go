package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"

	"wbbot/internal/worker/supervisor"
)

// Sandbox runs the processes of a run.
type Sandbox interface {
	// Run runs a process to its end, as [Runtime.Run] does.
	Run(ctx context.Context, p Process) error
	// Close returns once all that the processes left running has ended.
	Close()
}

// Separate returns the sandbox in which each process is on its own, and leaves nothing running.
func (b *Box) Separate() Sandbox { return separate{b} }

type separate struct{ *Box }

func (separate) Close() {}

// shared is one process of the runtime's, a supervisor, which starts all others.
type shared struct {
	control *net.UnixConn
	stop    context.CancelFunc
	ended   chan struct{}
	cause   error // read only once it has ended
}

// Share returns a sandbox whose processes have one network and one /tmp, and in which what they leave running goes on.
// They all see what view does. It lasts until ctx ends or it is closed.
func (b *Box) Share(ctx context.Context, view Process) (Sandbox, error) {
	control, given, err := supervisor.Pair()
	if err != nil {
		return nil, err
	}
	s := &shared{control: control, ended: make(chan struct{})}
	ctx, s.stop = context.WithCancel(ctx)
	var said Tail
	view.Args, view.Env, view.Stdin, view.Stdout, view.Stderr = []string{"wbbot", supervisor.Name}, nil, given, nil, &said
	go func() {
		defer close(s.ended)
		s.cause = b.Run(ctx, view)
		if status, exited := Exited(s.cause); exited {
			s.cause = fmt.Errorf("%w: %s", supervisor.ErrGone, cmp.Or(said.String(), status.Error()))
		}
		_, _ = given.Close(), control.Close()
	}()
	return s, nil
}

func (s *shared) Run(ctx context.Context, p Process) error {
	status, err := supervisor.Run(ctx, s.control, supervisor.Command{Args: p.Args, Env: p.Env, Inherit: true},
		supervisor.Streams{Stdin: p.Stdin, Stdout: p.Stdout, Stderr: p.Stderr})
	if errors.Is(err, supervisor.ErrGone) {
		_ = s.control.Close() // it ends the supervisor, if only this process's socket was lost
		<-s.ended
		return s.cause
	}
	return cmp.Or(err, Exit(status))
}

func (s *shared) Close() {
	s.stop()
	<-s.ended
}
