package reserve

import (
	"context"
	"errors"
	"fmt"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// MaxRange is the most numbers in one range.
const MaxRange = 10_000_000_000

// ErrNoRanges refuses a sequence that serves snowflake IDs. Its users count on
// IDs that rise with time, and a range of small numbers would break that.
var ErrNoRanges = errors.New("a sequence by time has no ranges")

// ErrLongRange refuses a range beyond [sequence.Row.RangeLimit].
var ErrLongRange = errors.New("the range is longer than the failover gap")

// CheckRange refuses a count that no range has.
func CheckRange(n int64) error {
	if n < 1 || n > MaxRange {
		return fmt.Errorf("cannot reserve %d numbers: ask for 1 to %d", n, int64(MaxRange))
	}
	return nil
}

// Exactly returns the size of a range of n numbers.
func Exactly(n int64) Size { return func(sequence.Row) (int64, error) { return n, CheckRange(n) } }

// ReserveRange is [State.Reserve] for a client that numbers its rows itself. It returns
// as many consecutive numbers as size asks for, or none. With fewer left it returns
// [sequence.ErrExhausted], and leaves them to others. Of the state, only the row's name need be set.
func (s *State) ReserveRange(ctx context.Context, db store.Store, size Size) (Result, error) {
	// A range is refused only for what a fresh read shows.
	result, err := s.Refresh(ctx, db)
	if skipped := result.Skipped; err == nil {
		result, err = s.Reserve(ctx, db, func(row sequence.Row) (int64, error) {
			n, err := size(row)
			if err != nil {
				return 0, err
			}
			if taken, _ := row.Take(n); taken.Count < n {
				return 0, tooFew(row, taken.Count, n)
			}
			if limit := row.RangeLimit(); n > limit {
				return 0, fmt.Errorf("%w of %q, so a failover could hand it out again: reserve up to %d at a time as you use them, "+
					"or first raise the gap with `idalloc alter --failover-gap`", ErrLongRange, row.Name, limit)
			}
			return n, nil
		})
		result.Skipped = result.Skipped || skipped
	}
	if errors.Is(err, sequence.ErrByTime) {
		err = fmt.Errorf("%w: %q has kind %s; draw its IDs without a range", ErrNoRanges, s.Row.Name, s.Row.Kind)
	}
	return result, err
}

func tooFew(row sequence.Row, left, n int64) error {
	remedy := "ask for fewer, or move its bound"
	if row.Cycle {
		remedy = "a range cannot span the end of a cycle, so ask for no more than that"
	}
	return fmt.Errorf("%w: %q has %d numbers left, not %d: %s", sequence.ErrExhausted, row.Name, left, n, remedy)
}
