package worker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"wbbot/internal/workbenches"
	"wbbot/internal/worker/collect"
	"wbbot/internal/worker/conversation"
	"wbbot/internal/worker/eventlog"
	"wbbot/internal/worker/memory"
	"wbbot/internal/worker/redact"
	"wbbot/internal/worker/runtime"
	"wbbot/internal/worker/verify"
	"wbbot/internal/workerapi"
)

// handBackTimeout bounds taking a run's patch, and sending it to the engine.
const handBackTimeout = 10 * time.Minute

// execution is one run on this worker, under one claim.
type execution struct {
	workerapi.Assignment
	worker  *Worker
	engine  *workerapi.Run
	box     *runtime.Box
	log     *eventlog.Log
	secrets redact.Secrets
	checks  *verify.Report

	warnings []workbenches.Warning // for the outcome
}

// execute runs an assignment and hands the run back to the engine. Its error means only that the handing back failed.
func (w *Worker) execute(accepting, working context.Context, assignment workerapi.Assignment) (err error) {
	id := assignment.Claim.RunID
	e := &execution{
		Assignment: assignment, worker: w, engine: w.engine.Run(assignment.Claim), box: w.box(id),
		secrets: secretsOf(assignment), checks: verify.NewReport(assignment.Environment.Verify),
	}
	defer e.box.Unmount()
	if e.log, err = eventlog.Open(w.home.unsent(id), e.Claim, e.History, e.engine.SendEvents); err != nil {
		return e.engine.End(working, workerapi.End{Ending: workerapi.EndingOf(err)})
	}
	defer e.log.Close()
	if e.Interrupted {
		if err := e.box.Mount(working); err != nil { // its files would look deleted
			e.worker.Logger.Error("cannot read the files of an interrupted run", "run", id, "error", err)
			return e.handBack(working, workerapi.Interrupted, false)
		}
		// If nothing has happened since the outcome was saved, the box holds only a replay that had not caught up.
		unsaved := e.log.State().Cursor > 0 && (!e.History.OutcomeSaved || e.log.HasUnsent())
		return e.handBack(working, workerapi.Interrupted, unsaved && e.box.Exists())
	}
	hasWork, cause := e.run(accepting, working)
	if errors.Is(cause, workerapi.ErrLost) {
		return cause
	}
	return e.handBack(working, workerapi.EndingOf(cause), hasWork)
}

// run returns what stopped the run, or nil if it has done its work. It also reports whether
// the box holds all that work, which is not so if the run never started or a replay did not catch up.
func (e *execution) run(accepting, working context.Context) (hasWork bool, cause error) {
	ctx, release := context.WithDeadlineCause(working, e.Deadline, workerapi.TimeLimit)
	defer release()
	ctx, stop := context.WithCancelCause(ctx)
	talk := conversation.New(ctx, stop, conversation.Config{Engine: e.engine, Log: e.log, History: e.History, Secrets: e.secrets})
	defer func() { e.warnings = talk.Warnings() }()
	defer context.AfterFunc(accepting, talk.Drain)()

	var background sync.WaitGroup
	background.Go(talk.Listen)
	background.Go(func() { stop(e.log.KeepSending(ctx)) })
	defer background.Wait()
	defer stop(nil)

	agent, err := e.start(ctx, talk)
	if err != nil {
		return false, cmp.Or(context.Cause(ctx), err)
	}
	defer agent.Close()
	err = talk.Run(agent, e.Task)
	return !talk.Replaying(), err
}

// handBack sends the last events, the outcome and the agent's memory if the box has them, and the ending. It goes on while the worker stops.
func (e *execution) handBack(ctx context.Context, ending workerapi.Ending, hasOutcome bool) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handBackTimeout)
	defer cancel()
	if err := e.log.Send(ctx); err != nil {
		return err
	}
	hidePaths := e.worker.home.hidePaths(e.Claim.RunID)
	ending.Message = e.secrets.String(hidePaths.Replace(workerapi.PlainText(ending.Message))) // a colour code could split a secret
	end := workerapi.End{Ending: ending}
	if hasOutcome {
		draft := collect.Gather(ctx, collect.Run{
			Box: e.box.On(e.worker.Runtime), Base: e.log.State().Revision, HasCommit: e.submoduleHas, Verification: e.checks.On,
			Secrets: e.secrets, HidePaths: hidePaths, Warnings: e.warnings,
		})
		err := e.engine.PutOutcome(ctx, draft.Pack)
		if end.OutcomeLost = workerapi.IsRefusal(err); end.OutcomeLost {
			e.worker.Logger.Error("cannot keep a run's outcome", "run", e.Claim.RunID, "error", err)
		} else if err != nil {
			return err
		}
	}
	if memory.IsNoted(e.box) { // also if the worker was killed after it had sent the outcome
		err := e.engine.PutMemory(ctx, func(to io.Writer) error { return memory.Pack(e.box, to) })
		if workerapi.IsRefusal(err) { // a run that continues this one says that it has none
			e.worker.Logger.Warn("cannot keep an agent's memory", "run", e.Claim.RunID, "error", err)
		} else if err != nil {
			return err
		}
	}
	return e.engine.End(ctx, end)
}
