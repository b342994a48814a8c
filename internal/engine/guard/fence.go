package guard

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/idalloc/idalloc/internal/store"
)

// Fence implements [store.Store]. It may take far longer than other calls, and
// goes on when ctx ends.
func (c Client) Fence(ctx context.Context, fence store.Fence) (applied bool, err error) {
	for {
		if _, err := c.awaitFence(ctx); err != nil {
			return false, err
		}
		run, started := c.guard.startFence(fence)
		select {
		case <-run.done:
		case <-ctx.Done():
			return false, ctx.Err()
		}
		if started {
			return run.applied, run.err
		}
	}
}

// startFence returns the fence in flight, and starts one if there is none. It runs
// on no caller's behalf, so that none can roll it back by giving up.
func (g *Guard) startFence(fence store.Fence) (_ *run, started bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.fence != nil {
		g.config.Health.FenceBegan() // it may have begun in an outage that has ended since
		return g.fence, false
	}
	r := &run{done: make(chan struct{})}
	if g.closed {
		r.err = errors.New("the store is closed")
		close(r.done)
		return r, true
	}
	g.fence = r
	g.fencesBegun.Add(1)
	g.config.Health.FenceBegan()
	uptime := g.config.Health.Snapshot().Uptime
	g.checks.Go(func() { g.watchFence(uptime, r) })
	go func() {
		r.applied, r.err = g.runFence(fence)
		if r.applied {
			g.config.Fenced(fence)
		} else if r.err != nil && fence.Rewound.ID == 0 {
			g.lose(uptime, r.err) // no write can succeed without it
		}
		g.mu.Lock()
		events := g.config.Health.FenceEnded(time.Now())
		g.fence = nil
		g.mu.Unlock()
		g.config.Report(events)
		close(r.done)
	}()
	return r, true
}

// runFence waits for as long as another process is fencing, since its own attempt
// then finds nothing left to do. Other failures get the timeout, as in any call.
func (g *Guard) runFence(fence store.Fence) (bool, error) {
	ctx, cancel := context.WithTimeout(context.Background(), store.FenceTimeout)
	defer cancel()
	var deadline time.Time
	for failures := 0; ; failures++ {
		applied, err := g.inner.Fence(ctx, fence)
		if err == nil {
			return applied, nil
		}
		store.AdjustPool(g.inner, err)
		if failures == 0 || errors.Is(err, store.ErrFencing) {
			deadline = time.Now().Add(g.config.Timeout)
		}
		repeat := passing(err) || failures == 0
		if !repeat || g.isClosed() || g.down() && !errors.Is(err, store.ErrFencing) || !backOff(ctx, deadline, failures, err) {
			return false, fmt.Errorf("cannot skip past writes that the server may have lost: %w", err)
		}
	}
}

// watchFence tells a long fence from a server that has gone silent during it.
func (g *Guard) watchFence(uptime context.Context, fence *run) {
	for {
		select {
		case <-fence.done:
			return
		case <-uptime.Done():
			return
		case <-time.After(g.config.Timeout):
		}
		if err := g.runCheck(uptime); err != nil && store.Classify(err) != store.Busy {
			g.lose(uptime, err)
		}
	}
}

func (g *Guard) isClosed() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.closed
}
