package service

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/engine/guard"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// lookupsAtOnce leaves half the allocator's connections to reservations,
// however many unknown names are asked for.
const lookupsAtOnce = 2

// A catalog holds the open sequences and series. It remembers nothing of a name that the
// database does not have.
type catalog struct {
	ids     *allocator.Allocator
	db      guard.Client
	tallies *tallies
	lookups *semaphore.Weighted

	mu     sync.RWMutex
	byName map[string]*Sequence         // by the database's spelling, folded
	series map[string]*allocator.Series // likewise
}

// A Sequence is one that the service has open.
type Sequence struct {
	ids     *allocator.Sequence
	tallies *tallies
	tally   *tally
	// Each batch under way holds one of batches, and has added its size to claimed.
	batches *semaphore.Weighted
	claimed atomic.Int64
	// reserving is held while a range of the sequence is reserved. Ranges would
	// queue on the row's lock anyway, and this way a row that stays locked ties
	// up one connection, not the pool.
	reserving *semaphore.Weighted
}

// Name returns the name as the database spells it.
func (s *Sequence) Name() string { return s.ids.Name() }

// Next draws one ID.
func (s *Sequence) Next(ctx context.Context) (int64, error) {
	id, err := s.ids.Next(ctx)
	return id, s.noteDraw(err)
}

// noteDraw counts the outcome of a draw from the buffer, and returns err.
func (s *Sequence) noteDraw(err error) error { return s.tallies.note(s.tally, "", err) }

func newCatalog(ids *allocator.Allocator, db guard.Client, tallies *tallies) *catalog {
	return &catalog{ids: ids, db: db, tallies: tallies, lookups: semaphore.NewWeighted(lookupsAtOnce), byName: map[string]*Sequence{}, series: map[string]*allocator.Series{}}
}

// known returns nil unless the sequence is open.
func (c *catalog) known(name string) *Sequence {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.byName[sequence.FoldName(name)]
}

// open is for a name that a client gave, which may not exist.
func (c *catalog) open(ctx context.Context, name string) (*Sequence, error) {
	if found := c.known(name); found != nil {
		return found, nil
	}
	if err := c.lookups.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.lookups.Release(1)
	return openInScope(ctx, name, c.storedName, c.add, store.NotFound)
}

// add is for a name that the database gave.
func (c *catalog) add(ctx context.Context, name string) (*Sequence, error) {
	seq, err := c.ids.Sequence(ctx, name)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	key := sequence.FoldName(seq.Name())
	if c.byName[key] == nil {
		c.byName[key] = &Sequence{
			ids: seq, tallies: c.tallies, tally: c.tallies.add(subjectOf(seq.Name())),
			batches: semaphore.NewWeighted(allBatches), reserving: semaphore.NewWeighted(1),
		}
	}
	return c.byName[key], nil
}

// openSeries is open for a series.
func (c *catalog) openSeries(ctx context.Context, name string) (*allocator.Series, error) {
	c.mu.RLock()
	series := c.series[sequence.FoldName(name)]
	c.mu.RUnlock()
	if series != nil {
		return series, nil
	}
	if err := c.lookups.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.lookups.Release(1)
	series, err := openInScope(ctx, name, c.storedSeriesName, c.ids.Series, store.SeriesNotFound)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.series[sequence.FoldName(series.Name())] = series
	return series, nil
}
