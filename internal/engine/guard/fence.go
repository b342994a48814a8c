package guard

import (
	"context"
	"fmt"
	"time"

	"github.com/idalloc/idalloc/internal/engine/health"
	"github.com/idalloc/idalloc/internal/store"
)

// Fence implements [store.Store]. It may take far longer than other calls, and
// goes on when ctx ends.
func (c Client) Fence(ctx context.Context, request store.Fence) (applied bool, err error) {
	for {
		if _, err := c.guard.awaitFence(ctx, c.WhileFencing); err != nil {
			return false, err
		}
		running, started := c.guard.startFence(request)
		if err := running.wait(ctx); started || ctx.Err() != nil {
			return err == nil && running.applied, err
		}
	}
}

// awaitFence returns once calls may be sent, or with the reason why they may not.
// meanwhile, which may be nil, is [Client.WhileFencing].
func (g *Guard) awaitFence(ctx context.Context, meanwhile func()) (uptime context.Context, _ error) {
	var tick <-chan time.Time
	for {
		snapshot := g.config.Health.Snapshot()
		switch snapshot.State {
		case health.Up, health.Recovering:
			return snapshot.Uptime, nil
		case health.Down:
			return nil, snapshot.Failure.Unwrap()
		case health.Closed:
			<-snapshot.Uptime.Done()
			return nil, context.Cause(snapshot.Uptime)
		}
		if tick == nil && meanwhile != nil {
			tick = time.After(g.config.Timeout / 20)
		}
		select {
		case <-snapshot.Changed:
		case <-tick:
			meanwhile()
			tick = nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// startFence returns the fence in flight, and starts one if there is none. A fence runs
// on no caller's behalf, so that none can roll it back by giving up.
func (g *Guard) startFence(request store.Fence) (_ *task, started bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.config.Health.FenceBegan() // also for one in flight, which may have begun in an outage that has ended since
	if g.fence != nil {
		return g.fence, false
	}
	t := &task{done: make(chan struct{}), err: errClosed}
	if g.open.Err() != nil {
		close(t.done)
		return t, true
	}
	g.fence = t
	g.fences.Add(1)
	uptime := g.config.Health.Snapshot().Uptime
	go func() {
		defer close(t.done)
		t.applied, t.err = g.runFence(request)
		if t.err == nil {
			g.config.Fenced(request, t.applied)
		} else if request.Rewound.ID == 0 {
			g.config.Report(g.config.Health.DatabaseLost(time.Now(), uptime, t.err)) // no write can succeed without this fence
		}
		g.mu.Lock()
		events := g.config.Health.FenceEnded(time.Now())
		g.fence = nil
		g.mu.Unlock()
		g.config.Report(events)
	}()
	return t, true
}

// runFence waits for as long as another process is fencing, since its own attempt
// then finds nothing left to do.
func (g *Guard) runFence(request store.Fence) (applied bool, err error) {
	tooLong := fmt.Errorf("it was not done within %s: check for long-held locks on idalloc's tables", store.FenceTimeout)
	scope, cancel := context.WithTimeoutCause(context.Background(), store.FenceTimeout, tooLong)
	defer cancel()
	c := call{guard: g, caller: g.open, scope: scope, state: state{kind: fence, timeout: g.config.Timeout, once: g.isDown()}}
	c.op = func(ctx context.Context, db store.Store) (err error) {
		applied, err = db.Fence(ctx, request)
		return err
	}
	if err := c.run(); err != nil {
		return false, fmt.Errorf("cannot skip past writes that the server may have lost: %w", err)
	}
	return applied, nil
}
