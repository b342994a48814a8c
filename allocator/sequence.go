package allocator

import (
	"context"

	"github.com/idalloc/idalloc/internal/engine/buffer"
	"github.com/idalloc/idalloc/internal/engine/health"
	"github.com/idalloc/idalloc/internal/engine/reserve"
	"github.com/idalloc/idalloc/internal/sequence"
)

// A Sequence hands out the IDs of one row of id_alloc. It is safe for
// concurrent use.
type Sequence struct {
	buffer *buffer.Buffer
	source source
}

func (a *Allocator) newSequence(row sequence.Row) *Sequence {
	s := &Sequence{source: source{allocator: a, health: health.Row{Name: row.Name}, state: reserve.State{Row: row}}}
	s.source.sequence, s.buffer = s, buffer.New(&s.source)
	s.source.setLayouts(row)
	return s
}

// Name returns the name as the database spells it.
func (s *Sequence) Name() string { return s.source.health.Name }

// Next returns a new ID. It consults ctx only when it has to wait, which is
// when the buffer is empty and neither the database nor the row is known to be failing.
//
// Its errors are those of this package, and ctx's.
func (s *Sequence) Next(ctx context.Context) (id int64, err error) {
	id, err = s.buffer.Next(ctx)
	return
}

// Fill sets every element of ids to a new ID, far faster than as many calls of
// Next. They need not be consecutive. After an error, use none of them.
func (s *Sequence) Fill(ctx context.Context, ids []int64) error { return s.buffer.Fill(ctx, ids) }

// Cursor returns a faster way to draw IDs, for one goroutine to keep.
func (s *Sequence) Cursor() *Cursor { return &Cursor{s.buffer.Cursor()} }
