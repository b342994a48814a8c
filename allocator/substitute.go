package allocator

import (
	"context"
	"errors"
	"fmt"

	"github.com/idalloc/idalloc/internal/engine/fallback"
	"github.com/idalloc/idalloc/internal/engine/health"
	"github.com/idalloc/idalloc/internal/sequence"
)

var errForced = errors.New("the fallback is forced")

// setLayouts sets which snowflake IDs the sequence serves. The zero row has none.
func (s *source) setLayouts(row sequence.Row) {
	a := s.allocator
	if row.ByTime() {
		a.lease.KeepInOrder()
		if !a.leaseWanted.Swap(true) {
			a.health.MakeDue(health.KeepLease)
		}
	}
	s.byTime.Store(fallback.LayoutOf(sequence.Fallback(row.Kind)))
	if inForce, _ := row.EffectiveFallback(); !a.settings.NoLease {
		s.inOutage.Store(fallback.LayoutOf(inForce))
	}
}

// Unavailable implements [buffer.Source]. It takes no lock.
func (s *source) Unavailable() error {
	if s.byTime.Load() != nil {
		return sequence.ErrByTime
	}
	if s.allocator.settings.ForcedFallback && s.inOutage.Load() != nil {
		return errForced
	}
	if failure := s.allocator.health.Snapshot().Failure; failure != nil {
		return failure
	}
	if failure := s.health.Failure(); failure != nil {
		return failure
	}
	return nil
}

// Substitute implements [buffer.Source].
//
//nolint:errorlint // these causes are never wrapped, and errors.As would double the time of a fallback ID
func (s *source) Substitute(ctx context.Context, cause error) (int64, error) {
	if _, failure := cause.(*health.Failure); !failure && cause != errForced {
		if cause == sequence.ErrByTime {
			return s.nextByTime(ctx)
		}
		return 0, cause
	}
	a, layout := s.allocator, s.inOutage.Load()
	if layout == nil {
		return 0, a.unavailable(ctx, fmt.Errorf("sequence %q has no fallback, and: %w", s.sequence.Name(), cause))
	}
	if s.fallbackIDs.Load() == nil {
		s.fallbackIDs.CompareAndSwap(nil, fallback.NewStream(&a.fallbacks))
	}
	id, err := s.fallbackIDs.Load().Next(ctx, layout)
	switch err {
	case nil:
		return id, nil
	case fallback.ErrOutageOver:
		return s.sequence.Next(ctx)
	}
	return 0, a.unavailable(ctx, fmt.Errorf("%w; and no fallback: %w", cause, err))
}

func (s *source) nextByTime(ctx context.Context) (int64, error) {
	a, layout := s.allocator, s.byTime.Load()
	if layout == nil { // its kind has just changed back
		return s.sequence.Next(ctx)
	}
	id, err := a.lease.AwaitNext(ctx, layout, a.health, a.settings.Timeout)
	if err == nil {
		err = fallback.CheckRange(id, layout)
	}
	if err != nil {
		return 0, a.unavailable(ctx, fmt.Errorf("sequence %q serves IDs by time: %w", s.sequence.Name(), err))
	}
	s.idsByTime.Add(1)
	return id, nil
}
