package segment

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
	current   int64
	increment int64
	buffer    *Buffer
	block     int64 // the size of the last block; 0 before the first
	_         [cacheLine - 40]byte
}

// Cursor returns a new cursor on the buffer.
func (b *Buffer) Cursor() *Cursor { return &Cursor{buffer: b} }

// Next returns the next ID.
func (c *Cursor) Next(ctx context.Context) (int64, error) {
	return c.next(ctx, (*Cursor).nextBlock)
}

// next takes its slow path as a parameter because the compiler prices such a
// call low enough to inline Next.
func (c *Cursor) next(ctx context.Context, slowly func(*Cursor, context.Context) (int64, error)) (int64, error) {
	if c.left > c.buffer.floor.Load() {
		c.left--
		c.current += c.increment
		return c.current, nil
	}
	return slowly(c, ctx)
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
	c.left, c.current, c.increment, c.block = floor+taken.Count-1, taken.First, taken.Increment, size
	return c.current, nil
}

// Current returns the ID that Next last returned, like Oracle's CURRVAL. Before
// the first, ok is false.
func (c *Cursor) Current() (id int64, ok bool) { return c.current, c.block > 0 }
