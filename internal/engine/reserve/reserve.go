// Package reserve takes one sequence's numbers from the database for one process.
package reserve

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/segment"
)

const (
	// maxUnexplainedMisses is how often a write may miss a row that nobody changed.
	maxUnexplainedMisses = 3
	maxBackoff           = 20 * time.Millisecond
)

// ErrWritesMiss means that writes match nothing, though reads return the row as it was. That passes if the reads only lag.
var ErrWritesMiss = errors.New("writes keep missing the row that reads return for")

// A State is what a process knows of a sequence. It is a plain value, for one
// goroutine at a time.
type State struct {
	// Row is as last read or written.
	Row sequence.Row
	// reserved tells a counter that has been rewound, as by a restore. Reserving
	// from there would repeat this process's own IDs.
	reserved history
	// swapOnly is set once an advance has not told its numbers, which are then a gap.
	// MySQL keeps the answer back when the table has an UPDATE trigger.
	swapOnly bool
}

// A Size says how many numbers to reserve from a row: 1 or more. If it fails, nothing is reserved.
type Size func(sequence.Row) (int64, error)

// A Result is what a visit to the database has brought. Its flags count even
// when it comes with an error.
type Result struct {
	// Segment holds the numbers reserved, if any.
	segment.Segment
	// Voided says that numbers reserved earlier must not be handed out: the
	// sequence was restarted, told to discard them, or rewound.
	Voided bool
	// Skipped says that the counter had been rewound, and now has skipped its gap.
	Skipped bool
}

// Reserve returns numbers that no other reservation has. size is asked again
// when the row turns out to have changed.
//
// Numbers count as reserved only once a write that tested the definition, the
// generation, the server and the counter has been acknowledged. The row in
// memory is a guess that saves a read, and only a fresh read says "exhausted".
func (s *State) Reserve(ctx context.Context, db store.Store, size Size) (result Result, err error) {
	for misses, unexplained := 0, 0; unexplained < maxUnexplainedMisses; misses++ {
		// A write that loses to others on a cluster is a miss like any other, for as
		// long as reads show that they really move the row.
		if result.Segment, err = s.write(ctx, db, size); result.Count > 0 || err != nil && !errors.Is(err, store.ErrConflict) {
			return result, err
		}
		if err := backOff(ctx, misses); err != nil {
			return result, err
		}
		before := s.Row
		switch err := s.refresh(ctx, db, &result); {
		case err != nil:
			return result, err
		case s.Row.ByTime():
			return result, sequence.ErrByTime
		case s.Row.Left() == 0 && !s.Row.Cycle:
			return result, s.Row.Exhausted()
		}
		if unexplained++; s.Row != before {
			unexplained = 0
		} else if err != nil {
			return result, err
		}
	}
	return result, fmt.Errorf("%w %q: send locking reads to the primary, and check id_alloc for triggers", ErrWritesMiss, s.Row.Name)
}

// write makes one attempt. It returns an empty segment if that reserved nothing
// which may be used.
func (s *State) write(ctx context.Context, db store.Store, size Size) (taken segment.Segment, err error) {
	if s.Rewound(s.Row) || s.Row.ByTime() {
		return taken, nil
	}
	n, err := size(s.Row)
	if err != nil {
		return taken, err
	}
	if advance, ok := s.newAdvance(n); ok {
		taken, err = s.advance(ctx, db, advance)
	} else {
		taken, err = s.swap(ctx, db, n)
	}
	if taken.Count > 0 {
		s.reserved = s.reserved.with(generationOf(s.Row, sequence.Int(taken.Last())))
	}
	return taken, err
}

// newAdvance returns the one-statement reservation, if the row lends itself to one.
func (s *State) newAdvance(n int64) (sequence.Advance, bool) {
	advance, err := s.Row.NewAdvance(n)
	if last := s.reserved.lastReserved(s.Row); last.Valid {
		advance = advance.Beyond(last.Int64)
	}
	return advance, err == nil && !s.swapOnly && advance.Covers(s.Row.MaxID)
}

func (s *State) advance(ctx context.Context, db store.Store, advance sequence.Advance) (segment.Segment, error) {
	maxID, matched, err := db.Advance(ctx, advance)
	if err != nil || !matched {
		return segment.Segment{}, err
	}
	taken := segment.Segment{First: maxID - advance.Count*s.Row.IncrementBy, Increment: s.Row.IncrementBy, Count: advance.Count}
	if maxID == 0 || !advance.Covers(taken.First) {
		s.swapOnly = true
		return segment.Segment{}, nil
	}
	s.Row = s.Row.ReservedThrough(taken.Last())
	return taken, nil
}

// swap reserves by compare-and-swap, which misses if anyone has moved the counter.
func (s *State) swap(ctx context.Context, db store.Store, n int64) (segment.Segment, error) {
	taken, next := s.Row.Take(n)
	if taken.Count == 0 {
		return taken, nil
	}
	if matched, err := db.Swap(ctx, s.Row, next); err != nil || !matched {
		return segment.Segment{}, err
	}
	s.Row = next
	return taken, nil
}

// Rewound reports whether row has lost numbers that this process reserved.
func (s *State) Rewound(row sequence.Row) bool {
	last := s.reserved.lastReserved(row)
	return last.Valid && !row.Passed(last.Int64)
}

// HasReserved reports whether a database that goes back could lose numbers of this process.
func (s *State) HasReserved() bool {
	return slices.ContainsFunc(s.reserved, func(g generation) bool { return g.last.Valid })
}

// Learn takes in what another state of the same sequence, in the same process, has reserved.
func (s *State) Learn(other State) {
	s.noteGeneration()
	for _, g := range other.reserved {
		s.reserved = s.reserved.with(g)
	}
}

// noteGeneration enters the row's generation, so that it is known even if nothing was reserved in it.
func (s *State) noteGeneration() {
	s.reserved = s.reserved.with(generationOf(s.Row, sql.NullInt64{}))
}

// Refresh rereads the row. If it has been rewound, other processes may hold
// numbers beyond this one's last, so the counter skips its gap from there.
func (s *State) Refresh(ctx context.Context, db store.Store) (result Result, err error) {
	err = s.refresh(ctx, db, &result)
	return result, err
}

func (s *State) refresh(ctx context.Context, db store.Store, result *Result) error {
	row, err := db.Get(ctx, s.Row.Name)
	if err == nil {
		err = row.Validate()
	}
	if err != nil {
		return err
	}
	if row.Generation != s.Row.Generation || (row.IncrementBy < 0) != (s.Row.IncrementBy < 0) {
		s.noteGeneration()
		result.Voided = true
	}
	s.Row = row
	if !s.Rewound(row) {
		return nil
	}
	next := store.Fence{}.MoveRow(s.pastLastReserved(row), rand.Float64())
	matched, err := db.Swap(ctx, row, next)
	if matched && err == nil {
		s.Row, result.Skipped, result.Voided = next, true, true
	}
	return err
}

// pastLastReserved moves row beyond this process's last number by whole
// increments, since an admin may have changed the increment meanwhile.
func (s *State) pastLastReserved(row sequence.Row) sequence.Row {
	last := s.reserved.lastReserved(row).Int64
	upToLast := segment.Rules{Increment: row.IncrementBy, Min: math.MinInt64, Max: last}
	if row.IncrementBy < 0 {
		upToLast.Min, upToLast.Max = last, math.MaxInt64
	}
	for !row.Passed(last) {
		lost, _, _ := upToLast.Take(row.Counter(), math.MaxInt64)
		row = row.ReservedThrough(lost.Last())
	}
	return row
}

// backOff spreads out processes that keep overtaking each other.
func backOff(ctx context.Context, misses int) error {
	if misses < 2 {
		return nil
	}
	select {
	case <-time.After(rand.N(min(maxBackoff, time.Duration(misses)*time.Millisecond))):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
