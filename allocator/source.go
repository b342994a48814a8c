package allocator

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/idalloc/idalloc/internal/engine/buffer"
	"github.com/idalloc/idalloc/internal/engine/fallback"
	"github.com/idalloc/idalloc/internal/engine/guard"
	"github.com/idalloc/idalloc/internal/engine/health"
	"github.com/idalloc/idalloc/internal/engine/reserve"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/segment"
	"github.com/idalloc/idalloc/snowflake"
)

var errFenceOverdue = errors.New("a fence has been under way for longer than the timeout")

// A source feeds a sequence's buffer from the database. It implements
// [buffer.Source]; substitute.go has the half that serves snowflake IDs.
type source struct {
	allocator *Allocator
	sequence  *Sequence
	health    health.Row

	// The layouts to serve in an outage and at all times, or nil. Both are nil
	// while the row is known to be gone or invalid.
	inOutage, byTime atomic.Pointer[snowflake.Layout]
	fallbackIDs      atomic.Pointer[fallback.Stream] // nil until the first
	idsByTime        atomic.Int64
	prefetched       atomic.Bool
	guessed          bool // the row was opened from the state directory; never changes

	mu    sync.Mutex // never held while calling the buffer
	state reserve.State
	// ranges is nil until the first. They are reserved beside the buffer's segments, so they have a state of their own.
	ranges *reserve.State
	// unusable is the last read's error, if that found the row gone or invalid.
	unusable error
	// inherited is the least size of the first reservation. A series' new period has it from the one before.
	inherited int64
	refusal   *refusal // nil unless the last reservation got one

	reserved               int64 // numbers
	reservations, failures int64
	drawnAtReread          int64 // IDs handed out when the rows were last reread
}

// A refusal is an error with which the database has answered a reservation.
type refusal struct {
	err error
	at  time.Time
}

func (s *source) copyState() reserve.State {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := s.state
	if s.ranges != nil {
		state.Learn(*s.ranges)
	}
	return state
}

// client returns the way to the database for a call that callers may be waiting for.
func (s *source) client() guard.Client {
	a := s.allocator
	client := a.db.Client
	client.RowIsFailing = s.health.Failure() != nil
	client.WhileFencing = func() {
		s.sequence.buffer.Expire(a.settings.Timeout, func() error { return a.health.FenceOverdue(time.Now(), errFenceOverdue) })
	}
	return client
}

// Reserve implements [buffer.Source].
func (s *source) Reserve(usage buffer.Usage) (segment.Segment, buffer.Buffering, error) {
	a, began := s.allocator, time.Now()
	uptime := a.health.Snapshot().Uptime
	knownDown := uptime.Err() != nil
	row, result, err := s.reserve(usage)
	// Writes that miss are a failure like any other, which must last for the timeout before anyone falls back.
	for errors.Is(err, reserve.ErrWritesMiss) && s.health.Failure() == nil && time.Since(began) < a.settings.Timeout && a.lifetime.Err() == nil {
		time.Sleep(min(a.settings.Timeout/10, 200*time.Millisecond))
		row, result, err = s.reserve(usage)
	}
	if a.lifetime.Err() != nil {
		return segment.Segment{}, 0, ErrClosed
	}
	failed := store.Classify(err) != store.Answer
	if !knownDown && !errors.Is(err, sequence.ErrByTime) {
		s.count(result.Count, time.Since(began), failed, err)
	}
	if failed {
		failure, events := a.health.RowFailed(time.Now(), uptime, &s.health, err)
		a.report(events)
		return segment.Segment{}, 0, failure // the buffer passes this to Substitute for each caller who waits
	}
	a.report(a.health.RowAnswered(time.Now(), &s.health))
	return result.Segment, s.buffering(row), err
}

func (s *source) reserve(usage buffer.Usage) (sequence.Row, reserve.Result, error) {
	state := s.copyState()
	result, err := state.Reserve(s.allocator.lifetime, s.client(), func(row sequence.Row) (int64, error) { return s.size(row, usage), nil })
	s.adopt(state, result, err)
	return state.Row, result, err
}

// size returns how many numbers to reserve.
func (s *source) size(row sequence.Row, usage buffer.Usage) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch exactly := s.allocator.settings.Exactly; {
	case exactly > 0:
		return max(1, exactly-s.reserved)
	case row.Unbuffered():
		return min(max(1, usage.Waiting), row.ReservationLimit())
	case s.reserved == 0:
		usage.Missing = s.inherited
	}
	return usage.Size(row.Step, row.ReservationLimit())
}

func (s *source) buffering(row sequence.Row) buffer.Buffering {
	switch settings := &s.allocator.settings; {
	case settings.Exactly > 0:
		return buffer.Single
	case row.Unbuffered():
		return buffer.Unbuffered
	case settings.SingleBuffer:
		return buffer.Single
	}
	return buffer.Double
}

// Recheck implements [buffer.Source]. If it gets no answer, the buffered
// numbers stand until the next. They are good enough to serve meanwhile, too,
// once a caller has waited for a tenth of the timeout.
func (s *source) Recheck() {
	defer time.AfterFunc(s.allocator.settings.Timeout/10, s.sequence.buffer.Unpark).Stop()
	state := s.copyState()
	result, err := state.Refresh(s.allocator.lifetime, s.client())
	s.adopt(state, result, err)
}

// adopt takes over what a visit to the database has shown, and drops the
// buffered numbers that no longer hold.
func (s *source) adopt(state reserve.State, result reserve.Result, err error) {
	a, row := s.allocator, state.Row
	s.mu.Lock()
	before, wasUsable := s.state.Row, s.unusable == nil
	if errors.Is(err, ErrNotFound) || errors.Is(err, sequence.ErrInvalid) {
		s.unusable = err
	} else if store.Classify(err) == store.Answer || row != before {
		s.unusable = nil
	}
	if err == nil && (row.Definition != before.Definition || row.Generation != before.Generation) {
		s.refusal = nil // an admin has acted; the next reservation tells whether that was enough
	}
	s.state = state
	usable := s.unusable == nil
	s.mu.Unlock()

	switch changed := row.Definition != before.Definition || row.Kind != before.Kind; {
	case !usable && wasUsable:
		s.setLayouts(sequence.Row{})
		a.saved.Forget(s.sequence.Name())
	case usable && (changed || !wasUsable):
		s.setLayouts(row)
		a.saved.Remember(a.db.Installation(), row)
	}
	switch {
	case !usable || result.Voided || row.ByTime() || row.Definition != before.Definition && s.buffering(row) == buffer.Unbuffered:
		s.sequence.buffer.Trim(nothing)
	case row.Rules() != before.Rules():
		s.sequence.buffer.Trim(row.Rules().Clip)
	}
	if result.Skipped {
		s.reportSkip()
	}
}

func (s *source) reportSkip() {
	a := s.allocator
	a.counters.Fences.Add(1)
	a.log.Warn("fenced: the sequence skipped ahead", "biz_tag", s.sequence.Name(), "cause", "max_id was behind numbers that this process had held")
	a.health.MakeDue(health.KeepLease) // the workers may have been rewound too
	a.rereadAfterFence()               // and so may the other sequences
}

func nothing(segment.Segment) segment.Segment { return segment.Segment{} }

func (s *source) count(size int64, took time.Duration, failed bool, err error) {
	s.allocator.counters.Reservation(took)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reservations++
	switch {
	case failed:
		s.failures++
		s.allocator.counters.Failures.Add(1)
	case err != nil:
		s.refusal = &refusal{err, time.Now()}
	default:
		s.reserved, s.refusal = s.reserved+size, nil
	}
}
