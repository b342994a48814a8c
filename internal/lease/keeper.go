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

	"github.com/idalloc/idalloc/internal/statedir"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/snowflake"
)

// Spans, in seconds.
const (
	// tail is the end of a lease that is used up by IDs rather than by time.
	tail = 15 * 60
	// lowOnTime is when a lease that cannot be renewed must be replaced.
	lowOnTime = 30 * 60
	// maxLead is how far ahead of the clock a lease may start.
	maxLead = 30 * 24 * 60 * 60
	// maxFloorLead is the furthest ahead that a holderless worker is taken for fenced.
	maxFloorLead = 24 * 60 * 60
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
	store  store.Store
	disk   Disk
	log    *slog.Logger
	holder string

	current atomic.Pointer[held]
	problem atomic.Pointer[error] // why the last upkeep failed

	mu    sync.Mutex // one conversation with the store at a time
	token int64
	// resumed is the installation of a lease from disk, until the database has
	// confirmed that it is still ours; else 0.
	resumed int64
	// floor is the worker's until as last seen with no holder, as after a fence.
	// No release goes below that, so it shows a rewind when the lease cannot.
	floor int64
	// rewound is a lease that the database forgot, until that is fenced.
	rewound store.Worker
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
	k.current.Store(newHeld(saved, time.Now().Add(time.Duration(saved.ClockSkew)*time.Millisecond), k.disk))
	return nil
}

// Next returns an ID inside the lease.
func (k *Keeper) Next(ctx context.Context, layout *snowflake.Layout) (id int64, err error) {
	for {
		h := k.current.Load()
		if h == nil {
			return 0, k.none()
		}
		if generator := h.generators.Load().find(layout); generator != nil {
			id, err = generator.Next(ctx)
		} else {
			id, err = h.next(ctx, layout)
		}
		if err == nil || k.current.Load() == h {
			return id, err
		}
	}
}

func (k *Keeper) none() error {
	if problem := k.problem.Load(); problem != nil && *problem != nil {
		return fmt.Errorf("%w: %v", ErrNone, *problem) //nolint:errorlint // the cause's own kind would mislead callers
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
	h := k.current.Load()
	if h == nil {
		return Status{Problem: k.none()}
	}
	until, now := h.bounds()
	status := Status{
		Worker: h.worker, From: time.Unix(h.from, 0).UTC(), Until: time.Unix(until, 0).UTC(), Problem: h.diskError(),
		Remaining: time.Duration(max(0, until-max(h.used(), min(now.Unix(), until-tail)))) * time.Second,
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
	h := k.replace(nil)
	if h == nil || k.disk != nil {
		return
	}
	row, _, err := k.store.Worker(ctx, h.worker)
	if err == nil && row.Token == k.token {
		_, err = k.store.SwapWorker(ctx, row, store.Worker{ID: row.ID, Until: h.used(), Holder: row.Holder})
	}
	if err != nil {
		k.log.Debug("snowflake lease left to run out", "worker", h.worker, "cause", err)
	}
}

// replace makes next the lease in use, and stops and returns the one before.
func (k *Keeper) replace(next *held) *held {
	previous := k.current.Swap(next)
	if previous != nil {
		previous.stop()
	}
	k.resumed, k.floor = 0, 0
	return previous
}
