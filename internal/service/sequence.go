package service

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/idalloc/idalloc/allocator"
)

// A Sequence is one that the service has open.
type Sequence struct {
	ids *allocator.Sequence
	// reserving is held while a range of the sequence is reserved. Ranges would
	// queue on the row's lock anyway, and this way a row that stays locked ties
	// up one connection, not the pool.
	reserving *semaphore.Weighted
	// missedAt is when a client last asked and was told that the row is gone.
	missedAt atomic.Pointer[time.Time]
}

// Next draws one ID.
func (s *Sequence) Next(ctx context.Context) (int64, error) {
	id, err := s.ids.Next(ctx)
	return id, s.noteMiss(err)
}

// noteMiss returns err.
func (s *Sequence) noteMiss(err error) error {
	if errors.Is(err, allocator.ErrNotFound) {
		s.missedAt.Store(new(time.Now()))
	}
	return err
}

// missedLately tells a dropped sequence that clients still ask for from one that nobody misses.
func (s *Service) missedLately(name string) bool {
	seq := s.catalog.known(name)
	if seq == nil {
		return false
	}
	at := seq.missedAt.Load()
	return at != nil && time.Since(*at) < time.Minute
}
