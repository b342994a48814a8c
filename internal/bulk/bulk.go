// Package bulk reserves a run of consecutive numbers, for loads that number
// their rows themselves.
package bulk

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/idalloc/idalloc/internal/reserve"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/segment"
)

// ErrByTime refuses a sequence that serves snowflake IDs. Its users count on
// IDs that rise with time, and a range of small numbers would break that.
var ErrByTime = errors.New("a sequence by time has no ranges")

// MaxCount is the most numbers in one range.
const MaxCount = 10_000_000_000

// maxAttempts ends a race that this caller keeps losing.
const maxAttempts = 200

// Reserve returns exactly n consecutive numbers of a sequence, or none. It
// fences first if that is due, and never falls back. With fewer than n numbers
// left it returns [reserve.ErrExhausted], and leaves them to others.
func Reserve(ctx context.Context, db store.Store, name string, n int64) (segment.Segment, error) {
	if n < 1 || n > MaxCount {
		return segment.Segment{}, fmt.Errorf("cannot reserve %d numbers: ask for 1 to %d", n, int64(MaxCount))
	}
	return ReserveSized(ctx, db, name, func(sequence.Row) (int64, error) { return n, nil })
}

// ReserveSized is [Reserve] for as many numbers as size asks for, given the
// row. That must be 1 or more. If size fails, nothing is reserved.
func ReserveSized(ctx context.Context, db store.Store, name string, size func(sequence.Row) (int64, error)) (segment.Segment, error) {
	mayAdvance := true
	for range maxAttempts {
		row, err := read(ctx, db, name)
		if err != nil {
			return segment.Segment{}, err
		}
		n, err := size(row)
		if err != nil {
			return segment.Segment{}, err
		}
		taken, next := row.Take(n)
		if taken.Count < n {
			return segment.Segment{}, tooFew(row, taken.Count, n)
		}
		var matched bool
		if advance, fits := advanceOf(row, n); fits && mayAdvance {
			var maxID int64
			maxID, matched, err = db.Advance(ctx, advance)
			taken.First = maxID - n*row.IncrementBy
			if matched && (maxID <= 0 || taken.First < advance.Lowest || taken.First > advance.Highest) {
				// With an UPDATE trigger on id_alloc, MySQL does not tell which numbers these were. They become a gap.
				matched, mayAdvance = false, false
			}
		} else {
			matched, err = db.Swap(ctx, row, next)
		}
		if err != nil {
			return segment.Segment{}, err
		}
		if matched {
			return taken, nil
		}
	}
	return segment.Segment{}, fmt.Errorf("other writers kept changing %q first: try again", name)
}

// read returns a row that ranges can be taken from.
func read(ctx context.Context, db store.Store, name string) (sequence.Row, error) {
	row, err := db.Get(ctx, name)
	if errors.Is(err, store.ErrOtherServer) {
		if _, err = db.Fence(ctx, store.Fence{}); err == nil {
			row, err = db.Get(ctx, name)
		}
	}
	if err != nil {
		return row, err
	}
	if row.ByTime() {
		return row, fmt.Errorf("%w: %q has kind %s; draw its IDs without a range", ErrByTime, row.Name, row.Kind)
	}
	return row, row.Validate()
}

// advanceOf returns the write that holds wherever other processes have moved the
// counter since it was read. A compare-and-set would keep losing on a busy sequence.
// The row has at least n numbers left, or is about to wrap.
func advanceOf(row sequence.Row, n int64) (advance sequence.Advance, fits bool) {
	if row.IncrementBy < 0 || row.MaxID < 1 || row.Left() < n || row.HadFallback != row.SharesIDSpace() || n > math.MaxInt64/row.IncrementBy {
		return advance, false
	}
	span := n * row.IncrementBy
	advance = sequence.Advance{Row: row, Count: n, Lowest: row.MaxID, Highest: min(row.Rules().Max-(span-row.IncrementBy), math.MaxInt64-span)}
	return advance, advance.Lowest <= advance.Highest
}

func tooFew(row sequence.Row, left, n int64) error {
	remedy := "ask for fewer, or move its bound"
	if row.Cycle {
		remedy = "a range cannot span the end of a cycle, so ask for no more than that"
	}
	return fmt.Errorf("%w: %q has %d numbers left, not %d: %s", reserve.ErrExhausted, row.Name, left, n, remedy)
}
