package allocator

import (
	"context"
	"fmt"
	"sync"
)

// Wait returns once the database is up and the allocator has seen to its lease.
// It is for an allocator opened [WithDeferredConnect].
func (a *Allocator) Wait(ctx context.Context) error {
	for {
		ready, changed := a.readiness.get()
		cause := a.downCause()
		switch {
		case a.lifetime.Err() != nil:
			return ErrClosed
		case ready && cause == nil:
			return nil
		case ctx.Err() != nil && cause != nil:
			return fmt.Errorf("%w: %w: %w", ctx.Err(), ErrUnavailable, cause)
		case ctx.Err() != nil:
			return ctx.Err()
		}
		select {
		case <-changed:
		case <-a.lifetime.Done():
		case <-ctx.Done():
		}
	}
}

// readiness is false from the loss of the database to the next lease upkeep.
type readiness struct {
	mu      sync.Mutex
	ready   bool
	changed chan struct{}
}

func (r *readiness) get() (ready bool, changed <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	return r.ready, r.changed
}

func (r *readiness) set(ready bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ready = ready; r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}
