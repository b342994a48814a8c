// Package guard makes the allocator's calls on its store. It bounds them, repeats
// those that fail, and fences when the store asks for that.
//
// A [Client] turns each method of the store into a call. A call waits for a place in
// the [gate], and then runs one loop (call.go) that does what [decide] says. When a call
// has failed for the whole timeout it tells the [health.Monitor], which alone says that
// the database is down. From then on calls fail at once, until [Guard.Probe] succeeds.
//
// A statement that has been given up on may still occupy the server. So a call sees its
// attempt through even if its caller leaves, and nothing but probes is sent in an
// outage. A stalled server thus gets one statement for each place in the gate.
package guard

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/idalloc/idalloc/internal/engine/health"
	"github.com/idalloc/idalloc/internal/store"
)

var errClosed = errors.New("the store is closed")

// Config is what a guard needs.
type Config struct {
	Timeout time.Duration
	Health  *health.Monitor
	// Report logs the events of the monitor's transitions.
	Report func([]health.Event)
	// Fenced is called after each fence that has run. One that was not applied has, as a rule, found that another process was first.
	Fenced func(fence store.Fence, applied bool)
}

// A Guard implements [store.Store] on top of another.
type Guard struct {
	Client
	config Config
	inner  store.Store
	gate   gate

	fences       atomic.Int64 // begun so far
	installation atomic.Int64
	calls        sync.WaitGroup // all but the fence

	mu           sync.Mutex
	open         context.Context // ends at Close
	end          context.CancelFunc
	probe, fence *task // in flight, or nil
}

// A task is a call on a goroutine of its own, which any number of callers may wait for.
type task struct {
	done chan struct{}
	// These are set before done is closed.
	err     error
	applied bool // of a fence
}

func (t *task) wait(ctx context.Context) error {
	select {
	case <-t.done:
		return t.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// New returns a guard that owns inner.
func New(inner store.Store, config Config) *Guard {
	g := &Guard{config: config, inner: inner}
	g.Client = Client{guard: g}
	g.open, g.end = context.WithCancel(context.Background())
	return g
}

// Installation returns what the last successful check reported, or 0.
func (g *Guard) Installation() int64 { return g.installation.Load() }

// start runs work as a task, unless the guard is closed. It needs mu.
func (g *Guard) start(work func() error) *task {
	t := &task{done: make(chan struct{}), err: errClosed}
	if g.open.Err() != nil {
		close(t.done)
		return t
	}
	g.calls.Go(func() {
		defer close(t.done)
		t.err = work()
	})
	return t
}

// timedOut tells the monitor that a call has failed for the whole timeout.
func (g *Guard) timedOut(probedAt time.Time, cause error) {
	if events := g.config.Health.CallFailed(time.Now(), probedAt, cause); events != nil {
		// The idle connections lead to the same server, while its address may have moved on.
		store.DropIdle(g.inner)
		g.config.Report(events)
	}
}

func (g *Guard) isDown() bool { return g.config.Health.Snapshot().State == health.Down }

// Close closes the store. Close the monitor first, which ends the calls in flight.
//
// A fence under way is left to finish, and closes the store afterwards. Rolled
// back, it would have to be started again by the next process.
func (g *Guard) Close() error {
	g.mu.Lock()
	g.end()
	fence := g.fence
	g.mu.Unlock()
	g.calls.Wait()
	if fence == nil {
		return g.inner.Close()
	}
	go func() {
		<-fence.done
		_ = g.inner.Close() // there is nobody left to tell
	}()
	return nil
}
