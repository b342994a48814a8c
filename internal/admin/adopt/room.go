package adopt

import (
	"cmp"
	"database/sql"
	"fmt"
	"slices"

	"github.com/idalloc/idalloc/internal/sequence"
)

const (
	// largestRoom keeps the IDs of a young table within INT, which columns that refer to it may be.
	largestRoom = 1_000_000_000
	// smallestRoom lasts a young table for long, and is half a percent of an INT.
	smallestRoom = 10_000_000
)

// defaultRoom returns how many numbers to set aside from start on. What is unused
// at the finish is lost, which only a narrow column feels. That gets as many as
// it has used so far, but at most a twentieth of what it has left.
func defaultRoom(start, capacity int64) int64 {
	room := int64(largestRoom)
	if capacity < sequence.FallbackFloor-1 {
		room = min(room, max(start, smallestRoom))
	}
	return min(room, (capacity-start)/20)
}

// lastUsable returns the highest ID for a room or a counter that goes on from start.
func lastUsable(start, capacity int64) int64 {
	if start < sequence.FallbackFloor {
		return min(capacity, sequence.FallbackFloor-1)
	}
	return capacity
}

// roomFrom returns the size of a new room.
func (j *Job) roomFrom(a *Adoption, start int64) (int64, error) {
	last := lastUsable(start, a.capacity())
	left := max(0, last-start)
	room := cmp.Or(j.Room, defaultRoom(start, last))
	if room < 2 || room > left {
		return 0, fmt.Errorf("%s, which leaves %d numbers, too few to share: widen the column, or give a smaller --room or --at-once", a.narrowest(), left)
	}
	return room, nil
}

// emptyRoom returns the sequence at next or beyond, with a maximum below that, so that it hands out nothing.
// Only an empty room has no minimum.
func emptyRoom(r sequence.Record, next, end int64) sequence.Record {
	r.HadFallback, r.MaxID = r.HadFallback || r.HighWater.Valid && r.FallsBack(), max(r.MaxID, next)
	r.MinValue, r.MaxValue, r.HighWater = sql.NullInt64{}, sequence.Int(end), sequence.Int(r.MaxID-1)
	return r
}

// spread returns new counters from first to last, in the order of the old ones
// and as far apart as those. Shards whose counters run in ranges of their own,
// such as one from 1 and one from 10^9, would repeat each other's IDs from a
// common counter. Where the distances do not fit into a quarter of what is left,
// the large ones shrink to the size that it returns as well.
func spread(old []int64, first, last int64) (counters []int64, shrunkTo int64) {
	order := make([]int, len(old))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(old[a], old[b]) })
	budget := max(0, last-first) / 4
	widest := budget
	if len(old) > 1 && slices.Max(old)-slices.Min(old) > budget {
		widest = budget / int64(len(old)-1)
		shrunkTo = max(1, widest)
	}
	counters = make([]int64, len(old))
	for k, i := range order {
		if k > 0 {
			first += min(old[i]-old[order[k-1]], widest)
		}
		counters[i] = first
	}
	return counters, shrunkTo
}

// fitSteps keeps restarts, each of which loses a buffer, from using a room up,
// and lets a failover's gap, a hundredth of what is left, cover many segments.
func fitSteps(r sequence.Row) sequence.Row {
	fitting := r.FittingStep()
	r.Step, r.MaxStep = min(r.Step, fitting), min(r.MaxStep, fitting)
	return r
}

// restoreSteps gives a sequence that has left its room the usual steps again,
// unless someone has chosen others than fitSteps did.
func restoreSteps(inRoom, r sequence.Row) sequence.Row {
	if !inRoom.MinValue.Valid {
		return fitSteps(r) // an empty room has lowered none
	}
	usual := sequence.NewRow(r.Name)
	inRoom.MaxID, inRoom.HighWater, inRoom.Step, inRoom.MaxStep = inRoom.MinValue.Int64, usual.HighWater, usual.Step, usual.MaxStep
	if fitted := fitSteps(inRoom); r.Step == fitted.Step && r.MaxStep == fitted.MaxStep {
		r.Step, r.MaxStep = usual.Step, usual.MaxStep
		return fitSteps(r)
	}
	return r
}
