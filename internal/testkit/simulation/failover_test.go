package simulation

import (
	"fmt"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
)

// replicaStates bounds the points in its lag at which a replica may be promoted.
const replicaStates = 48

// In a leap second, Unix time goes through one second twice.
const leapSecond = -time.Second

// lag has the replica fall behind from now on, and answer stale reads.
func (w *world) lag() {
	w.locked(func() {
		w.replica, w.staleCopy = []memstore.State{w.state()}, memstore.New(0)
		w.staleCopy.Edit(func(s *memstore.State) { *s = w.state() })
		w.record("the replica falls behind")
	})
}

// replicate follows each write. It needs mu.
func (w *world) replicate() {
	if n := len(w.replica); n > 0 && n < replicaStates {
		w.replica = append(w.replica, w.state())
	}
}

// failOver promotes a replica whose clock is off by clockError.
func (w *world) failOver(clockError time.Duration) {
	w.locked(func() { w.loseWrites(w.newBoot(""), clockError, func(memstore.State) bool { return true }) })
}

// restartLosingWrites is the crash of a server that does not flush each commit.
func (w *world) restartLosingWrites() {
	w.locked(func() {
		w.loseWrites(w.newBoot(bootOf(w.state()).server()), 0, func(memstore.State) bool { return true })
	})
}

// failBack promotes the server that was demoted last. It has been a replica since,
// so it has at least the write that names another server.
func (w *world) failBack() {
	w.locked(func() {
		knowsItWasDemoted := func(s memstore.State) bool {
			return boot{identity: s.Server.LastWritten}.server() != w.demoted.server()
		}
		if w.demoted != (boot{}) && knowsItWasDemoted(w.state()) {
			w.loseWrites(w.demoted, 0, knowsItWasDemoted)
		}
	})
}

// loseWrites has next take over at the earliest possible point of the replica's lag
// that lies inside the envelope. It needs mu.
func (w *world) loseWrites(next boot, clockError time.Duration, possible func(memstore.State) bool) {
	chosen := w.state()
	for i, state := range w.replica {
		if state.ClockSkew = chosen.ClockSkew + clockError; possible(state) && w.insideEnvelope(state, 0) {
			if chosen = state; i+1 < len(w.replica) {
				w.tally["failovers that lose writes"]++
			}
			break
		}
	}
	w.fenceIsDue = true
	w.answerAs(next, chosen)
}

// promote makes state that of a new server. It needs mu.
func (w *world) promote(state memstore.State) {
	w.fenceIsDue = true
	w.answerAs(w.newBoot(""), state)
}

// install needs mu.
func (w *world) install(state memstore.State) {
	w.replica = nil
	w.record("the database goes back to %+v", state.Clone())
	w.db.Edit(func(s *memstore.State) { *s = state.Clone() })
}

// restore loads an earlier state into the same server, and fences by hand before
// any process gets to it.
func (w *world) restore(skip int64) {
	w.locked(func() {
		if dump, found := w.dump(skip); found {
			w.tally["restores"]++
			w.install(dump)
			w.fence(store.Fence{Manual: true, Skip: skip})
		}
	})
}

// dump returns the earliest state of the replica's lag that lies inside the envelope, as the present server would have it. It needs mu.
func (w *world) dump(skip int64) (_ memstore.State, found bool) {
	current := w.state()
	for _, state := range w.replica {
		state.Server.Answering, state.Server.AnsweringBoot = current.Server.Answering, current.Server.AnsweringBoot
		if state.ClockSkew = current.ClockSkew; w.insideEnvelope(state, skip) {
			return state, true
		}
	}
	return current, false
}

// stepClock steps the database's clock, unless a fence is due that would then
// fall short.
func (w *world) stepClock(step time.Duration) {
	w.locked(func() {
		state := w.state()
		if state.ClockSkew += step; fenceIsPending(state) && !w.insideEnvelope(state, 0) {
			return
		}
		w.tally["steps of the database's clock"]++
		if step == leapSecond {
			w.tally["leap seconds"]++
		}
		w.record("the database's clock steps by %s", step)
		w.db.Edit(func(s *memstore.State) { s.ClockSkew += step })
	})
}

// insideEnvelope reports whether a fence on state is promised to pass all that
// was ever reserved. It restates the promise and does not ask the fence.
func (w *world) insideEnvelope(state memstore.State, skip int64) bool {
	for name, row := range state.Rows {
		if row.Cycle {
			continue // its numbers come again in any case
		}
		gap := promisedGap(row)
		if skip > 0 {
			gap = skip
		}
		for _, r := range w.numbers[name].reservations {
			if !row.Passed(r.last) && (r.last-row.MaxID)/row.IncrementBy >= min(gap, row.Left()) {
				return false
			}
		}
	}
	for _, worker := range state.Workers {
		if w.leases.reach(worker.ID) > promisedStart(worker, state.Now()) {
			return false
		}
	}
	return true
}

func promisedGap(row sequence.Row) int64 {
	switch {
	case row.FailoverGap.Valid:
		return row.FailoverGap.Int64
	case fallbackOf(row.Definition) != sequence.FallbackNone:
		return 100_000_000_000
	}
	return min(1000*max(row.Step, row.MaxStep), row.Left()/100)
}

// checkCycleMoved is for a row before and after a fence. The schedules' cycles ascend from min_value.
func checkCycleMoved(before, after sequence.Row, skip int64) error {
	if !before.Cycle || before.IncrementBy != 1 || before.Validate() != nil {
		return nil
	}
	lap, gap := before.MaxValue.Int64-before.MinValue.Int64+1, skip
	switch {
	case skip > 0:
	case before.FailoverGap.Valid:
		gap = before.FailoverGap.Int64
	default:
		gap = lap / 100
	}
	moved := (after.MaxID - min(before.MaxID, before.MaxValue.Int64+1) + lap) % lap
	if moved < min(gap, lap/2) || moved > min(2*gap, lap/2) {
		return fmt.Errorf("a fence has moved a cycle by %d, with a gap of %d: from %+v to %+v", moved, gap, before, after)
	}
	return nil
}

// promisedStart is the earliest second of the worker's first lease after a fence.
func promisedStart(worker store.Worker, now time.Time) int64 {
	return max(worker.Until+70*60, now.Unix()+130*60)
}
