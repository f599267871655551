package environment

import (
	"context"
	"fmt"
	"strings"

	"wbbot/internal/worker/runner"
	"wbbot/internal/worker/runtime"
)

// WarningIncomplete is the code of a warning that the run did without a part of its environment.
const WarningIncomplete = "environment_incomplete"

// forRunner is the environment of the run's own box.
type forRunner struct {
	*Environment
	box        *runtime.Box
	inOwnImage bool
	onDefault  bool // the checkout is the default branch's tip
	notes      []string
}

// ForRunner returns the environment of the run's own box, once that is filled. inOwnImage says that the box is in a Workbench's image.
func (e *Environment) ForRunner(box *runtime.Box, filled Filled, inOwnImage bool) runner.Environment {
	r := &forRunner{Environment: e, box: box, inOwnImage: inOwnImage, onDefault: filled.Commit.ID == filled.DefaultTip.ID}
	switch {
	case filled.SetupFailure != nil:
		r.doWithout("Dependencies may be missing or out of date: for this checkout, ", filled.SetupFailure)
	case len(filled.Dropped) > 0:
		lack := fmt.Sprintf("The run lacks %q, which environment.setup made: only what git ignores is kept. Add that to .gitignore on the default branch.", filled.Dropped)
		e.Host.Warn(WarningIncomplete, lack)
		r.notes = append(r.notes, lack+" The setup was:\n"+runner.Quote(e.Setup))
	case e.Setup != "":
		r.notes = append(r.notes, "The project's setup has run, so its dependencies are in place. It was:\n"+runner.Quote(e.Setup))
	}
	if box.HasLayers(runtime.Workspace) {
		r.notes = append(r.notes, "Move a folder of the checkout with mv, not git mv, which fails on this file system.")
	}
	if len(e.Verify) > 0 {
		r.notes = append(r.notes, "If you change files, wbbot runs these checks on a fresh checkout with your patch, "+
			"which has nothing else that you installed or built:\n"+runner.Quote(strings.Join(e.Verify, "\n")))
	}
	return r
}

func (r *forRunner) doWithout(lead string, failure *Failure) {
	r.Host.Warn(WarningIncomplete, lead+failure.Summary()+". The transcript has its output.")
	r.notes = append(r.notes, fmt.Sprintf("%s%s. Its command, and the end of its output:\n%s\n%s",
		lead, failure.Summary(), runner.Quote(failure.Command), runner.Quote(failure.Output)))
}

func (r *forRunner) Open(ctx context.Context, view runtime.Process) (runtime.Sandbox, error) {
	sandbox, err := r.sandboxOf(ctx, r.box, view)
	if err != nil {
		return nil, err
	}
	err = r.start(ctx, r.box, sandbox)
	switch failure := AsFailure(err); {
	case failure != nil && r.inOwnImage: // the repository's command was not written for it
		r.doWithout("The project's services are not running: in the Workbench's image, ", failure)
	case failure != nil && !r.onDefault:
		sandbox.Close()
		return nil, fmt.Errorf("with the default branch's config on this branch's files, which may be older, %w", err)
	case err != nil:
		sandbox.Close()
		return nil, err
	case r.Start != "":
		r.notes = append(r.notes, fmt.Sprintf("The project's services are running, with their output in ~/%s. They were started by:\n%s",
			StartLog, runner.Quote(r.Start)))
	}
	return sandbox, nil
}

func (r *forRunner) Notes() []string { return r.notes }
