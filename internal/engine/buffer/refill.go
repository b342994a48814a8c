package buffer

import (
	"errors"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
)

// Retry repeats a reservation that failed, on the calling goroutine. It does
// nothing if another has succeeded since, or if the source is being called.
func (b *Buffer) Retry() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.refill == failed {
		b.reserveHere()
	}
}

// Prefetch fills an empty buffer before any number is asked for, on the calling
// goroutine. It does nothing if the source is being called.
func (b *Buffer) Prefetch() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.buffered() == 0 {
		b.reserveHere()
	}
}

// ReserveAhead is [Buffer.Prefetch] in the background.
func (b *Buffer) ReserveAhead() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.refill == idle && b.buffered() == 0 && b.pending == nil {
		b.refill, b.pending = wanted, make(chan struct{})
		b.startWork()
	}
}

// Pending returns nil, or a channel that is closed once the source has answered
// [Buffer.ReserveAhead]: with numbers, with the news that it has none to give, or with an error while it is available.
func (b *Buffer) Pending() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.pending
}

// TopUp reserves in the background if the buffer has fallen a tenth short of its
// cover, as it does when the rate rises. It is to be called about once a minute,
// which also keeps the measured rate a recent one.
func (b *Buffer) TopUp() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.lowWater < 0 { // it has never reserved, keeps no reserve, or is about to refill
		return
	}
	now, cover := b.reading(), b.source.Cover()
	b.demand.note(now)
	if b.freshness.serves() && b.buffered() < lowWaterOf(min(cover.Numbers(b.demand.rate(now)), cover.Limit)) {
		b.refill = wanted
		b.startWork()
	}
}

func (b *Buffer) reserveHere() {
	if b.working || b.closed != nil {
		return
	}
	b.working = true
	b.worker.Add(1)
	defer b.worker.Done()
	b.reserve()
	b.working = false
	b.startWork()
}

// Recheck has the source recheck the buffered numbers in the background.
func (b *Buffer) Recheck() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.freshness.serves() {
		b.freshness = suspect
	} else {
		b.freshness = rechecking
	}
	b.startWork()
}

// Park marks an idle buffer as possibly stale. Its numbers are rechecked when one
// is next asked for, so idle sequences cost no queries. That caller waits for the
// recheck, unless the source is unavailable.
func (b *Buffer) Park() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.freshness == fresh && !b.working {
		b.freshness = parked
		b.withdraw()
	}
}

// Unpark serves the buffered numbers though their recheck has not ended. A source
// calls it when that takes longer than callers should wait.
func (b *Buffer) Unpark() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unpark()
	b.serveWaiters(b.arrivals)
}

func (b *Buffer) unpark() {
	if !b.freshness.serves() {
		b.freshness = fresh
	}
}

func (b *Buffer) hasWork() bool {
	return b.closed == nil && (b.freshness.needsSource() || b.refill == wanted || b.waiters.Len() > 0)
}

func (b *Buffer) startWork() {
	if !b.working && b.hasWork() {
		b.working = true
		b.worker.Go(b.work)
	}
}

// work calls the source until nothing more is wanted of it.
func (b *Buffer) work() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.hasWork() {
		if b.freshness.needsSource() {
			b.recheck()
		} else {
			b.reserve()
		}
	}
	b.working = false
}

// recheck and reserve are entered with mu held, and release it around the call.
func (b *Buffer) recheck() {
	if b.freshness == suspect {
		b.freshness = fresh // first, so that a Recheck during the call brings another
	}
	b.mu.Unlock()
	b.source.Recheck()
	b.mu.Lock()
	b.unpark()
	b.serveWaiters(b.arrivals)
}

func (b *Buffer) reserve() {
	b.unpark() // the reservation's write checks the row as well as a read would
	began, askedBefore := b.reading(), b.arrivals
	b.demand.note(began)
	rate := b.demand.rate(began)
	usage := Usage{Missing: max(0, b.source.Cover().Numbers(rate)-b.buffered()), Waiting: b.wanted}
	b.mu.Unlock()
	reserved, buffering, err := b.source.Reserve(usage)
	b.mu.Lock()
	if b.closed != nil {
		return
	}
	if b.pending != nil && (err == nil || errors.Is(err, sequence.ErrByTime) || b.source.Unavailable() == nil) {
		close(b.pending)
		b.pending = nil
	}
	b.lowWater = -1
	if err != nil {
		b.refill = failed
		b.serveWaiters(b.arrivals)
		b.failWaiters(err)
		return
	}
	b.refill = idle
	unasked := b.released == 0 && b.waiters.Len() == 0
	if !unasked {
		b.meter.note(began)
	}
	b.queue = append(b.queue, reserved)
	b.empty.Store(false)
	if buffering == Unbuffered {
		b.serveWaiters(askedBefore)
		b.queue = b.queue[:0]
		return
	}
	if buffering == Double {
		// A reservation can bring less than was missing, as at the end of a range. Measuring
		// from what is in memory then keeps the next one from following at once.
		cover := b.source.Cover()
		b.lowWater = lowWaterOf(max(reserved.Count, min(cover.Numbers(rate), cover.Limit, b.buffered())))
	}
	b.serveWaiters(b.arrivals)
	if !unasked { // the first caller then takes the slow path, which starts the measuring
		b.publish()
	}
}

func (b *Buffer) reading() reading { return reading{b.issued(), time.Since(b.created) + 1} }
