package watch

import (
	"context"
	"strings"
	"time"

	"wbbot/internal/workbenches"
)

const (
	verdictTimeout = 2 * time.Second
	stopTimeout    = 30 * time.Second
)

// Verdict waits briefly to see whether a run takes a message, as a receipt says only that it was stored.
// If the log does not tell in time, the receipt is unchanged.
func Verdict(ctx context.Context, client *workbenches.Client, receipt workbenches.Receipt, kind workbenches.CommandKind) workbenches.Receipt {
	ctx, stop := context.WithTimeout(ctx, verdictTimeout)
	defer stop()
	inputKind := string(kind)
	if kind == workbenches.CommandQueue {
		inputKind = "follow_up"
	}
	for event, err := range client.Follow(ctx, receipt.Command.RunID, receipt.AfterSequence) {
		if err != nil {
			break
		}
		input := workbenches.Payload[workbenches.InputData](event)
		// The hosted service gives inputs IDs of their own, and then only the kind can tell.
		if input.ID != receipt.Command.ID && (strings.HasPrefix(input.ID, "wbc_") || input.Kind != inputKind) {
			continue
		}
		switch event.Type {
		case workbenches.EventInputRejected:
			receipt.Command.Status, receipt.Command.Reason = workbenches.CommandRejected, input.Code
			return receipt
		case workbenches.EventInputAccepted, workbenches.EventInputQueued, workbenches.EventInputDelivered:
			receipt.Command.Status = workbenches.CommandDelivered
			return receipt
		default:
		}
	}
	return receipt
}

// Stopped waits for a run that was told to cancel to end, so that the next wait does not report a request it had open.
// If the run takes too long, the receipt is unchanged.
func Stopped(ctx context.Context, client *workbenches.Client, receipt workbenches.Receipt) workbenches.Receipt {
	ctx, stop := context.WithTimeout(ctx, stopTimeout)
	defer stop()
	for event, err := range client.Follow(ctx, receipt.Command.RunID, receipt.AfterSequence) {
		if err == nil && event.Type == workbenches.EventRunCancelled {
			receipt.Command.Status = workbenches.CommandDelivered
		}
	}
	return receipt
}
