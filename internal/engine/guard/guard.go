// Package guard stands between the allocator and its store. It bounds each call,
// repeats those that fail as [store.Classify] advises, fences when the store asks
// for that, and tells the [health.Monitor] when the database as a whole is down.
// From then on calls fail at once, until a probe succeeds.
package guard

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/idalloc/idalloc/internal/engine/health"
	"github.com/idalloc/idalloc/internal/store"
)

// Config is what a guard needs.
type Config struct {
	Timeout time.Duration
	Health  *health.Monitor
	// Report logs the events of the monitor's transitions.
	Report func([]health.Event)
	// Fenced is called after each fence that this process has applied.
	Fenced func(store.Fence)
}

// A Guard implements [store.Store] on top of another.
type Guard struct {
	Client
	config Config
	inner  store.Store

	slots        *slots
	answers      atomic.Int64 // calls that the database has answered
	checksPassed atomic.Int64
	fencesBegun  atomic.Int64
	installation atomic.Int64
	checks       sync.WaitGroup

	mu     sync.Mutex
	check  *run // in flight, or nil
	fence  *run // in flight, or nil
	closed bool
}

// A run is a check or a fence on a goroutine of its own, which several calls may wait for.
type run struct {
	done chan struct{}
	// These are set before done is closed.
	applied bool
	err     error
}

// New returns a guard that owns inner.
func New(inner store.Store, config Config) *Guard {
	g := &Guard{config: config, inner: inner, slots: newSlots()}
	g.Client = Client{guard: g}
	return g
}

// Installation returns what the last successful check reported, or 0.
func (g *Guard) Installation() int64 { return g.installation.Load() }

// Probe checks the database, whatever its state, and waits for a fence if one is due.
func (g *Guard) Probe(ctx context.Context) error {
	err := g.runCheck(ctx)
	if !errors.Is(err, store.ErrOtherServer) {
		return err
	}
	fence, _ := g.startFence(store.Fence{})
	select {
	case <-fence.done:
	case <-ctx.Done():
		return ctx.Err()
	}
	if fence.err != nil {
		return fence.err
	}
	return g.runCheck(ctx)
}

// runCheck repeats a check for as long as the server is busy or the wrong one,
// within the timeout, and once after a broken connection. In an outage it tries
// only once, to keep to a connection a second.
func (g *Guard) runCheck(ctx context.Context) error {
	deadline := time.Now().Add(g.config.Timeout)
	for attempt := 0; ; attempt++ {
		err := g.attempt(ctx, deadline, nil, func(ctx context.Context) error {
			status, err := g.inner.Check(ctx)
			if err == nil {
				g.installation.Store(status.Installation)
				g.checksPassed.Add(1)
			}
			return err
		})
		repeat := passing(err) && !errors.Is(err, store.ErrOtherServer) || attempt == 0 && store.Classify(err) == store.Down
		if !repeat || g.down() || !backOff(ctx, deadline, attempt, err) {
			return err
		}
	}
}

// startCheck starts a check unless one is in flight. If that finds another server,
// it starts the fence.
func (g *Guard) startCheck(uptime context.Context) *run {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.check != nil {
		return g.check
	}
	check := &run{done: make(chan struct{})}
	if g.closed {
		close(check.done)
		return check
	}
	g.check = check
	g.checks.Go(func() {
		if check.err = g.runCheck(uptime); errors.Is(check.err, store.ErrOtherServer) {
			g.startFence(store.Fence{})
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		g.check = nil
		close(check.done)
	})
	return check
}

func (g *Guard) down() bool { return g.config.Health.Snapshot().State == health.Down }

func (g *Guard) lose(uptime context.Context, cause error) {
	g.config.Report(g.config.Health.DatabaseLost(time.Now(), uptime, cause))
}

// A silenceError is not a context's error, so that callers do not take it for their own.
type silenceError struct{ guard *Guard }

func (e silenceError) Error() string {
	return fmt.Sprintf("no answer from %s within %s: check the server, the network and for long-held locks", e.guard.Address(), e.guard.config.Timeout)
}

// Close closes the store. Close the monitor first, which ends the calls in flight.
//
// A fence under way is left to finish, and closes the store afterwards. Rolled
// back, it would have to be started again by the next process.
func (g *Guard) Close() error {
	g.mu.Lock()
	g.closed = true
	fence := g.fence
	g.mu.Unlock()
	g.checks.Wait()
	if fence == nil {
		return g.inner.Close()
	}
	go func() {
		<-fence.done
		_ = g.inner.Close() // there is nobody left to tell
	}()
	return nil
}
