package sequence

import (
	"errors"
	"fmt"
	"math"
)

// An Advance is a reservation in one statement: it adds Count increments to the
// max_id of an ascending row, wherever other processes have moved that. It applies
// if the row has Row's definition and generation, and a max_id from Lowest to Highest.
type Advance struct {
	Row             Row
	Count           int64
	Lowest, Highest int64
}

// NewAdvance returns the advance by count numbers, for every max_id at which all
// of them are within the sequence's bounds and the sum fits in an int64. Lowest is
// at least 1, because MySQL returns the new max_id as an unsigned number, with 0
// for none. The error says why the row needs a compare-and-swap instead.
func (r Row) NewAdvance(count int64) (Advance, error) {
	rules := r.Rules()
	if r.IncrementBy < 1 || rules.Max < 1 || r.HadFallback != r.SharesIDSpace() {
		return Advance{}, errors.New("advance is for positive, ascending sequences whose had_fallback is up to date: use swap")
	}
	if most := math.MaxInt64 / r.IncrementBy; count < 1 || count > most {
		return Advance{}, fmt.Errorf("count is %d: give 1 to %d", count, min(most, r.maxReservation()))
	}
	span := count * r.IncrementBy
	return Advance{
		Row: r, Count: count,
		Lowest:  max(1, rules.Min),
		Highest: min(rules.Max-(span-r.IncrementBy), math.MaxInt64-span),
	}, nil
}

// Narrowed returns an advance that someone else has built, with its limits drawn
// in to those of [Row.NewAdvance]. It refuses more numbers than a process reserves at a time.
func (a Advance) Narrowed() (Advance, error) {
	safe, err := a.Row.NewAdvance(a.Count)
	if err != nil {
		return safe, err
	}
	if most := a.Row.maxReservation(); a.Count > most {
		return safe, fmt.Errorf("count is %d: give 1 to %d", a.Count, most)
	}
	safe.Lowest, safe.Highest = max(safe.Lowest, a.Lowest), min(safe.Highest, a.Highest)
	return safe, nil
}

// Covers reports whether the advance applies to a row with this max_id.
func (a Advance) Covers(maxID int64) bool { return a.Lowest <= maxID && maxID <= a.Highest }
