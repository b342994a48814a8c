package allocator

import (
	"context"
	"fmt"

	"github.com/idalloc/idalloc/internal/sequence"
)

// Cover implements [buffer.Source].
func (s *source) Cover() sequence.Cover {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.Row.BufferCover()
}

// reservesAtOpening reports whether the allocator wants numbers before anyone asks for one.
func (a *Allocator) reservesAtOpening() bool {
	s := &a.settings
	return !s.NoLease && !s.ForcedFallback && !s.SingleBuffer && s.Exactly == 0
}

// prefetch starts the sequence's first reservation in the background, so that its
// first caller gets a number even if the database has stalled by then. Only the first call counts.
func (s *source) prefetch() {
	if s.prefetched.Load() || s.prefetched.Swap(true) || !s.allocator.reservesAtOpening() {
		return
	}
	s.mu.Lock()
	// Of a row from the state directory, only a fallback in force shows that it has numbers to spare.
	wanted := s.unusable == nil && s.state.Row.ReservesAtOpening() && (!s.guessed || s.state.Row.FallsBack())
	s.mu.Unlock()
	if wanted {
		s.sequence.buffer.ReserveAhead()
	}
}

// awaitPrefetch returns once the database has answered the reservation that prefetch began, if any.
func (s *source) awaitPrefetch(ctx context.Context) error {
	answered := s.sequence.buffer.Pending()
	if answered == nil {
		return nil
	}
	select {
	case <-answered:
		return nil
	case <-s.allocator.lifetime.Done():
		return ErrClosed
	case <-ctx.Done():
	}
	if cause := s.Unavailable(); cause != nil {
		return fmt.Errorf("%w: %w: %w", ctx.Err(), ErrUnavailable, cause)
	}
	return ctx.Err()
}
