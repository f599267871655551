package cache

import (
	"context"
	"sync"
)

// Locks lets one run at a time make or change an item. The zero value is ready.
type Locks struct{ held sync.Map }

// Lock waits for the lock with a name, or until ctx ends.
func (l *Locks) Lock(ctx context.Context, name string) (release func(), err error) {
	stored, _ := l.held.LoadOrStore(name, make(chan struct{}, 1))
	lock := stored.(chan struct{})
	select {
	case lock <- struct{}{}:
		return func() { <-lock }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
