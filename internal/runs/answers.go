package runs

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"wbbot/internal/bot/command"
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/workbenches"
)

// answerGrace is how long after a request closes an answer is still taken to refer to it. Two people may answer at
// once.
const answerGrace = 10 * time.Second

var errRunEnding = errors.New("the run is between the end of its turn and its own")

// answer passes on /wb answer, allow or deny.
func (t *step) answer(ctx context.Context, c call, cmd command.Command) error {
	kind := workbenches.RequestPermission
	if cmd.Verb == command.Answer {
		kind = workbenches.RequestQuestion
	}
	cmd.Tag = cmp.Or(cmd.Tag, c.Quoted)
	asked, err := t.findRequest(ctx, c, cmd, kind)
	if err != nil {
		return err
	}
	run, request := asked.Run, asked.Request
	switch {
	case request.Asked.Kind != kind:
		return refusal(render.WrongVerb(request))
	case !request.IsOpen():
		return refusal(render.Settled(request))
	case request.Gone && !run.IsParked():
		return errRunEnding
	}
	reply, err := readAnswer(c, cmd, request)
	if err != nil {
		return err
	}
	reply.By = c.Actor
	// A copy, so that the request stays open if the follow-up is refused.
	answered := *request
	answered.Answer, answered.ClosedAt = reply, t.Now()
	if !run.IsParked() {
		t.queueMessage(run, thread.Message{Key: c.Source, Command: answered.Command(), From: c.Origin})
	} else if err := t.followUp(ctx, c, run, thread.Spec{Task: run.Task, Above: run.Above, Reply: run.Reply, ReadOnly: run.ReadOnly}, replays(run, answered)); err != nil {
		return err
	}
	*request = answered
	if reply.Decision == workbenches.AllowAlways && request.Asked.Action == workbenches.ActionNetwork {
		t.rememberHosts(request.Asked.Resources)
	}
	return nil
}

func readAnswer(c call, cmd command.Command, request *thread.Request) (*thread.Answer, error) {
	switch {
	case cmd.Verb == command.Answer && c.Choices != nil:
		return &thread.Answer{Choices: c.Choices}, nil
	case cmd.Verb == command.Answer:
		choices, err := command.Answers(cmd.Text, request.Asked.Questions)
		return &thread.Answer{Choices: choices}, err
	case cmd.Verb == command.Deny:
		return &thread.Answer{Decision: workbenches.Reject}, nil
	case !cmd.Always:
		return &thread.Answer{Decision: workbenches.AllowOnce}, nil
	case slices.Contains(request.Asked.Options, workbenches.AllowAlways):
		return &thread.Answer{Decision: workbenches.AllowAlways}, nil
	default:
		return nil, refusal(render.NoAlways(request))
	}
}

func (t *step) rememberHosts(hosts []string) {
	for _, host := range hosts {
		t.onCommit(func(ctx context.Context, tx *sql.Tx) error { return t.Threads.Grant(ctx, tx, t.repo.ID, host) })
	}
}

// replays lists the answers that a parked run's follow-up gives automatically if the agent asks again: those to the
// earlier questions, and the late answer itself. Earlier permissions are not repeated.
func replays(parked *thread.Run, late thread.Request) (all []thread.Request) {
	for _, request := range parked.Requests {
		if request.Tag == late.Tag {
			all = append(all, late)
		} else if request.Answer != nil && request.Asked.Kind == workbenches.RequestQuestion {
			all = append(all, *request)
		}
	}
	return all
}

// requestsSeenBy sorts the wanted requests of runs by whether they were posted before c was written. Only those can be
// answered, so that nobody approves something that they have not seen.
func (t *step) requestsSeenBy(ctx context.Context, c call, runs thread.Runs, wanted func(*thread.Request) bool) (seen, unseen []render.Asked, err error) {
	for _, run := range runs {
		for _, request := range run.Requests {
			if !request.Shown || !wanted(request) {
				continue
			}
			if c.OnPageOf == run.ID { // the page has shown it, even if GitHub has not yet
				seen = append(seen, render.Asked{Run: run, Request: request})
				continue
			}
			posted, isPosted, err := t.Queue.Posted(ctx, request.Key(run))
			if err != nil {
				return nil, nil, err
			}
			if asked := (render.Asked{Run: run, Request: request}); isPosted && posted.Before(c.Origin) {
				seen = append(seen, asked)
			} else {
				unseen = append(unseen, asked)
			}
		}
	}
	return seen, unseen, nil
}

// findRequest finds the request that an answer refers to.
func (t *step) findRequest(ctx context.Context, c call, cmd command.Command, kind workbenches.RequestKind) (render.Asked, error) {
	candidates, unseen, err := t.requestsSeenBy(ctx, c, t.runs, func(q *thread.Request) bool {
		return cmd.Tag == q.Tag || cmd.Tag == 0 && q.Asked.Kind == kind && looksOpen(q, c.Origin)
	})
	switch {
	case err != nil:
		return render.Asked{}, err
	case len(candidates) == 1:
		return candidates[0], nil
	case len(candidates) > 1:
		return render.Asked{}, refusal(render.WhichRequest(cmd.Verb, candidates))
	case len(unseen) > 0:
		return render.Asked{}, refusal(render.NotSeen(unseen[0].Request))
	case cmd.Tag != 0:
		return render.Asked{}, refusal(render.NoSuchTag('q', cmd.Tag))
	default:
		return render.Asked{}, refusal(render.NoRequest(kind))
	}
}

// looksOpen reports whether someone writing an answer could have taken the request for open.
func looksOpen(request *thread.Request, writer thread.Origin) bool {
	switch {
	case request.IsOpen():
		return true
	case request.Answer != nil && request.Answer.By == writer.Actor:
		return false
	default:
		return request.ClosedAt.Add(answerGrace).After(writer.At)
	}
}
