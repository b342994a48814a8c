package adopt

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// A plan is a room. The tables whose counters must move above it are pending, and their entries say where to.
type plan struct {
	// start is 0 for a room that is kept. It rises by what old writers take until their counters are raised.
	start, end int64
	// restore says that ended counters count again. With empty they go on at start, and the sequence gets no numbers.
	restore, empty bool
	// fallbackID is the highest in those tables, if they have any.
	fallbackID int64
}

func (j *Job) plan(ctx context.Context, a *Adoption, restore bool) (p plan, err error) {
	if err := j.recheckRaised(ctx, a); err != nil {
		return p, err
	}
	p = plan{end: j.roomToKeep(a), restore: restore}
	if p.end > 0 {
		a.planInRoom(p)
	} else if p.start, p.end, err = j.planNewRoom(ctx, a, restore); err != nil {
		return p, err
	}
	if p.empty = p.start > p.end; restore {
		p.fallbackID, err = j.planRestoring(ctx, a, p.end)
	}
	return p, err
}

// recheckRaised looks at the rows of the tables that an interrupted run seems to
// have raised. Its ALTER may have failed, and old writers gone through the room since.
func (j *Job) recheckRaised(ctx context.Context, a *Adoption) error {
	raised := a.where(func(t *Table) bool { return t.pending() && t.entry.RaisedFrom > 0 && t.Counter > t.entry.RoomEnd })
	return j.each(ctx, "measuring", raised, func(ctx context.Context, t *Table) error {
		_, highest, err := t.Server.DB.Extremes(ctx, t.Path(), 1, t.entry.RoomEnd)
		t.entry.RaisedFrom = max(t.entry.RaisedFrom, highest.Int64+1)
		return err
	})
}

func (a *Adoption) planInRoom(p plan) {
	end := p.end
	var joining []*Table
	for _, t := range a.Tables {
		if t.stopped() && !p.restore || t.Counter > end {
			continue
		}
		// A table that was above this room before goes back to where it was.
		if t.entry.Pending = true; t.entry.Counter <= end {
			joining = append(joining, t)
		}
	}
	if len(joining) > 0 {
		a.join(joining, end)
	}
}

// roomToKeep returns the end of the room that the sequence is in or that an
// interrupted run chose, or 0 if there is none or too little of it is free.
func (j *Job) roomToKeep(a *Adoption) int64 {
	r := a.Record
	end := r.MaxValue.Int64
	if pending := a.where((*Table).pending); len(pending) > 0 {
		end = pending[0].entry.RoomEnd
	} else if !a.inRoom() || len(a.earlier) == 0 {
		return 0
	}
	reached := r.MaxID
	for _, t := range a.where((*Table).counts) {
		switch {
		case t.Counter <= end:
			reached = max(reached, t.Counter)
		case !t.known, t.pending() && t.entry.RaisedFrom == 0:
			return 0 // it may have counted its way through the room
		case t.pending():
			reached = max(reached, t.entry.RaisedFrom)
		}
	}
	size := end - r.MinValue.Int64
	if r.MaxValue != sequence.Int(end) {
		if !a.has(func(t *Table) bool { return t.Counter > end }) {
			return 0 // no counter has moved yet, so a new plan costs nothing, and follows this run's --room
		}
		size = cmp.Or(j.Room, defaultRoom(reached, lastUsable(reached, a.capacity())))
	}
	// doctor and the alerts warn from four fifths on, and this is their remedy.
	if free := end - reached + 1; free <= size/5 || end >= a.capacity() {
		return 0
	}
	return end
}

// join gives counters to tables that come to a room which others are above
// already. They go above those, by as much as they stood from the room's start.
func (a *Adoption) join(joining []*Table, end int64) {
	first, start := end+1, a.Record.MinValue.Int64
	for _, t := range a.Tables {
		if counter := max(t.Counter, t.entry.Counter); counter < lastUsable(end, a.capacity()) {
			first = max(first, counter)
		}
	}
	old := oldCounters(joining)
	lowest := slices.Min(old)
	counters, _ := spread(append(old, lowest-max(lowest-start, start-lowest)), first, lastUsable(end, a.capacity()))
	for i, t := range joining {
		t.entry.Counter = counters[i]
	}
}

// oldCounters prefers the journal, which has each counter as old writers left it.
// Once the sequence is above them, its own IDs pull them all to one place.
func oldCounters(tables []*Table) []int64 {
	old := make([]int64, len(tables))
	for i, t := range tables {
		old[i] = cmp.Or(t.entry.Counter, t.Counter)
	}
	return old
}

func (j *Job) planNewRoom(ctx context.Context, a *Adoption, restore bool) (start, end int64, err error) {
	r := a.Record
	next, lastFirstID, err := j.measure(ctx, a)
	if err != nil {
		return 0, 0, err
	}
	start = max(next, r.MaxID)
	room, err := j.checkedRoom(a, start)
	if err != nil {
		return 0, 0, err
	}
	end = start + room - 1

	moving := a.where(func(t *Table) bool { return t.Counter <= end && (t.counts() || restore) })
	old := oldCounters(moving)
	// Shards that all count through the same numbers need no distance, which would only cost range.
	if len(old) > 0 && !r.HighWater.Valid && !a.journaled && lastFirstID <= slices.Min(old) {
		old = make([]int64, len(old))
	}
	counters, shrunkTo := spread(old, end+1, lastUsable(start, a.capacity()))
	for _, t := range a.Tables {
		t.entry.Pending, t.entry.RaisedFrom = false, 0
	}
	for i, t := range moving {
		t.entry.Pending, t.entry.Counter = true, counters[i]
	}
	a.noteCost(room, slices.Max(append(counters, end+1))-end-1, shrunkTo)
	return start, end, nil
}

// checkedRoom returns the size of a new room from start on, or why the sequence cannot have those numbers.
func (j *Job) checkedRoom(a *Adoption, start int64) (room int64, err error) {
	if r := a.Record; start >= sequence.FallbackFloor && (r.HadFallback || j.fallback(r) != sequence.FallbackNone) {
		return 0, fmt.Errorf("the AUTO_INCREMENT of %s is at %d, among the fallback IDs: adopt it under a new name with the fallback off", a.Columns(), start)
	}
	if !j.AtOnce {
		room, err = j.roomFrom(a, start)
	}
	if end := start + room - 1; err == nil && a.site.Shared && end >= a.site.End() && start <= store.FurtherSitesEnd {
		err = errOtherSite(a, end)
	}
	return room, err
}

func errOtherSite(a *Adoption, number int64) error {
	return fmt.Errorf("the AUTO_INCREMENT of %s would go on beyond %d, and repeat another site's numbers: a table that takes those cannot have one", a.Columns(), number)
}

// measure returns the first number past all rows and counters, and the highest
// at which a table's IDs begin. A sequence in use ignores fallback IDs and other
// sites' numbers, and what those have done to a counter.
func (j *Job) measure(ctx context.Context, a *Adoption) (next, lastFirstID int64, err error) {
	ceiling := int64(math.MaxInt64 - 1)
	if r := a.Record; r.HighWater.Valid && r.MaxID < sequence.FallbackFloor {
		ceiling = min(sequence.FallbackFloor-1, a.site.Ceiling(r.Row))
	}
	var mutex sync.Mutex
	err = j.each(ctx, "measuring", a.Tables, func(ctx context.Context, t *Table) error {
		lowest, highest, err := t.Server.DB.Extremes(ctx, t.Path(), 1, ceiling)
		mutex.Lock()
		defer mutex.Unlock()
		next, lastFirstID = max(next, highest.Int64+1), max(lastFirstID, cmp.Or(lowest.Int64, t.Counter))
		if counter := cmp.Or(t.Counter, t.entry.Counter); counter-1 <= ceiling {
			next = max(next, counter)
		}
		return err
	})
	return next, lastFirstID, err
}

func (a *Adoption) noteCost(room, distance, shrunkTo int64) {
	share := func(n int64) string {
		if part := 100 * float64(n) / float64(lastUsable(0, a.capacity())); part >= 0.01 && part <= 100 {
			return fmt.Sprintf("%.2g%% of the column's range", part)
		}
		return "under 0.01% of the column's range"
	}
	if room > 0 {
		a.note("The room is %d numbers, %s.", room, share(room))
		a.note("What is unused of the room at --finish is given up for good; --room sets its size.")
	}
	if distance > 0 {
		a.note("The shards' counters keep their distances, in case those keep their IDs apart. That costs %d more, %s.", distance, share(distance))
	}
	if shrunkTo > 0 {
		a.note("warning: there was too little range for that, so some are only %d apart: finish before old writers take that many IDs from one shard.", shrunkTo)
	}
}

// planRestoring looks at the rows of the tables that are to get AUTO_INCREMENT
// back, and returns their highest fallback ID.
func (j *Job) planRestoring(ctx context.Context, a *Adoption, end int64) (highest int64, err error) {
	restoring := a.where(func(t *Table) bool { return t.pending() && t.stopped() })
	var mutex sync.Mutex
	err = j.each(ctx, "measuring", restoring, func(ctx context.Context, t *Table) error {
		_, inRoom, err := t.Server.DB.Extremes(ctx, t.Path(), 1, end)
		if err != nil {
			return err
		}
		if a.site.Shared {
			if foreign, _, err := t.Server.DB.Extremes(ctx, t.Path(), store.FurtherSitesStart, store.FurtherSitesEnd); err != nil || foreign.Valid {
				return cmp.Or(err, errOtherSite(a, foreign.Int64))
			}
		}
		_, fallbackID, err := t.Server.DB.Extremes(ctx, t.Path(), sequence.FallbackFloor, math.MaxInt64-1)
		mutex.Lock()
		defer mutex.Unlock()
		t.entry.RaisedFrom = inRoom.Int64 + 1
		if end < sequence.FallbackFloor {
			highest = max(highest, fallbackID.Int64)
		}
		return err
	})
	if highest > 0 {
		// A server puts the counter above its table's highest row in any case. That could be below another shard's.
		counters, _ := spread(oldCounters(restoring), highest+1, math.MaxInt64)
		for i, t := range restoring {
			t.entry.Counter = counters[i]
		}
	}
	return highest, err
}
