package workbenches

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Check returns a response in its full form, or says why it does not answer the request.
// For a permission that form is one of the options; for a question, one list per question.
func (r Request) Check(response Response) (Response, error) {
	switch r.Kind {
	case RequestPermission:
		decision := Decision(response.Word)
		if meaning, short := map[Decision]Decision{"allow": AllowOnce, "deny": Reject}[decision]; short {
			decision = meaning
		}
		if !slices.Contains(r.Options, decision) {
			return Response{}, fmt.Errorf("a permission is answered with allow, deny or one of %q", r.Options)
		}
		return Response{Word: string(decision)}, nil
	case RequestQuestion:
		answers := response.Answers
		if answers == nil {
			answers = [][]string{{response.Word}}
		}
		if len(answers) != len(r.Questions) {
			return Response{}, fmt.Errorf("the request needs one list of answers for each of its %d questions", len(r.Questions))
		}
		for i, question := range r.Questions {
			if err := question.check(answers[i]); err != nil {
				return Response{}, fmt.Errorf("question %d %w", i+1, err)
			}
		}
		return Response{Answers: answers}, nil
	default:
		return Response{}, fmt.Errorf("a request for %s cannot be answered", r.Kind)
	}
}

func (q Question) check(answer []string) error {
	var labels []string
	for _, option := range q.Options {
		labels = append(labels, option.Label)
	}
	switch {
	case len(answer) == 0 || slices.ContainsFunc(answer, func(entry string) bool { return strings.TrimSpace(entry) == "" }):
		return errors.New("needs an answer that is not empty")
	case len(answer) > 1 && !q.Multiple:
		return errors.New("takes only one answer")
	case !q.Custom && slices.ContainsFunc(answer, func(entry string) bool { return !slices.Contains(labels, entry) }):
		return fmt.Errorf("takes only its options: %q", labels)
	default:
		return nil
	}
}

const confirmTimeout = 30 * time.Second

// Confirm waits until the run has dealt with an answer to a request. The receipt that it returns is
// delivered or rejected, with that event's sequence; if the log does not tell within 30 seconds, it is unchanged.
func (c *Client) Confirm(ctx context.Context, receipt Receipt, requestID string) Receipt {
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	for event, err := range c.Follow(ctx, receipt.Command.RunID, receipt.AfterSequence) {
		input := Payload[InputData](event)
		settled := slices.Contains([]EventType{EventQuestionAnswered, EventQuestionRejected, EventInputAccepted, EventInputRejected}, event.Type)
		switch {
		case err != nil || !settled:
		case input.ID == requestID:
			receipt.Command.Status, receipt.AfterSequence = CommandDelivered, event.Sequence
			return receipt
		case input.ID == receipt.Command.ID && event.Type == EventInputRejected:
			receipt.Command.Status, receipt.Command.Reason, receipt.AfterSequence = CommandRejected, input.Code, event.Sequence
			return receipt
		}
	}
	return receipt
}
