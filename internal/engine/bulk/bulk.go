// Package bulk reserves a run of consecutive numbers, for loads that number
// their rows themselves.
package bulk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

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
const maxAttempts = 100

var errOvertaken = errors.New("other writers kept changing the sequence first: try again")

// Reserve returns exactly n consecutive numbers of a sequence, or none. It
// fences first if that is due, and never falls back. With fewer than n numbers
// left it returns [sequence.ErrExhausted], and leaves them to others.
func Reserve(ctx context.Context, db store.Store, name string, n int64) (segment.Segment, error) {
	if n < 1 || n > MaxCount {
		return segment.Segment{}, fmt.Errorf("cannot reserve %d numbers: ask for 1 to %d", n, int64(MaxCount))
	}
	return ReserveSized(ctx, db, name, func(sequence.Row) (int64, error) { return n, nil })
}

// ReserveSized is [Reserve] for as many numbers as size asks for, given the
// row. That must be 1 or more. If size fails, nothing is reserved.
func ReserveSized(ctx context.Context, db store.Store, name string, size func(sequence.Row) (int64, error)) (segment.Segment, error) {
	r := reservation{db: db, name: name, size: size}
	for attempt := 1; ; attempt++ {
		taken, err := r.try(ctx)
		again := errors.Is(err, errOvertaken) || errors.Is(err, store.ErrConflict) || errors.Is(err, store.ErrFencing)
		if !again || attempt == maxAttempts {
			return taken, err
		}
		select {
		case <-time.After(rand.N(time.Duration(attempt) * time.Millisecond)):
		case <-ctx.Done():
			return segment.Segment{}, ctx.Err()
		}
	}
}

type reservation struct {
	db   store.Store
	name string
	size func(sequence.Row) (int64, error)
	// unanswered is set once an advance has not told its numbers, as on a MySQL
	// table with an UPDATE trigger. Those numbers are a gap.
	unanswered bool
}

// try reads the row and writes it once.
func (r *reservation) try(ctx context.Context) (segment.Segment, error) {
	row, err := read(ctx, r.db, r.name)
	if err != nil {
		return segment.Segment{}, err
	}
	n, err := r.size(row)
	if err != nil {
		return segment.Segment{}, err
	}
	taken, next := row.Take(n)
	if taken.Count < n {
		return segment.Segment{}, tooFew(row, taken.Count, n)
	}
	var matched bool
	// An advance holds wherever other processes have moved the counter since the
	// read. A compare-and-set would keep losing on a busy sequence.
	if advance, unfit := row.NewAdvance(n); unfit == nil && !r.unanswered && advance.Covers(row.MaxID) {
		var maxID int64
		advance.Lowest = row.MaxID
		maxID, matched, err = r.db.Advance(ctx, advance)
		taken.First = maxID - n*row.IncrementBy
		if matched && !advance.Covers(taken.First) {
			matched, r.unanswered = false, true
		}
	} else {
		matched, err = r.db.Swap(ctx, row, next)
	}
	if err != nil || !matched {
		return segment.Segment{}, cmp.Or(err, errOvertaken)
	}
	return taken, nil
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

func tooFew(row sequence.Row, left, n int64) error {
	remedy := "ask for fewer, or move its bound"
	if row.Cycle {
		remedy = "a range cannot span the end of a cycle, so ask for no more than that"
	}
	return fmt.Errorf("%w: %q has %d numbers left, not %d: %s", sequence.ErrExhausted, row.Name, left, n, remedy)
}
