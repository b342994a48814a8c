package segment

import "time"

// Retry repeats a reservation that failed, on the calling goroutine. It does
// nothing if another has succeeded since or is in flight.
func (b *Buffer) Retry() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.working || !b.due || b.closed != nil {
		return
	}
	b.working = true
	b.worker.Add(1)
	defer b.worker.Done()
	succeeded := b.reserve()
	b.working = false
	if succeeded || b.doubted {
		b.startWork()
	}
}

// Recheck has the source recheck the buffered numbers in the background.
func (b *Buffer) Recheck() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.doubted = true
	b.startWork()
}

// Park puts off that recheck until a number is next asked for. That caller
// waits for it, unless the source is unavailable.
func (b *Buffer) Park() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.parked && b.waiters.Len() == 0 {
		b.parked = true
		b.withdraw()
	}
}

func (b *Buffer) hasWork() bool {
	return b.closed == nil && (b.doubted || b.due || b.waiters.Len() > 0)
}

func (b *Buffer) startWork() {
	if !b.working && b.hasWork() {
		b.working = true
		b.worker.Go(b.work)
	}
}

// work calls the source until nothing is wanted, or a reservation has failed and
// nobody has come to wait since.
func (b *Buffer) work() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for failed := false; b.hasWork() && (b.doubted || !failed || b.waiters.Len() > 0); {
		if b.doubted {
			b.recheck()
		} else {
			failed = !b.reserve()
		}
	}
	b.working = false
}

// recheck and reserve are entered with mu held and release it around the call.
func (b *Buffer) recheck() {
	b.doubted = false
	b.mu.Unlock()
	b.source.Recheck()
	b.mu.Lock()
	b.parked = false
	b.serveWaiters(b.arrivals)
}

func (b *Buffer) reserve() (succeeded bool) {
	began, askedBefore := reading{b.issued(), time.Now()}, b.arrivals
	usage := b.meter.usage(began)
	b.mu.Unlock()
	reserved, buffering, err := b.source.Reserve(usage)
	b.mu.Lock()
	if b.closed != nil {
		return false
	}
	b.parked, b.due, b.lowWater = false, err != nil, -1
	if err != nil {
		b.serveWaiters(b.arrivals)
		b.failWaiters(err)
		return false
	}
	b.meter.record(began, reserved.Count)
	b.queue = append(b.queue, reserved)
	if buffering == Unbuffered {
		b.serveWaiters(askedBefore)
		b.queue = b.queue[:0]
		return true
	}
	if buffering == Double {
		b.lowWater = reserved.Count - (reserved.Count+9)/10
	}
	b.serveWaiters(b.arrivals)
	b.publish()
	return true
}
