// Package lease keeps a process's reservation of one snowflake worker's time,
// and makes IDs inside it.
//
// A worker's row says up to when its time is reserved. A take starts beyond
// that, so leases never overlap, whoever is alive and whatever the clocks say.
// Only a release lowers the row, and only to past the last stamp made.
package lease

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/idalloc/idalloc/internal/engine/statedir"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/snowflake"
)

// Spans, in seconds.
const (
	// tail is the end of a lease that is used up by IDs rather than by time.
	tail = 15 * 60
	// fallbackLead is how far ahead of the clock snowflake53 stamps fallback IDs before it makes
	// callers wait. A renewal ends a tail after the last stamp, so a longer lead would take the
	// lease beyond the span that a fence allows for.
	fallbackLead = store.LeaseSpan - tail
	// lowOnTime is when a lease that cannot be renewed must be replaced.
	lowOnTime = 30 * 60
	// maxLead is how far ahead of the clock a lease may start.
	maxLead = 30 * 24 * 60 * 60
	// maxFenceLead is the furthest ahead that a worker with no holder is taken to
	// have been moved by a fence. Further out, an admin has set it aside.
	maxFenceLead = 24 * 60 * 60
)

const maxTakeAttempts = 50

// ErrNone means that there is no lease to make IDs with.
var ErrNone = errors.New("no snowflake lease")

// Disk is where a lease outlives its process.
type Disk interface {
	LoadLease() (statedir.Lease, error)
	SaveLease(statedir.Lease) error
}

// A Keeper holds at most one lease at a time.
type Keeper struct {
	// Fenced, if it is set before the first upkeep, is called when a renewal finds that a fence has moved the worker.
	Fenced func()

	store  store.Store
	disk   Disk
	log    *slog.Logger
	holder string

	current   atomic.Pointer[activeLease]
	lastError atomic.Pointer[error] // of the last upkeep
	// inOrder makes each lease start after the last stamp of the one before.
	inOrder atomic.Bool

	mu sync.Mutex // held for a whole upkeep, so its calls on the store do not interleave
	// token is what the worker's row holds for as long as the lease is this process's to renew.
	token int64
	// resumed is the installation of a lease from disk, until the database has
	// confirmed that it is still ours; else 0.
	resumed int64
	// fencedUntil is where a fence has moved the worker, as renew last saw it. Say
	// the lease ends at 14:00 and a fence makes that 15:05. If the row later reads
	// 14:00, the database has gone back to before the fence, and may grant again what
	// it has granted since. The lease's own end would not show that.
	fencedUntil int64
	// rewound is a lease that the database has lost, until a fence has moved past it.
	rewound store.Worker
	// lastUsed is the first second after all stamps of earlier leases.
	lastUsed int64
}

// NewKeeper returns a keeper with no lease. disk may be nil.
func NewKeeper(db store.Store, disk Disk, log *slog.Logger) *Keeper {
	host, _ := os.Hostname() // the holder is only for people to read
	return &Keeper{store: db, disk: disk, log: log, holder: fmt.Sprintf("%.200s:%d", host, os.Getpid())}
}

// Resume takes up the unused part of the lease on disk, without the database.
func (k *Keeper) Resume() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	saved, err := k.disk.LoadLease()
	if err != nil {
		return err
	}
	switch {
	case saved == statedir.Lease{}:
		return errors.New("the saved lease was dropped, as the database did not confirm it")
	case saved.Ceiling >= saved.Until:
		return errors.New("the saved lease is used up")
	}
	k.token, k.resumed = saved.Token, saved.Installation
	k.current.Store(newActiveLease(saved, time.Now().Add(time.Duration(saved.ClockSkew)*time.Millisecond), k.disk))
	return nil
}

// KeepInOrder makes IDs rise through changes of lease from now on. Otherwise they
// can fall: a lease that was taken after a fence stamps hours ahead of the clock,
// and the next may not.
func (k *Keeper) KeepInOrder() { k.inOrder.Store(true) }

// Next returns an ID inside the lease.
func (k *Keeper) Next(ctx context.Context, layout *snowflake.Layout) (id int64, err error) {
	if active := k.current.Load(); active != nil {
		if generator := active.generators.Load().find(layout); generator != nil {
			if id, err = generator.Next(ctx); err == nil {
				return id, nil
			}
		}
	}
	id, _, err = k.draw(layout, func(g *snowflake.Generator) (int64, int64, error) { return g.NextRange(ctx, 1) })
	return id, err
}

// NextRange returns from 1 to limit consecutive fallback IDs inside the lease.
func (k *Keeper) NextRange(ctx context.Context, layout *snowflake.Layout, limit int64) (first, count int64, err error) {
	return k.draw(layout, func(g *snowflake.Generator) (int64, int64, error) {
		if layout != snowflake.Snowflake53 {
			return g.NextRange(ctx, limit)
		}
		// Ordinary bursts outrun this layout's 4,096 IDs a second.
		id, err := g.NextAhead(ctx, fallbackLead*time.Second)
		return id, 1, err
	})
}

// draw calls next on the layout's generator in the present lease.
func (k *Keeper) draw(layout *snowflake.Layout, next func(*snowflake.Generator) (int64, int64, error)) (first, count int64, err error) {
	for {
		active := k.current.Load()
		if active == nil {
			return 0, 0, k.none()
		}
		generator, err := active.generator(layout)
		if err == nil {
			first, count, err = next(generator)
		}
		// A lease that was replaced meanwhile has stopped, which is no reason to fail.
		if err == nil || k.current.Load() == active {
			return first, count, err
		}
	}
}

// failure returns the error of the last upkeep.
func (k *Keeper) failure() error {
	if err := k.lastError.Load(); err != nil {
		return *err
	}
	return nil
}

func (k *Keeper) none() error {
	if cause := k.failure(); cause != nil {
		return fmt.Errorf("%w: %v", ErrNone, cause) //nolint:errorlint // the cause's own kind would mislead callers
	}
	return ErrNone
}

// Status describes the lease. Worker is 0 if there is none.
type Status struct {
	Worker      int64
	From, Until time.Time
	// Remaining is the part that lies ahead of the next stamp.
	Remaining time.Duration
	// Problem is why no ID can be made, or nil.
	Problem error
}

// Status returns a snapshot.
func (k *Keeper) Status() Status {
	active := k.current.Load()
	if active == nil {
		return Status{Problem: k.none()}
	}
	from, until, now := active.bounds()
	status := Status{
		Worker: active.worker, From: time.Unix(from, 0).UTC(), Until: time.Unix(until, 0).UTC(), Problem: active.diskError(),
		Remaining: time.Duration(max(0, until-max(active.used(), min(now.Unix(), until-tail)))) * time.Second,
	}
	if status.Remaining == 0 {
		status.Problem = snowflake.ErrLeaseEnded
	}
	return status
}

// Close stops the generators, then gives back the unused time. A lease on disk
// is kept whole for the next process.
func (k *Keeper) Close(ctx context.Context) {
	k.mu.Lock()
	defer k.mu.Unlock()
	active := k.replace(nil)
	if active == nil || k.disk != nil {
		return
	}
	row, _, err := k.store.Worker(ctx, active.worker)
	if err == nil && row.Token == k.token {
		_, err = k.store.SwapWorker(ctx, row, store.Worker{ID: row.ID, Until: active.used(), Holder: row.Holder})
	}
	if err != nil {
		k.log.Debug("snowflake lease left to run out", "worker", active.worker, "cause", err)
	}
}

// replace makes next, which may be nil, the lease in use. It stops and returns the one before.
func (k *Keeper) replace(next *activeLease) *activeLease {
	if next != nil {
		// Nothing is stamped on next until the last stamp before it is final.
		next.mu.Lock()
		defer next.mu.Unlock()
	}
	previous := k.current.Swap(next)
	if previous != nil {
		previous.stop()
		k.lastUsed = max(k.lastUsed, previous.stamped())
	}
	if next != nil && k.inOrder.Load() && k.lastUsed < next.until {
		next.from = max(next.from, k.lastUsed)
	}
	k.resumed, k.fencedUntil = 0, 0
	return previous
}
