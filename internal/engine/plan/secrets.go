package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"wbbot/internal/engine/ledger"
	"wbbot/internal/workbenches/manifest"
	"wbbot/internal/workerapi"
)

// GiveSecrets adds to an assignment the secrets that its Workbench and its environment list, as far as they are set and granted.
// A personal worker gets only the names, and fills in its own.
func (p Planner) GiveSecrets(a *workerapi.Assignment, order ledger.Order, personal bool) {
	listed := order.Version.Env
	if order.NoSecrets {
		listed = nil
	}
	a.Secrets, a.SetupSecrets = map[string]string{}, map[string]string{}
	switch {
	case personal && order.Version.Holder != "":
		a.GrantedSecrets = listed
		return
	case personal:
		a.OwnSecrets = listed
		return
	}
	for _, name := range listed {
		if value := p.Secrets[name]; value != "" && p.serversSecrets().mayGive(order, name) {
			a.Secrets[name] = value
		}
	}
	for _, name := range order.Environment.Secrets {
		if p.serversSecrets().checkSetupSecret(order.Workspace.Repository, name) == nil {
			a.SetupSecrets[name] = p.Secrets[name]
		}
	}
}

// secretSource is the server, or a personal worker.
type secretSource struct {
	where  string
	has    func(name string) bool
	grants func(repository, name string) bool
}

func (p Planner) serversSecrets() secretSource {
	return secretSource{
		where:  "the server",
		has:    func(name string) bool { return p.Secrets[name] != "" },
		grants: func(repository, name string) bool { return p.GrantsSecret != nil && p.GrantsSecret(repository, name) },
	}
}

func ownSecrets(machine workerapi.Machine) secretSource {
	return secretSource{
		where:  "the worker",
		has:    func(name string) bool { return slices.Contains(machine.Secrets, name) },
		grants: func(string, string) bool { return true }, // the worker checks that itself
	}
}

// mayGive holds a repository's own Workbench to the secrets that the run's repository is granted.
func (s secretSource) mayGive(order ledger.Order, name string) bool {
	return order.Version.Holder == "" || s.grants(order.Workspace.Repository, name)
}

func (s secretSource) checkWorkbench(wanted *manifest.Manifest, order ledger.Order) error {
	var lacks []error
	for _, name := range slices.Sorted(maps.Keys(wanted.Env)) {
		switch {
		case !workerapi.NeedsSecret(wanted, name):
		case order.NoSecrets && order.Version.Sent:
			lacks = append(lacks, fmt.Errorf("this Workbench needs the secret %s, and this run gets none: use a key with the scope catalog:write, or make the secret optional", name))
		case order.NoSecrets:
			lacks = append(lacks, fmt.Errorf("this Workbench needs the secret %s, and this run gets none: start it with a comment, or make the secret optional", name))
		case !s.mayGive(order, name): // first, so that a repository cannot find out which secrets the server has
			lacks = append(lacks, workerapi.SecretNotGranted(order.Version.Reference(), name, order.Workspace.Repository, s.where))
		case !s.has(name):
			lacks = append(lacks, fmt.Errorf("this Workbench needs the secret %s: set WBBOT_SECRET_%[1]s on %s", name, s.where))
		}
	}
	return errors.Join(lacks...)
}

// checkSetup says which of the secrets in a repository's config it cannot have, and what to do about each.
func (s secretSource) checkSetup(order ledger.Order) error {
	var lacks []error
	for _, name := range order.Environment.Secrets {
		lacks = append(lacks, s.checkSetupSecret(order.Workspace.Repository, name))
	}
	return errors.Join(lacks...)
}

// checkSetupSecret looks at the grant first, so that a repository cannot find out which secrets the server has.
func (s secretSource) checkSetupSecret(repository, name string) error {
	switch {
	case !s.grants(repository, name):
		return workerapi.SecretNotGranted(workerapi.ByConfig, name, repository, s.where)
	case !s.has(name):
		return fmt.Errorf("the repository's config asks for the secret %s, which has no value: set WBBOT_SECRET_%[1]s on %s", name, s.where)
	default:
		return nil
	}
}
