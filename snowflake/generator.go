package snowflake

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// burst is how much of a layout's rate may be spent at once.
	burst = 10 * time.Second
	// maxStart bounds the first sequence of a tick.
	maxStart  = 1024
	cacheLine = 64
)

// Generator issues the IDs of one worker in one layout. It is safe for concurrent use, and takes no lock.
// Where the layout puts time above sequence, as every preset does, its IDs strictly increase.
type Generator struct {
	window atomic.Pointer[window]
	terms  atomic.Pointer[terms]

	layout    *Layout
	started   time.Time
	constants int64
	tail      time.Duration

	writeAhead func(time.Time) (time.Time, error)
	writing    chan struct{} // held during writeAhead; a channel, so that waiting for it can be cancelled
	ceiling    atomic.Int64  // a Duration since the epoch

	// Set only in a standalone generator.
	wallClock  func() time.Time
	neverAhead bool
	state      *stateFile
}

// window is one tick's run of sequence values. Only its counter ever changes.
type window struct {
	// The counter has a cache line to itself, so that contention on it does not slow reads of the rest.
	next atomic.Int64
	_    [cacheLine - 8]byte

	tick    int64
	end     time.Duration // of the tick, since the epoch; 0 before the first tick is used
	base    int64         // the ID with sequence 0
	size    int64         // 0 in a window that gives nothing
	paidAt  time.Duration // the elapsed time by which the layout's rate has paid for all ticks so far
	stopped bool
	_       [cacheLine - 41]byte
}

// Next returns a new ID. Its stamp is the clock's tick, or a later one if that is used up or before the lease begins.
// It waits only when callers outrun the layout's rate and its burst, and then for a tick at a time.
// ctx is consulted only while waiting.
func (g *Generator) Next(ctx context.Context) (int64, error) { return g.NextAhead(ctx, 0) }

// NextAhead is [Generator.Next] for callers to whom speed matters more than a true stamp: they may outrun the
// layout's rate until their stamps are lead ahead of the clock.
func (g *Generator) NextAhead(ctx context.Context, lead time.Duration) (int64, error) {
	for {
		elapsed := time.Since(g.started)
		w := g.window.Load()
		if g.terms.Load().clock(elapsed) < w.end {
			if sequence := w.next.Add(1) - 1; sequence < w.size {
				return w.base | g.layout.slots[Sequence].put(sequence), nil
			}
		}
		if id, ok, err := g.advance(ctx, w, elapsed, lead); ok || err != nil {
			return id, err
		}
	}
}

// NextRange returns the first of count consecutive new IDs, at the cost of one call of [Generator.Next]. count is at
// least 1, and at most limit and what is left of the present tick. It is 1 unless the sequence is the lowest field.
func (g *Generator) NextRange(ctx context.Context, limit int64) (first, count int64, err error) {
	w := g.window.Load()
	if limit = min(limit, w.size); limit > 1 && g.layout.slots[Sequence].put(1) == 1 && g.terms.Load().clock(time.Since(g.started)) < w.end {
		if sequence := w.next.Add(limit) - limit; sequence < w.size {
			return w.base | sequence, min(limit, w.size-sequence), nil
		}
	}
	first, err = g.Next(ctx)
	return first, 1, err
}

// advance tries to replace w, which is full or out of date, and to take the first ID of its successor.
//
// IDs are unique because:
//   - a window gives each sequence value once;
//   - a window is replaced only by compare-and-swap, and only by one of a later tick or by a stopped one;
//   - a tick is checked against the lease and the ceiling, which only grow, before its window is published.
//
// The clock only suggests the tick.
func (g *Generator) advance(ctx context.Context, w *window, elapsed, lead time.Duration) (id int64, ok bool, err error) {
	if w.stopped {
		return 0, false, ErrLeaseEnded
	}
	if g.wallClock != nil {
		g.catchUp()
	}
	l, lease, length := g.layout, g.terms.Load(), g.layout.Tick()
	clock := lease.clock(elapsed)
	tick := max(w.tick+1, int64(clock/length))
	end := time.Duration(tick+1) * length
	credit := max(burst, 2*length)
	paidAt := max(w.paidAt, elapsed) + length
	wait := paidAt - elapsed - credit
	// A tick within the lead costs nothing. The burst's credit is then still unspent, and makes up the lead's last part.
	if end-clock+credit <= lead {
		paidAt, wait = w.paidAt, 0
	}
	if g.neverAhead {
		wait = end - length - clock
	}

	switch {
	case tick > l.slots[Time].max:
		_, err = l.tickOf(l.timeOf(tick))
		return 0, false, err
	case end > lease.until:
		return 0, false, ErrLeaseEnded
	case wait > 0:
		return 0, false, sleep(ctx, min(wait, length))
	case !g.covered(end):
		return 0, false, g.raiseCeiling(ctx, end)
	}

	next := &window{
		tick: tick, end: end, paidAt: paidAt,
		base: g.constants | l.slots[Time].put(tick),
		size: l.slots[Sequence].max + 1,
	}
	// Callers that filled the last tick get all of this one, or they could not reach the layout's rate.
	var first int64
	if w.size == 0 || w.next.Load() <= w.size {
		first = firstSequence(tick, next.size)
	}
	next.next.Store(first + 1)
	return next.base | l.slots[Sequence].put(first), g.window.CompareAndSwap(w, next), nil
}

// firstSequence scatters the start of each tick over at most a quarter of its values. Starting at 0 would put all of
// a slow caller's IDs in one shard of id % n. The mixer is SplitMix64's.
func firstSequence(tick, size int64) int64 {
	h := uint64(tick) * 0x9e3779b97f4a7c15
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return int64((h^h>>31)>>1) & (min(max(size/4, 1), maxStart) - 1)
}

func sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
