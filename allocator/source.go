package allocator

import (
	"errors"
	"sync"
	"time"

	"github.com/idalloc/idalloc/internal/reserve"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/segment"
)

// A source feeds a sequence's buffer from the database. It implements
// [segment.Source].
type source struct {
	allocator *Allocator
	sequence  *Sequence

	mu      sync.Mutex // never held while calling the buffer
	account reserve.Account
	// fallback is none while the row is known to be gone or invalid.
	fallback sequence.Fallback
	// trouble is why this sequence fails while the database is up.
	trouble      *outageError
	reserved     int64
	reservations int64
	failures     int64
	fallbackIDs  int64
	drawnAtVisit int64 // IDs handed out when the rows were last reread
}

func (s *source) snapshot() reserve.Account {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.account
}

// Reserve implements [segment.Source].
func (s *source) Reserve(usage segment.Usage) (segment.Segment, segment.Buffering, error) {
	a, began, acct := s.allocator, time.Now(), s.snapshot()
	knownDown := a.link.Down() != nil
	taken, err := acct.Reserve(a.lifetime, a.link, func(d sequence.Definition) int64 {
		if a.settings.Exactly > 0 {
			return max(1, a.settings.Exactly-s.reserved)
		}
		return usage.Size(d.Step, d.MaxStep)
	})
	s.settle(acct, err)
	if a.lifetime.Err() != nil {
		return taken, 0, ErrClosed
	}
	if !knownDown {
		s.count(taken, time.Since(began), err)
	}
	if err == nil || definite(err) {
		s.setTrouble(nil)
		return taken, s.buffering(acct.Row.Definition), err
	}
	if a.link.Down() == nil {
		s.setTrouble(err)
	}
	a.retries.add(s.sequence)
	a.nudge()
	return taken, 0, &outageError{err}
}

func (s *source) buffering(d sequence.Definition) segment.Buffering {
	switch settings := &s.allocator.settings; {
	case settings.Exactly > 0:
		return segment.Single
	case d.LargestSegment() == 1:
		return segment.Unbuffered
	case settings.SingleBuffer:
		return segment.Single
	}
	return segment.Double
}

// Recheck implements [segment.Source]. If it gets no answer, the buffered
// numbers stand until the next.
func (s *source) Recheck() {
	acct := s.snapshot()
	err := acct.Refresh(s.allocator.lifetime, s.allocator.link)
	s.settle(acct, err)
}

// settle adopts what a visit to the database has shown, and drops the buffered
// numbers that no longer hold.
func (s *source) settle(acct reserve.Account, err error) {
	gone := errors.Is(err, ErrNotFound) || errors.Is(err, sequence.ErrInvalid)
	voided, skipped := acct.Voided, acct.Skipped
	acct.Voided, acct.Skipped = false, false

	s.mu.Lock()
	before, fallbackBefore := s.account.Row, s.fallback
	s.account = acct
	if gone {
		s.fallback = sequence.FallbackNone
	} else if err == nil || acct.Row != before {
		s.fallback, _ = acct.Row.EffectiveFallback()
	}
	fallbackChanged := s.fallback != fallbackBefore
	s.mu.Unlock()

	a, row := s.allocator, acct.Row
	switch {
	case gone || voided || row.Definition != before.Definition && s.buffering(row.Definition) == segment.Unbuffered:
		s.sequence.buffer.Trim(nothing)
	case row.Rules() != before.Rules():
		s.sequence.buffer.Trim(row.Rules().Clip)
	}
	if skipped {
		a.counters.fences.Add(1)
		a.log.Warn("fenced: the sequence skipped ahead", "biz_tag", row.Name, "cause", "max_id was behind numbers that this process had held")
		a.leaseInDoubt.Store(true)
		a.nudge()
	}
	if fallbackChanged {
		a.sequencesChanged()
	}
}

func nothing(segment.Segment) segment.Segment { return segment.Segment{} }

func (s *source) count(taken segment.Segment, took time.Duration, err error) {
	failed := err != nil && !definite(err)
	s.allocator.counters.reservation(took, failed)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reserved += taken.Count
	s.reservations++
	if failed {
		s.failures++
	}
}
