package simulation

// Losses that leave the server's name in id_server as it should be.

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
)

// restoreUnfenced loads a dump into the same server, and nobody fences by hand.
func (w *world) restoreUnfenced() {
	w.locked(func() {
		if dump, found := w.dump(0); found {
			w.tally["restores that nobody fences"]++
			dump.Server.Restored, w.fenceIsDue = true, true
			w.install(dump)
			w.noteChangeOfIdentity()
		}
	})
}

// promoteStrayFenced promotes a replica that a stray call fenced when it began to lag.
// Replication has since overwritten some of its rows, and the last writes never arrived.
func (w *world) promoteStrayFenced() {
	w.locked(func() {
		for _, applied := range w.replica[len(w.replica)/2:] {
			began := w.replica[0]
			// A write to id_server would bring the primary's name back, and make this an ordinary failover.
			if applied.ClockSkew = w.state().ClockSkew; applied.Server == began.Server && w.insideEnvelope(applied, 0) {
				next := w.newBoot("")
				state := overwritten(strayFenced(began, next, applied.ClockSkew), began, applied)
				if w.fenceIsDue = fenceIsPending(state); w.fenceIsDue {
					w.tally["stray fences that were overwritten"]++
				}
				w.answerAs(next, state)
				return
			}
		}
	})
}

func strayFenced(state memstore.State, replica boot, clockSkew time.Duration) (fenced memstore.State) {
	db := memstore.New(0)
	db.Edit(func(s *memstore.State) {
		*s = state.Clone()
		s.Server.Answering, s.Server.AnsweringBoot, s.ClockSkew = replica.identity, replica.started, clockSkew
	})
	_, _ = db.Fence(context.Background(), store.Fence{})
	db.Edit(func(s *memstore.State) { fenced = *s })
	return fenced
}

// overwritten returns the replica with each row that the primary changed between two states.
func overwritten(replica, from, to memstore.State) memstore.State {
	replica.StaleRows, replica.StaleWorkers = map[string]bool{}, map[int64]bool{}
	for name, row := range to.Rows {
		if row != from.Rows[name] {
			replica.Rows[name], replica.StaleRows[name] = row, true
		}
	}
	for i, worker := range to.Workers {
		if worker != from.Workers[i] {
			replica.Workers[i], replica.StaleWorkers[worker.ID] = worker, true
		}
	}
	return replica
}

func fenceIsPending(state memstore.State) bool {
	return state.Server.Foreign() || len(state.StaleRows)+len(state.StaleWorkers) > 0
}

// Ensure is not among the calls of a schedule, since the books know each sequence from the start.
func TestASequenceThatIsMadeAgainRepeatsNothing(t *testing.T) {
	for name, lose := range map[string]func(w *world, without memstore.State){
		"lost in a failover": func(w *world, without memstore.State) {
			w.promote(without)
			w.fence(store.Fence{})
		},
		"dropped": func(w *world, _ memstore.State) {
			w.db.Edit(func(s *memstore.State) {
				row := s.Rows[orders]
				delete(s.Rows, orders)
				row.Name = sequence.DroppedName(orders)
				s.Rows[row.Name] = row
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, 8, func(w *world) {
				w.numbers[orders] = newNumberBook(sequence.NewRow(orders))
				for range 3 {
					var without memstore.State
					w.locked(func() {
						without = w.state()
						_, err := w.db.Create(context.Background(), orders)
						assert.NoError(t, err)
					})
					p := w.addHost(false, withoutLease).startAndWait()
					p.mustDraw(t, 50)
					p.host.crash()
					w.locked(func() { lose(w, without) })
				}
			})
		})
	}
}

func TestNoProcessWritesOnAReadOnlyReplicaOrFencesIt(t *testing.T) {
	play(t, 2, func(w *world) {
		w.create(ordersRow())
		p := w.addHost(false).startAndWait()
		p.mustDraw(t, 1)
		setReadOnly := func(on bool) { w.db.Edit(func(s *memstore.State) { s.Server.ReadOnly = on }) }
		var before memstore.State
		w.locked(func() {
			setReadOnly(true)
			w.promote(w.state())
			before = w.state()
		})
		mended := p.faulty()
		assert.GreaterOrEqual(t, p.mustDraw(t, 100), int64(firstSnowflake53))
		time.Sleep(2 * time.Minute)
		w.locked(func() { assert.Equal(t, before, w.state()) })

		setReadOnly(false)
		mended()
		time.Sleep(recoveryTime)
		assert.Less(t, p.mustDraw(t, 1), int64(firstSnowflake53))
	})
}
