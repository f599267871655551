package worker

import (
	"context"
	"maps"
	"slices"

	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/manifest"
	"wbbot/internal/worker/runner"
	"wbbot/internal/workerapi"
)

// Personal is what a personal worker has in place of the server's secrets and model keys.
type Personal struct {
	Secrets map[string]string
	// GrantsSecret reports whether a repository's environment may ask for one of them.
	GrantsSecret func(repository, secret string) bool
	Connections  []workerapi.Connection
	// OpenModel returns a proxy that adds the key of one of those connections to a run's calls.
	OpenModel func(workerapi.Model, workerapi.Account) ModelProxy
}

// ModelProxy makes one run's model calls.
type ModelProxy interface {
	Call(context.Context, workerapi.ModelCall) (workerapi.ModelReply, error)
	// Close returns once every call is charged. Its error is why the proxy has stopped the run, if it has.
	Close() error
}

func (p *Personal) describe(machine *workerapi.Machine) {
	machine.Secrets, machine.Connections = slices.Sorted(maps.Keys(p.Secrets)), p.Connections
}

// addSecrets fills in those that an assignment names.
func (p *Personal) addSecrets(a *workerapi.Assignment) error {
	a.Secrets, a.SetupSecrets = map[string]string{}, map[string]string{}
	granted := slices.DeleteFunc(slices.Clone(a.GrantedSecrets), func(name string) bool { return !p.GrantsSecret(a.Repository, name) })
	for _, name := range slices.Concat(a.OwnSecrets, granted) {
		if value := p.Secrets[name]; value != "" {
			a.Secrets[name] = value
		}
	}
	for _, name := range a.Environment.Secrets {
		if !p.GrantsSecret(a.Repository, name) {
			return workerapi.SecretNotGranted(workerapi.ByConfig, name, a.Repository, "the worker")
		}
		a.SetupSecrets[name] = p.Secrets[name]
	}
	return nil
}

// checkGrants fails a repository's own Workbench that needs a secret which this personal worker withholds.
func (e *execution) checkGrants(wanted *manifest.Manifest) error {
	for _, name := range e.GrantedSecrets {
		if e.Secrets[name] == "" && workerapi.NeedsSecret(wanted, name) {
			return workerapi.SecretNotGranted(e.Workbench, name, e.Repository, "the worker")
		}
	}
	return nil
}

// openModel returns the run's way to its model: through the engine, unless the key is the worker's own.
func (e *execution) openModel(host runner.Host) (call workerapi.ModelCaller, closeModel func() error) {
	if !e.Model.Own || e.worker.Personal == nil {
		return e.engine.CallModel, func() error { return nil }
	}
	proxy := e.worker.Personal.OpenModel(e.Model, ownAccount{e, host})
	return proxy.Call, proxy.Close
}

// ownAccount counts a run's cost in its log.
type ownAccount struct {
	run  *execution
	host runner.Host
}

func (a ownAccount) Admit(context.Context) error {
	return workerapi.CheckRunCost(a.run.log.State().Usage, a.run.MaxCostUSD)
}

func (a ownAccount) Charge(_ context.Context, usage workbenches.Usage) error {
	a.host.Report(workbenches.EventUsageUpdated, workbenches.UsageData{Kind: workbenches.UsageDelta, Usage: usage})
	return nil
}
