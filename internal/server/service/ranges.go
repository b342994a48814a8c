package service

import (
	"context"
	"fmt"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/engine/bulk"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/segment"
)

var errRangeInOutage = fmt.Errorf("%w: the database is down, and fallback IDs are not consecutive: try again when it is back", allocator.ErrUnavailable)

// Range reserves count consecutive numbers for a client to hand out itself. They
// come from the database, past the buffer, and never from the fallback.
func (s *Service) Range(ctx context.Context, name string, count int64) (segment.Segment, error) {
	if count < 1 || count > bulk.MaxCount {
		return segment.Segment{}, BadRequest(fmt.Errorf("cannot reserve %d numbers: ask for 1 to %d", count, int64(bulk.MaxCount)))
	}
	return s.reserve(ctx, name, func() (segment.Segment, error) { return bulk.Reserve(ctx, s.db, name, count) })
}

// Segment is Range for the sequence's step, or for what is left before its bound.
// If accept refuses the row, nothing is reserved.
func (s *Service) Segment(ctx context.Context, name string, accept func(sequence.Row) error) (segment.Segment, error) {
	return s.reserve(ctx, name, func() (segment.Segment, error) {
		return bulk.ReserveSized(ctx, s.db, name, func(row sequence.Row) (int64, error) {
			taken, _ := row.Take(row.Step)
			return max(taken.Count, 1), accept(row)
		})
	})
}

func (s *Service) reserve(ctx context.Context, name string, write func() (segment.Segment, error)) (segment.Segment, error) {
	seq, err := s.open(ctx, name)
	if err != nil {
		return segment.Segment{}, err
	}
	if err := seq.reserving.Acquire(ctx, 1); err != nil {
		return segment.Segment{}, err
	}
	defer seq.reserving.Release(1)
	if !s.controls.DatabaseUp() {
		return segment.Segment{}, errRangeInOutage
	}
	taken, err := write()
	return taken, s.adjustPool(err)
}
