package allocator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/idalloc/idalloc/internal/engine/asynclog"
	"github.com/idalloc/idalloc/internal/engine/fallback"
	"github.com/idalloc/idalloc/internal/engine/guard"
	"github.com/idalloc/idalloc/internal/engine/health"
	"github.com/idalloc/idalloc/internal/engine/lease"
	"github.com/idalloc/idalloc/internal/engine/series"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/engine/statedir"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/snowflake"
)

// An Allocator is a process's connection to its sequences. One is enough for
// any number of sequences and goroutines.
type Allocator struct {
	settings  settings.Settings
	logQueue  *asynclog.Queue
	log       *slog.Logger // writes to logQueue, so it never blocks
	health    *health.Monitor
	db        *guard.Guard
	lease     *lease.Keeper
	fallbacks fallback.Supply
	saved     *statedir.Sequences // nil without a state directory
	sequences *registry
	series    series.Set[*Sequence]
	counters  health.Counters
	stagger   stagger
	// leaseWanted is false WithoutFallback, until a sequence's kind asks for snowflake IDs.
	leaseWanted atomic.Bool
	// metFence makes the next reread take in idle sequences too.
	metFence atomic.Bool

	lifetime context.Context // ends at Close
	end      context.CancelFunc
	// stepping is held during background work, which the controls may do too.
	stepping   chan struct{}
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
	if err != nil && lease.Lacking(err) {
		return 0, a.unavailable(ctx, a.explainLease(err))
	}
	return id, err
}

// Wait returns once the allocator is ready for an outage: the database is up, the
// sequences opened so far have their first numbers, and there is a lease to fall
// back on. [WithoutFallback], it waits for the database alone. Use it before
// turning ready, above all [WithDeferredConnect].
func (a *Allocator) Wait(ctx context.Context) error {
	if err := a.awaitLease(ctx); err != nil {
		return err
	}
	for _, seq := range a.sequences.list() {
		if err := seq.source.awaitPrefetch(ctx); err != nil {
			return err
		}
	}
	return nil
}

// awaitLease returns once the database is up, and the allocator has a lease if it wants one.
func (a *Allocator) awaitLease(ctx context.Context) error {
	for {
		now := a.health.Snapshot()
		var noLease error
		if a.leaseWanted.Load() {
			noLease = a.lease.Status().Problem
		}
		switch {
		case a.lifetime.Err() != nil:
			return ErrClosed
		case now.State == health.Up && noLease == nil:
			return nil
		case ctx.Err() != nil && now.Failure != nil:
			return fmt.Errorf("%w: %w: %w", ctx.Err(), ErrUnavailable, now.Failure.Unwrap())
		case ctx.Err() != nil && noLease != nil:
			return fmt.Errorf("%w: %w: %w", ctx.Err(), ErrUnavailable, noLease)
		case ctx.Err() != nil:
			return ctx.Err()
		}
		select {
		case <-now.Changed:
		case <-a.lifetime.Done():
		case <-ctx.Done():
		}
	}
}

// Close releases the lease and the connections. Buffered numbers become a gap,
// and waiting and later calls return [ErrClosed]. It may be called again.
func (a *Allocator) Close() (err error) {
	a.closing.Do(func() {
		a.end()
		a.background.Wait()
		for _, seq := range a.sequences.close() {
			seq.buffer.Close(ErrClosed)
		}
		ctx, cancel := context.WithTimeout(context.Background(), a.settings.Timeout)
		defer cancel()
		if a.lease != nil {
			a.lease.Close(ctx)
		}
		a.report(a.health.Close(time.Now(), ErrClosed))
		err = errors.Join(a.db.Close(), a.saved.Close())
		a.logQueue.Flush(a.settings.Timeout)
	})
	return err
}

// report logs the events of a transition of the allocator's health.
func (a *Allocator) report(events []health.Event) {
	for _, event := range events {
		if event.Ended != nil {
			for _, seq := range a.sequences.list() {
				seq.source.fallbackIDs.Load().Count()
			}
			event.Attrs = a.health.Summary(event.Ended)
		}
		a.log.LogAttrs(context.Background(), event.Level, event.Message, event.Attrs...)
	}
}

func (a *Allocator) fenced(fence store.Fence, applied bool) {
	a.rereadAfterFence()
	if !applied {
		return
	}
	cause := store.ErrOtherServer.Error()
	if fence.Rewound.ID != 0 {
		cause = "the database has forgotten a lease"
	}
	a.counters.Fences.Add(1)
	a.log.Warn("fenced: all sequences and workers skipped ahead", "cause", cause)
}
