package server

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

const (
	// lookupsAtOnce leaves half the allocator's connections to reservations,
	// however many unknown names are asked for.
	lookupsAtOnce = 2
	scanInterval  = time.Minute
	scanRetry     = 2 * time.Second
	// openSingly is how many new sequences are read one by one, not in batches.
	openSingly = 100
)

// A catalog keeps every sequence open, since only an open one can fall back. It
// remembers nothing of a name that the database does not have.
type catalog struct {
	ids     *allocator.Allocator
	db      store.Store
	log     *slog.Logger
	lookups *semaphore.Weighted

	mu     sync.RWMutex
	byName map[string]*allocator.Sequence // by the database's spelling, folded
}

func newCatalog(ids *allocator.Allocator, db store.Store, log *slog.Logger) *catalog {
	return &catalog{ids: ids, db: db, log: log, lookups: semaphore.NewWeighted(lookupsAtOnce), byName: map[string]*allocator.Sequence{}}
}

// known returns nil unless the sequence is open.
func (c *catalog) known(name string) *allocator.Sequence {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.byName[sequence.FoldName(name)]
}

func (c *catalog) open(ctx context.Context, name string) (*allocator.Sequence, error) {
	if seq := c.known(name); seq != nil {
		return seq, nil
	}
	if err := c.lookups.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.lookups.Release(1)
	return c.add(ctx, name)
}

func (c *catalog) add(ctx context.Context, name string) (*allocator.Sequence, error) {
	seq, err := c.ids.Sequence(ctx, name)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byName[sequence.FoldName(seq.Name())] = seq
	return seq, nil
}

// scan opens the sequences that are new. It reads no row of one that is open,
// unless many are new.
func (c *catalog) scan(ctx context.Context) error {
	if !databaseUp(c.ids) {
		return allocator.ErrUnavailable
	}
	names, err := c.db.Names(ctx, "")
	if err != nil {
		return err
	}
	var fresh []string
	for _, name := range names {
		if c.known(name) == nil {
			fresh = append(fresh, name)
		}
	}
	if len(fresh) > openSingly {
		if _, err := c.ids.Preload(ctx, ""); err != nil {
			c.log.Warn("cannot preload all sequences", "cause", err)
		}
	}
	// One row that is locked must not keep the others closed.
	var failure error
	for _, name := range fresh {
		if _, err := c.add(ctx, name); errors.Is(err, allocator.ErrUnavailable) {
			failure = err
		}
	}
	return failure
}

// keepScanning goes on from a scan that ended with err.
func (c *catalog) keepScanning(ctx context.Context, err error) {
	for {
		pause := scanInterval
		if err != nil {
			pause = scanRetry
		}
		select {
		case <-time.After(pause):
			err = c.scan(ctx)
		case <-ctx.Done():
			return
		}
	}
}
