package sequence

import (
	"errors"
	"fmt"
	"math"
)

// An Advance is a reservation in one statement: it adds Count increments to the
// max_id of a row, wherever other processes have moved that. It applies if the row
// has Row's definition and generation, and a max_id from Lowest to Highest.
//
// max_id stays on one side of zero, before and after. MySQL returns it as an unsigned
// number with 0 for none, so the store must know its sign.
type Advance struct {
	Row             Row
	Count           int64
	Lowest, Highest int64
}

// NewAdvance returns the advance by count numbers. It covers every max_id on the row's
// side of zero at which all of them are within the sequence's bounds. The error says why
// the row needs a compare-and-swap instead.
func (r Row) NewAdvance(count int64) (Advance, error) {
	if r.IncrementBy == math.MinInt64 || r.HadFallback != r.SharesIDSpace() {
		return Advance{}, errors.New("advance is for sequences whose had_fallback is up to date: use swap")
	}
	stride := max(r.IncrementBy, -r.IncrementBy)
	if most := math.MaxInt64 / stride; count < 1 || count > most {
		return Advance{}, fmt.Errorf("count is %d: give 1 to %d", count, min(most, r.maxReservation()))
	}
	sideLow, sideHigh := int64(1), int64(math.MaxInt64)
	if r.MaxID < 0 {
		sideLow, sideHigh = -math.MaxInt64, -1
	}
	rules, span := r.Rules(), count*stride
	a := Advance{Row: r, Count: count, Lowest: max(sideLow, rules.Min), Highest: min(sideHigh, rules.Max)}
	// If these are in order they lie on one side of zero, so their difference cannot overflow.
	if a.Lowest > a.Highest || a.Highest-a.Lowest < span-stride || sideHigh-sideLow < span {
		return Advance{}, errors.New("the numbers do not fit between zero and the sequence's bound: use swap")
	}
	// The last number stays within the bounds, and the max_id after it on this side.
	if r.IncrementBy > 0 {
		a.Highest = min(a.Highest-(span-stride), sideHigh-span)
	} else {
		a.Lowest = max(a.Lowest+(span-stride), sideLow+span)
	}
	return a, nil
}

// Beyond returns the advance for only those counters that have passed a number.
func (a Advance) Beyond(number int64) Advance {
	switch ascending := a.Row.IncrementBy > 0; {
	case ascending && number < math.MaxInt64:
		a.Lowest = max(a.Lowest, number+1)
	case !ascending && number > math.MinInt64:
		a.Highest = min(a.Highest, number-1)
	}
	return a
}

// IsNegative reports whether max_id is below zero.
func (a Advance) IsNegative() bool { return a.Highest < 0 }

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
