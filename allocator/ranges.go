package allocator

import (
	"context"

	"github.com/idalloc/idalloc/internal/engine/reserve"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/segment"
)

func (c controls) ReserveRange(ctx context.Context, name string, size reserve.Size) (segment.Segment, error) {
	seq := c.sequences.find(name)
	if seq == nil {
		return segment.Segment{}, store.NotFound(name)
	}
	return seq.source.reserveRange(ctx, size)
}

// reserveRange shares what it has reserved with the buffer's state, and the other way round.
// So neither repeats the other's numbers after the database has gone back.
func (s *source) reserveRange(ctx context.Context, size reserve.Size) (segment.Segment, error) {
	s.mu.Lock()
	if s.ranges == nil {
		s.ranges = new(s.state)
	}
	state := *s.ranges
	state.Learn(s.state)
	s.mu.Unlock()

	result, err := state.ReserveRange(ctx, s.allocator.db.Client, size)

	s.mu.Lock()
	state.Learn(*s.ranges)
	*s.ranges = state
	s.mu.Unlock()
	if result.Skipped {
		s.sequence.buffer.Trim(nothing)
		s.reportSkip()
	}
	return result.Segment, err
}
