// Package plan decides whether a machine can do a run, and with which model, image and secrets. It does no I/O.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"wbbot/internal/engine/ledger"
	"wbbot/internal/engine/models"
	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/manifest"
	"wbbot/internal/workerapi"
)

// Planner has what the server brings to a run.
type Planner struct {
	Connections models.Connections
	Model       string             // of the bundled Workbenches; by default one that suits the connection
	Effort      workbenches.Effort // for a run that names none
	Secrets     map[string]string  // by the name in a manifest's env or an environment's secrets
	// GrantsSecret reports whether a repository's environment may ask for a secret. If it is nil, none may.
	GrantsSecret func(repository, secret string) bool
}

// Plan decides how a machine does a run. Its error lists all that the machine or the server lacks, and what to do about each.
func (p Planner) Plan(machine workerapi.Machine, personal bool, wanted *manifest.Manifest, order ledger.Order) (plan ledger.Placement, err error) {
	if machine.Fault != "" {
		return plan, errors.New(machine.Fault)
	}
	runner, known := machine.Runners[wanted.Runner]
	if !known {
		return plan, fmt.Errorf("the embedded engine has no %s runner, only: %s", wanted.Runner, strings.Join(slices.Sorted(maps.Keys(machine.Runners)), ", "))
	}
	secrets := p.serversSecrets()
	if plan.Personal = personal; personal {
		secrets = ownSecrets(machine)
	}
	plan.Image, err = chooseImage(machine, wanted, order)
	lacks := []error{err}
	if order.NeedsSandbox && !machine.Sandboxed && !personal {
		lacks = append(lacks, errors.New("the worker has no sandbox, so it runs a folder only for a key with the scope catalog:write"))
	}
	if len(runner.Providers) > 0 {
		plan.Model, err = p.model(machine, personal, wanted, order)
		lacks = append(lacks, err, checkServers(wanted))
	}
	if plan.Image == (workerapi.Image{}) { // what an image has, only the worker can tell
		if runner.Fault != "" {
			lacks = append(lacks, errors.New(runner.Fault))
		}
		lacks = append(lacks, checkPrograms(machine, wanted, order))
	}
	return plan, errors.Join(append(lacks, secrets.checkWorkbench(wanted, order), checkWorkspaces(wanted),
		secrets.checkSetup(order), checkRequirements(machine, wanted.Requirements, plan.Image))...)
}

// model prefers a personal worker's own key to the server's.
func (p Planner) model(machine workerapi.Machine, personal bool, wanted *manifest.Manifest, order ledger.Order) (workerapi.Model, error) {
	spoken := machine.Runners[wanted.Runner].Providers
	route, err := p.route(models.AsDescribed(machine.Connections), spoken, wanted, order)
	own := personal && err == nil
	if !own {
		route, err = p.route(p.Connections, spoken, wanted, order)
	}
	return workerapi.Model{Provider: route.Provider, ID: route.Model, Name: route.Name, Effort: cmp.Or(order.Effort, p.Effort), Own: own}, err
}

// route gives a bundled Workbench the run's or else the operator's choice of model, and any other its manifest's.
func (p Planner) route(through models.Connections, spoken []workerapi.Provider, wanted *manifest.Manifest, order ledger.Order) (models.Route, error) {
	if order.Version.Bundled {
		return through.ChooseDefault(cmp.Or(order.Model, p.Model), spoken, order.Connection)
	}
	if order.Model != "" && order.Model != wanted.Model.ID {
		return models.Route{}, fmt.Errorf("this Workbench names its own model, %s: only the bundled agents take another", wanted.Model.ID)
	}
	return through.Choose(*wanted.Model, spoken, order.Connection)
}

func checkServers(wanted *manifest.Manifest) error {
	if slices.ContainsFunc(wanted.MCPs, func(server manifest.MCP) bool { return server.Name == workerapi.ToolServer }) {
		return fmt.Errorf("the engine's own MCP server is named %s: rename this Workbench's", workerapi.ToolServer)
	}
	return nil
}

func checkWorkspaces(wanted *manifest.Manifest) error {
	var lacks []error
	for _, name := range slices.Sorted(maps.Keys(wanted.Workspaces)) {
		if wanted.Workspaces[name].IsRequired() {
			lacks = append(lacks, fmt.Errorf("this Workbench needs the workspace %s, and a run has only its repository", name))
		}
	}
	return errors.Join(lacks...)
}

func checkPrograms(machine workerapi.Machine, wanted *manifest.Manifest, order ledger.Order) error {
	needed := slices.Clone(wanted.Tools)
	if len(wanted.Skills) > 0 {
		needed = append(needed, machine.Runners[wanted.Runner].SkillPrograms...)
	}
	if order.Workspace.Repository != "" && !slices.Contains(needed, "git") {
		needed = append(needed, "git")
	}
	var lacks []error
	for _, program := range needed {
		if !slices.Contains(machine.Programs, program) {
			lacks = append(lacks, fmt.Errorf("this run needs the program %s: install it under /usr, or add its folder to WBBOT_SANDBOX_PATHS", program))
		}
	}
	return errors.Join(lacks...)
}

func checkRequirements(machine workerapi.Machine, needs *manifest.Requirements, image workerapi.Image) error {
	switch {
	case needs == nil:
		return nil
	case len(needs.OS) > 0 && !slices.Contains(needs.OS, machine.OS):
		return fmt.Errorf("this Workbench needs %s, and the worker runs %s", strings.Join(needs.OS, " or "), machine.OS)
	case len(needs.Arch) > 0 && !slices.Contains(needs.Arch, machine.Arch):
		return fmt.Errorf("this Workbench needs %s, and the worker is %s", strings.Join(needs.Arch, " or "), machine.Arch)
	case needs.CPU != nil && *needs.CPU > machine.CPUs:
		return fmt.Errorf("this Workbench needs %g CPUs, and the worker has %g", *needs.CPU, machine.CPUs)
	case needs.MemoryGB != nil && *needs.MemoryGB > machine.RunMemoryGB:
		return fmt.Errorf("this Workbench needs %g GB of memory, and a run here has %g", *needs.MemoryGB, machine.RunMemoryGB)
	case needs.DiskGB != nil && machine.DiskGB != nil && *needs.DiskGB > *machine.DiskGB:
		return fmt.Errorf("this Workbench needs %g GB of disk, and the worker has %g", *needs.DiskGB, *machine.DiskGB)
	case needs.GPU && len(machine.GPUs) == 0:
		return errors.New("this Workbench needs a GPU, and the worker has none")
	case needs.GPU && (machine.Sandboxed || image != workerapi.Image{}):
		return errors.New("this Workbench needs a GPU, which a run gets only outside a sandbox or an image: start a worker with WBBOT_RUNTIME=host")
	default:
		return nil
	}
}
