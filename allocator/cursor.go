package allocator

import (
	"context"

	"github.com/idalloc/idalloc/internal/engine/buffer"
)

// A Cursor draws a sequence's IDs for one goroutine. It takes them in blocks of
// up to 1,024, so IDs from two cursors are not in order, and what a cursor holds
// when it is dropped is a gap. It must not be shared or copied.
type Cursor struct{ block buffer.Cursor }

// Next is [Sequence.Next] without the atomic write.
func (c *Cursor) Next(ctx context.Context) (id int64, err error) {
	// Spelled this way, it stays within the compiler's budget for inlining.
	id, err = c.block.Next(ctx)
	return
}

// Current returns the ID that Next last returned, like Oracle's CURRVAL. Before
// the first, ok is false.
func (c *Cursor) Current() (id int64, ok bool) { return c.block.Current() }
