package central

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// These rules judge a write by the row that the client claims. That is enough,
// since the store writes only if the row is as claimed.

const (
	// maxReach is a day more than the furthest start of a lease.
	maxReach = 31 * 24 * time.Hour
	// maxTeamReach is for a token without "*". It leaves room for many fences, and
	// still lets others start a lease after the team's.
	maxTeamReach = 7 * 24 * time.Hour
	maxHolder    = 255
)

// checkAdvance narrows an advance to the counters at which all its numbers are
// within the sequence's bounds, whatever limits the client has sent.
func checkAdvance(advance sequence.Advance) (sequence.Advance, error) {
	if err := advance.Row.Validate(); err != nil {
		return advance, refusef("the row is not one that can be reserved from: %s", err)
	}
	advance, err := advance.Narrowed()
	if err != nil {
		return advance, refusef("%s", err)
	}
	return advance, nil
}

// checkSwap accepts a counter that has moved forward by whole increments, or has
// wrapped at the end of a cycle.
func checkSwap(old, next sequence.Row) error {
	if err := old.Validate(); err != nil {
		return refusef("the row is not one that can be reserved from: %s", err)
	}
	if err := next.Validate(); err != nil {
		return refusef("the row would break its rules: %s", err)
	}
	last := next.HighWater.Int64
	want := old.ReservedThrough(last)
	want.Generation = next.Generation
	if next != want {
		return refusef("max_id must follow high_water by one increment, and had_fallback must say whether fallback IDs may exist")
	}
	// Mending a rewind may move a counter that is past its bound, so there may be no next number.
	from := old
	one, after := old.Take(1)
	if one.Count > 0 && old.Cycle {
		from.MaxID, from.HighWater.Valid = one.First, false
	}
	switch wraps := after.Generation != old.Generation; {
	case wraps != (next.Generation != old.Generation):
		return refusef("generation changes when a cycle wraps, and only then: restart a sequence with `idalloc alter`")
	case from.Passed(last):
		return refusef("high_water %d has been reserved before: a counter only moves forward", last)
	case next.Counter().Spent: // high_water then marks the end of int64, and is no number
	case distance(from.MaxID, last)%distance(0, old.IncrementBy) != 0:
		return refusef("high_water %d is not one of the sequence's numbers: move by whole increments", last)
	}
	return nil
}

func distance(a, b int64) uint64 { return uint64(max(a, b)) - uint64(min(a, b)) }

func checkWorkerID(id int64) error {
	if id < 1 || id > store.MaxWorker {
		return refusef("there is no worker %d: they run from 1 to %d", id, store.MaxWorker)
	}
	return nil
}

func checkHolder(holder string) error {
	if utf8.RuneCountInString(holder) > maxHolder || strings.ContainsFunc(holder, unicode.IsControl) {
		return refusef("holder must be at most %d characters, none of them a control character", maxHolder)
	}
	return nil
}
