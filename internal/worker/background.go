package worker

import (
	"context"
	"fmt"
	"time"

	"wbbot/internal/workerapi"
)

// keepSendingHeartbeats goes on until the worker has drained, since it holds runs until then.
func (w *Worker) keepSendingHeartbeats(accepting context.Context, drained <-chan struct{}) {
	beat := func() {
		if err := w.sendHeartbeat(context.WithoutCancel(accepting), accepting.Err() != nil); err != nil {
			w.Logger.Error("the engine may take this worker for dead", "error", err)
		}
	}
	for draining := accepting.Done(); ; beat() {
		select {
		case <-time.After(workerapi.HeartbeatInterval):
		case <-draining:
			draining = nil
		case <-drained:
			beat()
			return
		}
	}
}

func (w *Worker) sendHeartbeat(ctx context.Context, draining bool) error {
	ctx, cancel := context.WithTimeout(ctx, 2*workerapi.HeartbeatInterval)
	defer cancel()
	err := w.engine.Heartbeat(ctx, workerapi.Heartbeat{Worker: w.home.slug, Slots: w.Slots, Draining: draining, Machine: w.machine.describe()})
	if err != nil {
		return fmt.Errorf("send the heartbeat of worker %s: %w", w.home.slug, err)
	}
	return nil
}
