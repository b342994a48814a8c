package service

import (
	"context"
	"fmt"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/engine/reserve"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/segment"
)

var errRangeInOutage = fmt.Errorf("%w: the database is down, and fallback IDs are not consecutive: try again when it is back", allocator.ErrUnavailable)

// Range reserves count consecutive numbers for a client to hand out itself. They
// come from the database, past the buffer, and never from the fallback.
func (s *Service) Range(ctx context.Context, name string, count int64) (segment.Segment, error) {
	if err := reserve.CheckRange(count); err != nil {
		return segment.Segment{}, BadRequest(err)
	}
	return s.reserve(ctx, name, reserve.Exactly(count))
}

// Segment is Range for the sequence's step, or for what is left before its bound.
// If accept refuses the row, nothing is reserved.
func (s *Service) Segment(ctx context.Context, name string, accept func(sequence.Row) error) (segment.Segment, error) {
	return s.reserve(ctx, name, func(row sequence.Row) (int64, error) {
		taken, _ := row.Take(row.Step)
		return max(taken.Count, 1), accept(row)
	})
}

func (s *Service) reserve(ctx context.Context, name string, size reserve.Size) (segment.Segment, error) {
	seq, err := s.open(ctx, name)
	if err != nil {
		return segment.Segment{}, err
	}
	taken, err := s.reserveInTurn(ctx, seq, size)
	if err == nil {
		seq.tally.numbers.Add(taken.Count)
	}
	return taken, s.tallies.note(seq.tally, seq.Name(), err)
}

func (s *Service) reserveInTurn(ctx context.Context, seq *Sequence, size reserve.Size) (segment.Segment, error) {
	if err := seq.reserving.Acquire(ctx, 1); err != nil {
		return segment.Segment{}, err
	}
	defer seq.reserving.Release(1)
	if !s.controls.DatabaseUp() {
		return segment.Segment{}, errRangeInOutage
	}
	return s.controls.ReserveRange(ctx, seq.Name(), size)
}
