package guard

import (
	"context"
	"sync"
	"time"
)

const (
	mainSlots  = 4
	spareSlots = 2
	// minStall is the least time without an answer after which the calls in the
	// main slots are taken to be stuck, as on locked rows.
	minStall = 100 * time.Millisecond
)

// slots limits the calls in flight. Time in line for one does not count against
// a call, so heavy use is not mistaken for an outage.
//
// The spare slots open only while the main ones are stuck. On a database that is
// merely slow they would each need a new connection, which is slower still.
type slots struct {
	main, spare chan struct{}

	mu sync.Mutex
	// movedAt is when a main slot last changed hands, and took how long the last
	// two prompt calls held theirs. One alone may have waited for a lock.
	movedAt time.Time
	took    [2]time.Duration
}

// A slot is held by one call. The zero slot is none.
type slot struct {
	from  chan struct{}
	since time.Time
}

func newSlots() *slots {
	return &slots{main: make(chan struct{}, mainSlots), spare: make(chan struct{}, spareSlots)}
}

// acquire returns the zero slot if ctx ends first.
func (s *slots) acquire(ctx context.Context) slot {
	select {
	case s.main <- struct{}{}:
		return s.taken(s.main)
	default:
	}
	for {
		var spare chan struct{}
		var stalled <-chan time.Time
		if wait := s.untilStall(); wait > 0 {
			stalled = time.After(wait)
		} else {
			spare = s.spare
		}
		select {
		case s.main <- struct{}{}:
			return s.taken(s.main)
		case spare <- struct{}{}:
			return s.taken(spare)
		case <-stalled:
		case <-ctx.Done():
			return slot{}
		}
	}
}

func (s *slots) untilStall() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return max(minStall, 2*min(s.took[0], s.took[1])) - time.Since(s.movedAt)
}

func (s *slots) taken(from chan struct{}) slot {
	held := slot{from, time.Now()}
	if from == s.main {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.movedAt = held.since
	}
	return held
}

// release frees a slot, if one is held. prompt says that its call was answered at the first attempt.
func (s *slots) release(held *slot, prompt bool) {
	if held.from == nil {
		return
	}
	if prompt {
		s.mu.Lock()
		s.took = [2]time.Duration{s.took[1], time.Since(held.since)}
		s.mu.Unlock()
	}
	<-held.from
	*held = slot{}
}
