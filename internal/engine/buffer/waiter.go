package buffer

import (
	"container/list"
	"context"
	"time"

	"github.com/idalloc/idalloc/segment"
)

// A waiter is a caller in line for numbers. They are handed over in order of
// arrival, so a small segment wakes only those it can serve and nobody starves.
type waiter struct {
	wants   int64
	arrival int64
	since   time.Time
	place   *list.Element // nil once it has left the line
	served  chan struct{}
	taken   segment.Segment
	err     error
}

func (b *Buffer) join(n int64) *waiter {
	b.arrivals++
	w := &waiter{wants: n, arrival: b.arrivals, since: time.Now(), served: make(chan struct{})}
	w.place = b.waiters.PushBack(w)
	b.wanted += n
	if b.freshness == parked && len(b.queue) > 0 {
		b.freshness = rechecking
	}
	b.startWork()
	return w
}

func (b *Buffer) await(ctx context.Context, w *waiter) (segment.Segment, error) {
	select {
	case <-w.served:
		return w.taken, w.err
	case <-ctx.Done():
		b.mu.Lock()
		defer b.mu.Unlock()
		b.leave(w)
		return segment.Segment{}, ctx.Err()
	}
}

func (b *Buffer) firstWaiter() *waiter {
	if front := b.waiters.Front(); front != nil {
		return front.Value.(*waiter)
	}
	return nil
}

func (b *Buffer) leave(w *waiter) {
	if w.place != nil {
		b.waiters.Remove(w.place)
		w.place, b.wanted = nil, b.wanted-w.wants
	}
}

func (b *Buffer) answer(w *waiter, taken segment.Segment, err error) {
	b.leave(w)
	w.taken, w.err = taken, err
	close(w.served)
}

// serveWaiters serves from the queue those who came no later than lastArrival.
func (b *Buffer) serveWaiters(lastArrival int64) {
	for w := b.firstWaiter(); w != nil && w.arrival <= lastArrival && len(b.queue) > 0; w = b.firstWaiter() {
		b.answer(w, b.release(w.wants), nil)
	}
}

func (b *Buffer) failWaiters(err error) {
	for w := b.firstWaiter(); w != nil; w = b.firstWaiter() {
		b.answer(w, segment.Segment{}, err)
	}
}

// Expire ends the wait of callers who have been in line for at least limit, while
// the reservation goes on for the others. cause is called only if there is one, must
// not call the buffer, and returns what to tell them, or nil to let them wait.
func (b *Buffer) Expire(limit time.Duration, cause func() error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for w := b.firstWaiter(); w != nil && time.Since(w.since) >= limit; w = b.firstWaiter() {
		err := cause()
		if err == nil {
			return
		}
		b.answer(w, segment.Segment{}, err)
	}
}
