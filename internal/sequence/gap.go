package sequence

import (
	"math"

	"github.com/idalloc/idalloc/segment"
)

const (
	// fallbackGap is the default gap of a sequence that falls back. Its columns
	// are BIGINT, so it can afford one that no lag will outrun.
	fallbackGap = 100_000_000_000
	// Any other skips segmentsPerGap of its largest segments, and at least
	// leastGap, because a thousand tiny segments go in a second of lag.
	segmentsPerGap = 1000
	leastGap       = 1_000_000
	// minSegmentsPerGap is how many lost reservations a gap must cover.
	minSegmentsPerGap = 100
	// maxCallersServed is the most numbers that one reservation takes for the
	// callers who wait on an unbuffered sequence.
	maxCallersServed = 10_000
)

// Gap returns the least number of IDs that a fence skips. By default that is
// never more than a hundredth of what a bounded sequence has left, or of a cycle's lap.
func (r Row) Gap() int64 {
	switch {
	case r.FailoverGap.Valid:
		return r.FailoverGap.Int64
	case r.FallsBack():
		return fallbackGap
	}
	room := r.Left()
	if r.Cycle {
		room = r.Lap()
	}
	return min(max(segmentsPerGap*r.LargestSegment(), leastGap), room/100)
}

// Lap returns how many numbers a sequence that cycles has from one wrap to the next.
func (d Definition) Lap() int64 { return d.Rules().Left(segment.Counter{Next: d.Origin()}) }

// GapIsSmall reports whether a failover could well lose more than the gap. It
// goes by max_step, and not by the smaller segments to which such a gap holds a process.
func (r Row) GapIsSmall() bool {
	return !r.Cycle && r.Left() > 0 && r.Gap() < minSegmentsPerGap*r.LargestSegment()
}

// ReservationLimit returns the most numbers that a process reserves at a time.
// That is a hundredth of the gap, or the reservations that a failover loses
// could reach past the fence: with a gap of 9,000, segments grow to 90. It is
// never below step, and a gap of 0 sets no limit.
func (r Row) ReservationLimit() int64 {
	limit := r.maxReservation()
	if gap := r.Gap(); gap > 0 {
		limit = min(limit, gap/minSegmentsPerGap)
	}
	return max(r.Step, limit)
}

// RangeLimit returns the most numbers in one range. A failover that lost a longer one would
// leave its end beyond the fence. As with [Row.ReservationLimit], step always fits and a gap
// of 0 sets no limit. Neither does a cycle, whose numbers come again in any case.
func (r Row) RangeLimit() int64 {
	if gap := r.Gap(); gap > 0 && !r.Cycle {
		return max(r.Step, gap)
	}
	return math.MaxInt64
}

func (d Definition) maxReservation() int64 {
	if d.Unbuffered() {
		return maxCallersServed
	}
	return d.LargestSegment()
}

// FittingStep returns what a command lowers step and max_step to, where the user
// has not given them. The gap then covers a hundred segments until half of the
// range is used: for the numbers 100000 to 999999, it is 45.
func (r Row) FittingStep() int64 {
	if r.Cycle || r.FailoverGap == Int(0) {
		return r.LargestSegment()
	}
	return max(1, min(r.LargestSegment(), r.Gap()/(2*minSegmentsPerGap)))
}
