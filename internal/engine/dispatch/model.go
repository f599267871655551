package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"sync"

	"wbbot/internal/engine/models"
	"wbbot/internal/workbenches"
	"wbbot/internal/workerapi"
)

// Ceilings are the operator's limits, in dollars. The day's counts the runs of every server.
type Ceilings struct{ RunUSD, DayUSD float64 }

// modelCalls is a run's model proxy, which is made for its first call.
type modelCalls struct {
	mu    sync.Mutex
	proxy *models.Proxy
}

func (c *claimedRun) serveModel(w http.ResponseWriter, r *http.Request) error {
	proxy, err := c.modelProxy(r.Context())
	if err != nil {
		return err
	}
	call := r.Clone(r.Context())
	call.URL.Path = r.URL.Query().Get("path")
	proxy.ServeHTTP(w, call)
	return nil
}

func (c *claimedRun) modelProxy(ctx context.Context) (*models.Proxy, error) {
	c.model.mu.Lock()
	defer c.model.mu.Unlock()
	if c.model.proxy != nil {
		return c.model.proxy, nil
	}
	run, _, err := c.lease.Read(ctx)
	if err != nil {
		return nil, err
	}
	plan, err := c.plan(ctx, run.Worker, run.Order)
	if err != nil {
		return nil, err
	}
	if plan.Route.Name == "" {
		return nil, refuse("the run has no model")
	}
	c.model.proxy = models.NewProxy(models.Config{
		Route: plan.Route, Prices: c.Prices, Account: account{c}, Logger: c.Logger.With("run", c.claim.RunID), Patience: c.ModelPatience,
	})
	return c.model.proxy, nil
}

// closeModel ends the calls under way and waits until they are charged. It returns why the proxy stopped the run, if it did.
func (c *claimedRun) closeModel() error {
	c.model.mu.Lock()
	defer c.model.mu.Unlock()
	if c.model.proxy == nil {
		return nil
	}
	return c.model.proxy.Close()
}

// account holds a run to its ceilings.
type account struct{ *claimedRun }

func (a account) Admit(ctx context.Context) error {
	run, state, err := a.lease.Read(ctx)
	if err != nil {
		return fmt.Errorf("read the run's spending: %w", err)
	}
	limit := min(a.Ceilings.RunUSD, cmp.Or(run.Order.MaxCostUSD, math.Inf(1)))
	if spent, _ := state.Usage.Cost(); spent >= limit {
		return costLimit("the run reached its cost limit of $%.2f", limit)
	}
	switch spent, err := a.Ledger.SpentToday(ctx); {
	case err != nil:
		return fmt.Errorf("read the day's spending: %w", err)
	case spent >= a.Ceilings.DayUSD:
		return costLimit("the server reached its limit of $%.2f for the day (UTC), WBBOT_MAX_DAY_USD", a.Ceilings.DayUSD)
	default:
		return nil
	}
}

// costLimit cancels a run, rather than failing it.
func costLimit(format string, usd float64) error {
	return workerapi.Ending{Status: workbenches.StatusCancelled, Code: "cost_limit", Message: fmt.Sprintf(format, usd)}
}

func (a account) Charge(ctx context.Context, usage workbenches.Usage) error {
	if err := a.lease.Charge(ctx, usage); err != nil {
		return fmt.Errorf("record the run's spending: %w", err)
	}
	return nil
}
