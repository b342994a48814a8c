// Package buffer serves a sequence's numbers from memory, and reserves more
// before they run out. It does no I/O: a [Source] brings the numbers.
package buffer

import (
	"container/list"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/idalloc/idalloc/segment"
)

// A Buffer serves one sequence's numbers from memory, to any number of
// goroutines. It has no goroutine of its own except while it calls its source.
//
// A number is in exactly one place: the queue, the current run, or a caller's
// hands. It leaves the queue under mu and the run by one atomic add.
type Buffer struct {
	current atomic.Pointer[run]
	// floor rises whenever numbers are withdrawn, which voids cursors' blocks.
	floor   atomic.Int64
	source  Source
	created time.Time
	worker  sync.WaitGroup

	mu        sync.Mutex
	queue     []segment.Segment
	released  int64 // numbers that have left the queue
	lowWater  int64 // reserve ahead once the queue is down to this; -1 for never
	waiters   list.List
	arrivals  int64 // waiters so far
	wanted    int64 // numbers that the present waiters have asked for
	demand    demand
	meter     meter
	closed    error
	pending   chan struct{} // see Pending
	freshness freshness
	refill    refill
	working   bool // a goroutine is calling the source

	// empty is set once a caller has found no number and the source unavailable.
	// Until numbers arrive, later callers then get their substitutes without mu.
	empty atomic.Bool
}

// New returns an empty buffer. It first calls source when a number is
// asked for.
func New(source Source) *Buffer {
	b := &Buffer{source: source, created: time.Now(), lowWater: -1}
	b.current.Store(noRun)
	return b
}

// Next returns the next number. It waits only when the buffer is empty, and
// giving up through ctx does not cancel the reservation.
func (b *Buffer) Next(ctx context.Context) (id int64, err error) {
	id, err = b.next(ctx, (*Buffer).nextSlowly)
	return
}

// next takes its slow path as a parameter, and its callers use named results,
// because the compiler then prices them low enough to inline.
func (b *Buffer) next(ctx context.Context, slowly func(*Buffer, context.Context) (int64, error)) (id int64, err error) {
	r := b.current.Load()
	if id = r.remaining.Add(-1); id >= 0 {
		return r.last - id*r.Increment, nil
	}
	id, err = slowly(b, ctx)
	return
}

func (b *Buffer) nextSlowly(ctx context.Context) (int64, error) {
	if b.empty.Load() {
		if cause := b.source.Unavailable(); cause != nil {
			return b.source.Substitute(ctx, cause)
		}
	}
	taken, err := b.takeSlowly(ctx, 1)
	return taken.First, err
}

// Fill sets every element of ids. After an error, none of them may be used.
func (b *Buffer) Fill(ctx context.Context, ids []int64) error {
	for len(ids) > 0 {
		taken, err := b.take(ctx, int64(len(ids)))
		if err != nil {
			return err
		}
		fill(ids, taken)
		ids = ids[taken.Count:]
	}
	return nil
}

// take returns from 1 to n IDs.
func (b *Buffer) take(ctx context.Context, n int64) (segment.Segment, error) {
	if taken := b.current.Load().take(n); taken.Count > 0 {
		return taken, nil
	}
	return b.takeSlowly(ctx, n)
}

func (b *Buffer) takeSlowly(ctx context.Context, n int64) (segment.Segment, error) {
	taken, w, err := b.takeOrJoin(n)
	if w != nil {
		taken, err = b.await(ctx, w)
	}
	if err == nil {
		return taken, nil
	}
	id, err := b.source.Substitute(ctx, err)
	if err != nil {
		return segment.Segment{}, err
	}
	return segment.Segment{First: id, Count: 1}, nil
}

// takeOrJoin returns numbers, or a place in the line for them, or the reason
// not to wait.
func (b *Buffer) takeOrJoin(n int64) (segment.Segment, *waiter, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed != nil {
		return segment.Segment{}, nil, b.closed
	}
	if taken := b.current.Load().take(n); taken.Count > 0 {
		return taken, nil, nil
	}
	// The first caller after a pause comes here, and marks when the load began.
	now := b.reading()
	if b.demand.note(now); b.released == 0 {
		b.meter.note(now)
	}
	unavailable := b.source.Unavailable()
	if unavailable != nil {
		b.unpark()
	}
	if len(b.queue) > 0 && b.freshness.serves() {
		taken := b.release(n)
		b.publish()
		return taken, nil, nil
	}
	if unavailable != nil {
		b.empty.Store(true)
		return segment.Segment{}, nil, unavailable
	}
	return segment.Segment{}, b.join(n), nil
}

// release takes up to n numbers off the front of the queue.
func (b *Buffer) release(n int64) segment.Segment {
	front := b.queue[0]
	taken := front.Slice(0, n)
	if b.queue[0] = front.Slice(taken.Count, front.Count); b.queue[0].Count == 0 {
		b.queue = slices.Delete(b.queue, 0, 1)
	}
	b.released += taken.Count
	return taken
}

// publish replaces a used-up run. The new one ends at the low-water mark, so
// that Next needs no second comparison to notice when to reserve ahead.
func (b *Buffer) publish() {
	if !b.freshness.serves() || b.current.Load().left() > 0 {
		return
	}
	n := b.queued()
	if n > b.lowWater {
		n -= max(b.lowWater, 0)
	} else {
		b.lowWater, b.refill = -1, wanted
		b.startWork()
	}
	if n > 0 {
		b.current.Store(newRun(b.release(n)))
	}
}

// withdraw moves what is left of the run back to the queue, and voids what
// cursors hold. A cursor that sees the new floor finds the old run closed.
func (b *Buffer) withdraw() {
	r := b.current.Swap(noRun)
	if rest := r.take(r.Count); rest.Count > 0 {
		b.queue = slices.Insert(b.queue, 0, rest)
		b.released -= rest.Count
	}
	b.floor.Add(maxBlock)
}

func (b *Buffer) queued() (n int64) {
	for _, s := range b.queue {
		n += s.Count
	}
	return n
}

func (b *Buffer) buffered() int64 { return b.queued() + b.current.Load().left() }

func (b *Buffer) issued() int64 { return b.released - b.current.Load().left() }

// Trim replaces each buffered segment by the part that keep returns, which may
// be empty. Cursors lose the numbers that they hold.
func (b *Buffer) Trim(keep func(segment.Segment) segment.Segment) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.withdraw()
	for i, s := range b.queue {
		b.queue[i] = keep(s)
	}
	b.queue = slices.DeleteFunc(b.queue, func(s segment.Segment) bool { return s.Count == 0 })
}

// Status is a snapshot of a [Buffer].
type Status struct {
	Issued   int64   // numbers handed out, cursors' blocks included
	Buffered int64   // numbers in memory
	Rate     float64 // numbers a second of late; 0 while that is not known
	Wanted   int64   // numbers that its cover asks for, whatever the limit
	// Reserving says that the source is being called, so more numbers may be on their way.
	Reserving bool
}

// Status works its figures out from the buffer's position, so Next counts nothing.
func (b *Buffer) Status() Status {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := b.reading()
	return Status{
		Issued: now.issued, Buffered: b.queued() + b.released - now.issued,
		Reserving: b.working, Rate: b.meter.rate(now), Wanted: b.source.Cover().Numbers(b.demand.rate(now)),
	}
}

// Close drops the buffered numbers, makes cause the reason for every present
// and later caller, and waits for a call to the source to return.
func (b *Buffer) Close(cause error) {
	b.mu.Lock()
	b.closed = cause
	b.empty.Store(false)
	b.withdraw()
	b.queue = nil
	b.failWaiters(cause)
	b.mu.Unlock()
	b.worker.Wait()
}
