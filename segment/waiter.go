package segment

import (
	"container/list"
	"context"
)

// A waiter is a caller in line for numbers. They are handed over in order of
// arrival, so a small segment wakes only those it can serve and nobody starves.
type waiter struct {
	wants   int64
	arrival int64
	place   *list.Element
	served  chan struct{}
	taken   Segment
	err     error
}

func (b *Buffer) join(n int64) *waiter {
	b.arrivals++
	w := &waiter{wants: n, arrival: b.arrivals, served: make(chan struct{})}
	w.place = b.waiters.PushBack(w)
	b.doubted = b.doubted || b.parked && len(b.queue) > 0 && !b.working
	b.startWork()
	return w
}

func (b *Buffer) await(ctx context.Context, w *waiter) (Segment, error) {
	select {
	case <-w.served:
		return w.taken, w.err
	case <-ctx.Done():
		b.mu.Lock()
		defer b.mu.Unlock()
		b.waiters.Remove(w.place)
		return Segment{}, ctx.Err()
	}
}

func (b *Buffer) firstWaiter() *waiter {
	if front := b.waiters.Front(); front != nil {
		return front.Value.(*waiter)
	}
	return nil
}

func (b *Buffer) answer(w *waiter, taken Segment, err error) {
	b.waiters.Remove(w.place)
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
		b.answer(w, Segment{}, err)
	}
}
