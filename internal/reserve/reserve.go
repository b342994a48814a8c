// Package reserve reserves one sequence's numbers for one process.
package reserve

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/segment"
)

// ErrExhausted means that a sequence which does not cycle has reached its bound.
var ErrExhausted = sequence.ErrExhausted

const (
	// maxIdleMisses is how often a write may miss a row that nobody changed.
	maxIdleMisses = 3
	maxBackoff    = 20 * time.Millisecond
)

// An Account is what a process knows of a sequence. It is a plain value, for
// one goroutine at a time.
type Account struct {
	// Row is as last read or written.
	Row sequence.Row
	// mark is the last number that this process reserved in Row's generation.
	mark sql.NullInt64
	// unanswered is set once the server has kept an advance's answer to itself,
	// as MySQL does when the table has an UPDATE trigger.
	unanswered bool

	// Voided is set when a read shows that numbers reserved earlier must go.
	// Skipped is set when a rewind was mended. Both are the owner's to clear.
	Voided, Skipped bool
}

// Reserve returns numbers that no other reservation has. size is asked again
// when the definition turns out to have changed.
//
// Numbers count as reserved only once a write that tested the definition, the
// generation, the server and the counter has been acknowledged. The row in
// memory is a guess that saves a read, and only a fresh read says "exhausted".
func (a *Account) Reserve(ctx context.Context, db store.Store, size func(sequence.Definition) int64) (segment.Segment, error) {
	for misses, idleMisses := 0, 0; idleMisses < maxIdleMisses; misses++ {
		taken, err := a.write(ctx, db, size(a.Row.Definition))
		if err != nil || taken.Count > 0 {
			return taken, err
		}
		if err := backOff(ctx, misses); err != nil {
			return taken, err
		}
		before := a.Row
		if err := a.Refresh(ctx, db); err != nil {
			return taken, err
		}
		if a.Row.Left() == 0 && !a.Row.Cycle {
			return taken, a.exhausted()
		}
		if idleMisses++; a.Row != before {
			idleMisses = 0
		}
	}
	return segment.Segment{}, fmt.Errorf(
		"writes to %q keep missing the row that reads return: send locking reads to the primary, and check id_alloc for triggers", a.Row.Name)
}

// write returns an empty segment if it reserved nothing that may be used.
func (a *Account) write(ctx context.Context, db store.Store, n int64) (segment.Segment, error) {
	if a.Behind(a.Row) {
		return segment.Segment{}, nil
	}
	if advance, ok := a.advance(n); ok {
		maxID, matched, err := db.Advance(ctx, advance)
		if err != nil || !matched {
			return segment.Segment{}, err
		}
		first := maxID - n*a.Row.IncrementBy
		if maxID <= 0 || first < advance.Lowest || first > advance.Highest {
			a.unanswered = true
			return segment.Segment{}, nil
		}
		taken := segment.Segment{First: first, Increment: a.Row.IncrementBy, Count: n}
		a.Row, a.mark = a.Row.ReservedThrough(taken.Last()), sequence.Int(taken.Last())
		return taken, nil
	}
	taken, next := a.Row.Take(n)
	if taken.Count == 0 {
		return taken, nil
	}
	if matched, err := db.Swap(ctx, a.Row, next); err != nil || !matched {
		return segment.Segment{}, err
	}
	a.Row, a.mark = next, sequence.Int(taken.Last())
	return taken, nil
}

// advance returns the one-statement reservation, which holds wherever other
// processes have moved the counter, if the row lends itself to one.
func (a *Account) advance(n int64) (sequence.Advance, bool) {
	row, rules := a.Row, a.Row.Rules()
	if a.unanswered || row.IncrementBy < 0 || row.HadFallback != row.SharesIDSpace() || rules.Max < 1 || n > math.MaxInt64/row.IncrementBy {
		return sequence.Advance{}, false
	}
	span := n * row.IncrementBy
	advance := sequence.Advance{
		Row: row, Count: n,
		Lowest:  max(1, rules.Min),
		Highest: min(rules.Max-(span-row.IncrementBy), math.MaxInt64-span),
	}
	if a.mark.Valid && a.mark.Int64 < math.MaxInt64 && !row.Cycle {
		advance.Lowest = max(advance.Lowest, a.mark.Int64+1)
	}
	return advance, advance.Lowest <= row.MaxID && row.MaxID <= advance.Highest
}

// Behind reports whether row has forgotten numbers that this process reserved.
func (a *Account) Behind(row sequence.Row) bool {
	return a.mark.Valid && !row.Cycle && row.Generation == a.Row.Generation && !row.Passed(a.mark.Int64)
}

// Refresh rereads the row. If the counter has gone back, others may hold
// numbers past this process's mark too, so it skips the gap from there.
func (a *Account) Refresh(ctx context.Context, db store.Store) error {
	row, err := db.Get(ctx, a.Row.Name)
	if err == nil {
		err = row.Validate()
	}
	if err != nil {
		return err
	}
	if row.Generation != a.Row.Generation || (row.IncrementBy < 0) != (a.Row.IncrementBy < 0) {
		a.mark, a.Voided = sql.NullInt64{}, true
	}
	a.Row = row
	if !a.Behind(row) {
		return nil
	}
	next := store.Fence{}.MoveRow(a.pastMark(row), rand.Float64())
	matched, err := db.Swap(ctx, row, next)
	if matched && err == nil {
		a.Row, a.Skipped, a.Voided = next, true, true
	}
	return err
}

// pastMark moves row beyond the mark by whole increments, since an admin may
// have changed the increment after the mark was made.
func (a *Account) pastMark(row sequence.Row) sequence.Row {
	upToMark := segment.Rules{Increment: row.IncrementBy, Min: math.MinInt64, Max: a.mark.Int64}
	if row.IncrementBy < 0 {
		upToMark.Min, upToMark.Max = a.mark.Int64, math.MaxInt64
	}
	for !row.Passed(a.mark.Int64) {
		lost, _, _ := upToMark.Take(row.Counter(), math.MaxInt64)
		row = row.ReservedThrough(lost.Last())
	}
	return row
}

func (a *Account) exhausted() error {
	remedy := "raise its max_value"
	switch rules := a.Row.Rules(); {
	case a.Row.IncrementBy < 0 && a.Row.MinValue.Valid:
		remedy = "lower its min_value"
	case a.Row.IncrementBy < 0 || a.Row.MaxValue != sequence.Int(rules.Max):
		remedy = "it has no room left, so move to a new sequence"
	}
	return fmt.Errorf("%w: %q has reached its bound: %s", ErrExhausted, a.Row.Name, remedy)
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
