package api

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"wbbot/internal/engine/ledger"
	"wbbot/internal/workbenches"
	"wbbot/internal/workerapi"
)

const maxKeyCharacters = 200

var (
	repositoryName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]{0,99}/[A-Za-z0-9._-]{1,100}$`)
	branchName     = regexp.MustCompile(`^[A-Za-z0-9._-]{1,100}$`)
	commitID       = regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)
	// notInRef is what git allows in no ref's name. It keeps a ref from being read as a refspec.
	notInRef = regexp.MustCompile(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|^/|[./]$`)
)

func (s *Server) createRun(c call) error {
	wanted, err := read[workbenches.RunRequest](c, maxBodyBytes+maxPushBytes)
	if err != nil {
		return err
	}
	if wanted.Workbench.Package == nil && c.ContentLength > maxBodyBytes { // the rest of the limit is for a package
		return tooLarge(maxBodyBytes)
	}
	if err := checkRunRequest(wanted); err != nil {
		return err
	}
	// A repeat gives the first run even if it would be refused now.
	run, err := s.Ledger.Ordered(c.Context(), c.key.Name, wanted.IdempotencyKey)
	if errors.Is(err, ledger.ErrNoRun) {
		run, err = s.admit(c, wanted)
	}
	if err != nil {
		return err
	}
	// A key may have been replaced by a narrower one of the same name.
	if err := c.checkCovers(run.Order.Workspace.Repository); err != nil {
		return err
	}
	return s.replyWithRun(c, http.StatusCreated, run)
}

func checkRunRequest(wanted workbenches.RunRequest) error {
	switch {
	case wanted.Workbench.VersionID == "" && wanted.Workbench.Package == nil && !strings.Contains(wanted.Workbench.Name, "/"):
		return invalid(`workbench must be "org/name" or {"version_id": "…"}`)
	case wanted.MaxMinutes < 0 || wanted.MaxMinutes > workbenches.MaxMinutes:
		return invalid("max_minutes must be from 1 to %d", workbenches.MaxMinutes)
	case wanted.MaxCostUSD < 0:
		return invalid("max_cost_usd must be above zero")
	case wanted.Model != "" && !workbenches.IsModel(wanted.Model):
		return invalid("model must look like lab/model")
	case wanted.Effort != "" && !slices.Contains(workbenches.Efforts, wanted.Effort):
		return invalid("effort must be one of %v", workbenches.Efforts)
	case wanted.DiffBase != "" && !commitID.MatchString(wanted.DiffBase):
		return invalid("diff_base must be a commit's whole ID")
	case wanted.SessionID != "" && wanted.Continues != "":
		return invalid("pass session_id or continues, not both")
	}
	return cmp.Or(
		checkText("task", wanted.Task, workbenches.MaxTaskCharacters),
		checkText("idempotency_key", wanted.IdempotencyKey, maxKeyCharacters),
		checkWorkspace(wanted.Workspace),
		checkMerge(wanted),
	)
}

func checkMerge(wanted workbenches.RunRequest) error {
	switch base := wanted.BaseBranch; {
	case len(base) > 255 || notInRef.MatchString(base) || base == "HEAD":
		return invalid("base_branch must be a branch's name")
	case wanted.Merge != "" && !commitID.MatchString(wanted.Merge):
		return invalid("merge must be a commit's whole ID")
	case wanted.Merge != "" && base == "":
		return invalid("merge needs base_branch, the branch that has that commit")
	default:
		return nil
	}
}

func checkWorkspace(w *workbenches.Workspace) error {
	switch {
	case w == nil:
		return nil
	case !repositoryName.MatchString(w.Repository) || strings.HasSuffix(w.Repository, "/.") || strings.HasSuffix(w.Repository, "/.."):
		return invalid("workspace.repository must look like owner/name")
	case len(w.Ref) > 255 || notInRef.MatchString(w.Ref):
		return invalid("workspace.ref must be a branch, a tag or a commit ID")
	case w.Branch != "" && (!branchName.MatchString(w.Branch) || notInRef.MatchString(w.Branch) || strings.HasPrefix(w.Branch, "wbs_")):
		return invalid("workspace.branch must be a valid git name of up to 100 letters, digits and . _ -, not starting with wbs_")
	default:
		return nil
	}
}

func (c call) checkCovers(repository string) error {
	if !c.key.Covers(repository) {
		return refuse(http.StatusForbidden, workbenches.CodeForbidden, "this key may not use %s; create one with --repo %[1]s", repository)
	}
	return nil
}

func (s *Server) admit(c call, wanted workbenches.RunRequest) (ledger.Run, error) {
	ctx := c.Context()
	order := ledger.Order{
		Caller: c.key.Name, IdempotencyKey: wanted.IdempotencyKey, Task: wanted.Task, Worker: wanted.Worker,
		Connection: wanted.Connection, MaxCostUSD: wanted.MaxCostUSD, Model: wanted.Model, Effort: wanted.Effort,
		DiffBase: wanted.DiffBase, BaseBranch: wanted.BaseBranch, Merge: wanted.Merge, NoSecrets: wanted.NoSecrets, Context: wanted.Context,
		Workspace: *cmp.Or(wanted.Workspace, &workbenches.Workspace{}), MaxMinutes: cmp.Or(wanted.MaxMinutes, workbenches.DefaultMinutes),
	}
	err := c.checkCovers(order.Workspace.Repository)
	if err != nil {
		return ledger.Run{}, err
	}
	if order.Context != "" && !c.key.IsServer() {
		return ledger.Run{}, errContextIsTheBots
	}
	if order, err = s.withVersion(c, wanted, order); err != nil {
		return ledger.Run{}, err
	}
	if order.BaseBranch != "" && order.Workspace.Repository == "" {
		return ledger.Run{}, invalid("base_branch needs a workspace")
	}
	if order.Environment, err = s.environment(c, order.Workspace.Repository); err != nil {
		return ledger.Run{}, err
	}
	if order.Runtime, err = s.Queue.Check(ctx, order); err != nil {
		return ledger.Run{}, err
	}
	if wanted.Project != "" {
		project, err := s.Ledger.Project(ctx, wanted.Project)
		if err != nil {
			return ledger.Run{}, err
		}
		order.Project = &project
	}
	return s.Ledger.Create(ctx, order)
}

// environment is read for every run, the next of a session too. If it cannot be read just now, the caller is
// told to try again: to go ahead without it would leave the run's patch unchecked.
func (s *Server) environment(c call, repository string) (workerapi.Environment, error) {
	if repository == "" {
		return workerapi.Environment{}, nil
	}
	environment, err := s.Environment(c.Context(), repository)
	if err != nil && !workbenches.IsRefusal(err) {
		s.logFault(c, err)
		err = refuse(http.StatusServiceUnavailable, "unavailable", "the config of %s cannot be read just now; try again", repository)
	}
	return environment, err
}
