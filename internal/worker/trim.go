package worker

import "context"

// hold keeps an item in the worker's cache until the run's folder is removed.
func (e *execution) hold(item string) error { return e.worker.cache.Hold(e.Claim.RunID, item) }

// trim brings what the worker keeps between runs within its bound.
func (w *Worker) trim(ctx context.Context) error {
	return w.cache.Trim(ctx, w.mirrors)
}
