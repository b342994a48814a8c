package allocator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/idalloc/idalloc/internal/lease"
	"github.com/idalloc/idalloc/internal/settings"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/guard"
	"github.com/idalloc/idalloc/snowflake"
)

// An Allocator is a process's connection to its sequences. One is enough for
// any number of sequences and goroutines.
type Allocator struct {
	settings  settings.Settings
	log       *slog.Logger
	link      *guard.Link
	lease     *lease.Keeper
	saved     *saved // nil without a state directory
	sequences *registry
	retries   retries
	readiness readiness
	outages   outages
	counters  counters
	// probeFailure is why the database is still down, which may no longer be
	// why it went.
	probeFailure atomic.Pointer[outageError]
	// leaseInDoubt is set when a counter went back, as the workers then may have.
	leaseInDoubt atomic.Bool

	lifetime   context.Context
	end        context.CancelFunc
	wake       chan struct{}
	background sync.WaitGroup
	closing    sync.Once
}

// Snowflake returns an ID in the given layout, on the allocator's lease: there
// is no worker to configure, and it goes on through an outage. IDs are unique
// among all processes that use this database and this layout, which needs 10
// bits or more for the worker.
func (a *Allocator) Snowflake(ctx context.Context, layout *snowflake.Layout) (int64, error) {
	if a.settings.Relabel != nil {
		layout = a.settings.Relabel(layout)
	}
	if layout.MaxWorker() < store.MaxWorker {
		return 0, fmt.Errorf("layout %s holds workers up to %d, and leases go up to %d: give its worker 10 bits",
			layout.Name(), layout.MaxWorker(), store.MaxWorker)
	}
	id, err := a.lease.Next(ctx, layout)
	if err != nil && (errors.Is(err, lease.ErrNone) || errors.Is(err, snowflake.ErrLeaseEnded)) {
		return 0, a.unavailable(ctx, err)
	}
	return id, err
}

// Close releases the lease and the connections. Buffered numbers become a gap,
// and waiting and later calls return [ErrClosed]. It may be called again.
func (a *Allocator) Close() (err error) {
	a.closing.Do(func() {
		a.end()
		a.background.Wait()
		for _, sequence := range a.sequences.close() {
			sequence.buffer.Close(ErrClosed)
		}
		ctx, cancel := context.WithTimeout(context.Background(), a.settings.Timeout)
		defer cancel()
		a.lease.Close(ctx)
		a.saveSequences()
		err = errors.Join(a.link.Close(), a.saved.release())
		a.outages.close()
	})
	return err
}

// unavailable returns the error for a caller that cause has left without an ID.
func (a *Allocator) unavailable(ctx context.Context, cause error) error {
	switch {
	case a.lifetime.Err() != nil:
		return ErrClosed
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, cause)
}

func (a *Allocator) databaseLost(cause error) {
	a.log.Warn("database unavailable", "cause", cause)
	a.outages.begin(cause)
	a.probeFailure.Store(&outageError{cause})
	a.readiness.set(false)
	a.nudge()
}

func (a *Allocator) probeFailed(cause error) {
	before := a.probeFailure.Swap(&outageError{cause})
	_, hopeless := errors.AsType[*store.SetupError](cause)
	if hopeless && before.Error() != cause.Error() {
		a.log.Error("database unavailable until someone acts", "cause", cause)
	}
}

func (a *Allocator) downCause() error {
	if a.link.Down() == nil {
		return nil
	}
	if a.lifetime.Err() != nil {
		return ErrClosed
	}
	return a.probeFailure.Load().error
}

func (a *Allocator) databaseBack() {
	a.log.Info("database available")
	// What failed as the database went is no reason to go on falling back.
	for _, sequence := range a.retries.list() {
		sequence.source.setTrouble(nil)
	}
	a.outages.end()
}

func (a *Allocator) fenced(fence store.Fence) {
	cause := store.ErrOtherServer.Error()
	if fence.Rewound.ID != 0 {
		cause = "the database has forgotten a lease"
	}
	a.counters.fences.Add(1)
	a.log.Warn("fenced: all sequences and workers skipped ahead", "cause", cause)
}
