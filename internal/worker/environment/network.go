package environment

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"wbbot/internal/workbenches"
	"wbbot/internal/worker/egress"
	"wbbot/internal/worker/runner"
	"wbbot/internal/worker/runtime"
)

// maxHosts bounds the hosts that are remembered of one command.
const maxHosts = 1000

// network decides on the hosts beyond the operator's for commands that have nobody to ask.
type network struct {
	permits  func(host string) bool
	mu       sync.Mutex
	verdicts map[string]bool
}

func anyPublicHost() *network {
	return &network{permits: func(string) bool { return true }, verdicts: map[string]bool{}}
}

// knownHosts permits the hosts that the run was allowed, and those that the shared setup reached.
func (e *Environment) knownHosts() *network {
	e.mu.Lock()
	defer e.mu.Unlock()
	known := slices.Clone(e.allowed)
	if e.shared != nil {
		known = append(known, e.shared.Hosts...)
	}
	return &network{permits: func(host string) bool { return slices.Contains(known, host) }, verdicts: map[string]bool{}}
}

func (n *network) permit(_ context.Context, target egress.Target) (bool, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	permitted := n.permits(target.String())
	if len(n.verdicts) < maxHosts {
		n.verdicts[target.String()] = permitted
	}
	return permitted, nil
}

func (n *network) reached() []string { return n.with(true) }

func (n *network) with(verdict bool) []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(n.verdicts)), func(host string) bool { return n.verdicts[host] != verdict })
}

// withNetwork serves a box's proxy while work runs. Work gets the box's process, whose arguments are the start of any command.
func (e *Environment) withNetwork(ctx context.Context, box *runtime.Box, n *network, work func(runtime.Process) error) error {
	gateway, err := box.OpenGateway()
	if err != nil {
		return fmt.Errorf("open the sandbox's socket: %w", err)
	}
	defer gateway.Listener.Close()
	if gateway.IsProxy {
		ctx, stop := context.WithCancel(ctx)
		var serving sync.WaitGroup
		serving.Go(func() { egress.Serve(ctx, gateway.Listener, egress.Proxy{Hosts: e.Hosts, Permit: n.permit}.ServeHTTP) })
		defer serving.Wait()
		defer stop()
	}
	process := e.Process(box)
	process.Args, process.Env, process.Socket = gateway.Wrapper, append(process.Env, gateway.Env...), true
	err = work(process)
	if failure, denied := AsFailure(err), n.with(false); failure != nil && len(denied) > 0 {
		failure.Output += fmt.Sprintf("\nwbbot denied it access to %s, which this run has not been allowed.", strings.Join(denied[:min(len(denied), 5)], ", "))
	}
	return err
}

// Listening returns the run's host, for its runner. The hosts that it is allowed are then open to later commands too.
func (e *Environment) Listening() runner.Host { return listener{e.Host, e} }

type listener struct {
	runner.Host
	environment *Environment
}

func (l listener) Request(ctx context.Context, request workbenches.Request) (workbenches.Response, error) {
	response, err := l.Host.Request(ctx, request)
	if e := l.environment; err == nil && request.Action == workbenches.ActionNetwork && response.Word != string(workbenches.Reject) {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.allowed = append(e.allowed, request.Resources...)
	}
	return response, err
}
