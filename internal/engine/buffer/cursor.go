package buffer

import "context"

const (
	maxBlock = 1024
	// A block is at most this fraction of a run, so that a few cursors cannot
	// hoard a small segment.
	blocksPerRun = 16
)

// A Cursor draws IDs for one goroutine. It takes them in small blocks and so
// needs no atomic write. Its blocks start at one ID and grow with use; what it
// holds when dropped is a gap.
type Cursor struct {
	// left is the number of IDs in hand plus the buffer's floor when they were
	// taken. One comparison thus finds both an empty block and a voided one.
	left      int64
	origin    int64 // the current ID is origin - left*increment, modulo 2^64
	increment int64
	buffer    *Buffer
	block     int64 // the size of the last block; 0 before the first
	_         [cacheLine - 40]byte
}

// Cursor returns a new cursor on the buffer. Do not copy it once it is in use.
func (b *Buffer) Cursor() Cursor { return Cursor{buffer: b} }

// Next returns the next ID.
func (c *Cursor) Next(ctx context.Context) (id int64, err error) {
	id, err = c.next(ctx, (*Cursor).nextBlock)
	return
}

// next is shaped for inlining, as [Buffer.next] is.
func (c *Cursor) next(ctx context.Context, slowly func(*Cursor, context.Context) (int64, error)) (id int64, err error) {
	if c.left > c.buffer.floor.Load() {
		c.left--
		return c.origin - c.left*c.increment, nil
	}
	id, err = slowly(c, ctx)
	return
}

func (c *Cursor) nextBlock(ctx context.Context) (int64, error) {
	floor := c.buffer.floor.Load()
	size := min(2*c.block, maxBlock, c.buffer.current.Load().Count/blocksPerRun)
	if size == 0 || c.left < floor {
		size = 1
	}
	taken, err := c.buffer.take(ctx, size)
	if err != nil {
		return 0, err
	}
	c.left, c.increment, c.block = floor+taken.Count-1, taken.Increment, size
	c.origin = taken.First + c.left*c.increment
	return taken.First, nil
}

// Current returns the ID that Next last returned, like Oracle's CURRVAL. Before
// the first, ok is false.
func (c *Cursor) Current() (id int64, ok bool) { return c.origin - c.left*c.increment, c.block > 0 }
