package service_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/store/memstore"
)

func upTo100(r *sequence.Row) { r.MaxValue, r.Step = sequence.Int(100), 10 }

// reserveThrough is what another process does.
func (w world) reserveThrough(name string, last int64) {
	w.db.Edit(func(state *memstore.State) { state.Rows[name] = state.Rows[name].ReservedThrough(last) })
}

// look returns the overview that a reader gets once a new check is due.
func (w world) look(filter string) service.Overview {
	time.Sleep(3 * time.Second)
	return w.Overview(w.t.Context(), admin{}, filter)
}

func (w world) draw(name string) {
	_, err := w.Next(w.t.Context(), name)
	require.NoError(w.t, err)
}

func namesOf(all []*service.SequenceStatus) (names []string) {
	for _, one := range all {
		names = append(names, one.Name)
	}
	return names
}

func TestWhatNeedsAttentionComesFirst(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		for i := range 1000 {
			w.put(fmt.Sprint("tenant-", i), upTo100)
		}
		w.put("tiny-column", func(r *sequence.Row) { r.ColumnMax = sequence.Int(100) })
		w.put("wheel", upTo100, func(r *sequence.Row) { r.Cycle = true })
		w.put("_series:so:2026-01-01", upTo100)
		w.start()
		w.draw("orders")
		for name, last := range map[string]int64{
			"tenant-997": 50, "tenant-998": 99, "tenant-999": 100, "tiny-column": 90, "wheel": 100, "_series:so:2026-01-01": 100,
		} {
			w.reserveThrough(name, last)
		}

		o := w.look("")
		require.Equal(t, []string{"tenant-999", "tenant-998", "tiny-column", "orders", "tenant-997", "tenant-0"}, namesOf(o.Sequences[:6]))
		require.Equal(t, o.Sequences[:3], o.Attention)
		require.Equal(t, [2]service.Condition{service.Failing, service.NearlyFull}, [2]service.Condition{o.Attention[0].Condition, o.Attention[1].Condition})
		require.Contains(t, o.Attention[0].Problem, "idalloc alter tenant-999 --max-value none")
		require.Len(t, o.Sequences, service.Listed)
		require.EqualValues(t, 1003, o.Matching)
		require.Len(t, w.look("ORD").Attention, 3, "a filter hides nothing from the banner")

		// The admin moves the bounds, and nobody draws a number.
		for _, name := range namesOf(o.Attention) {
			w.db.Edit(func(state *memstore.State) {
				row := state.Rows[name]
				row.MaxValue, row.ColumnMax = sequence.Int(1000), sequence.Int(1000)
				state.Rows[name] = row
			})
		}
		require.Empty(t, w.look("").Attention)
	})
}

func TestUsedIsTrueOfEveryListedSequence(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		for i := range 300 {
			w.put(fmt.Sprint("tenant-", i), upTo100, func(r *sequence.Row) { r.MaxID = 71 })
		}
		w.put("small", upTo100)
		w.start()
		require.Zero(t, w.look("small").Sequences[0].Used)
		w.reserveThrough("small", 25)
		require.InDelta(t, 0.25, w.look("small").Sequences[0].Used, 1e-9)
	})
}

func TestDroppedSequenceFailsOnlyWhileClientsAskForIt(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		w.start()
		w.controls.DropBuffers()
		w.db.Edit(func(state *memstore.State) { clear(state.Rows) })
		require.Equal(t, service.Dropped, w.look("").Sequences[0].Condition)

		_, err := w.Next(t.Context(), "orders")
		require.ErrorIs(t, err, allocator.ErrNotFound)
		require.Equal(t, []string{"orders"}, namesOf(w.look("").Attention))

		require.Less(t, w.watch(func(o service.Overview) bool { return len(o.Attention) == 0 }), 3*time.Minute)
	})
}

// watch reads the overview as the status page does, until holds.
func (w world) watch(holds func(service.Overview) bool) time.Duration {
	began := time.Now()
	for !holds(w.Overview(w.t.Context(), admin{}, "")) && time.Since(began) < 5*time.Minute {
		time.Sleep(2 * time.Second)
	}
	return time.Since(began)
}

func TestOutageShowsWithinTenSecondsOnAQuietServer(t *testing.T) {
	for name, fault := range map[string]func(world){
		"refused": func(w world) { w.db.Edit(func(state *memstore.State) { state.Failure = errCut }) },
		"silent":  func(w world) { w.db.silent.Store(true) },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w world) {
				w.start()
				require.Equal(t, service.HealthOK, w.look("").Health)
				fault(w)
				require.Less(t, w.watch(func(o service.Overview) bool { return o.Health == service.HealthFallback }), 10*time.Second)
			})
		})
	}
}

func TestReadersShareTheirChecks(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		for i := range 300 {
			w.put(fmt.Sprint("tenant-", i))
		}
		w.start()
		w.draw("tenant-99") // listed, and not among the fullest
		w.reserveThrough("tenant-99", 1000)
		before := w.db.reads.Load()
		var pages sync.WaitGroup
		for i := range 10 {
			pages.Go(func() {
				time.Sleep(time.Duration(i) * 200 * time.Millisecond)
				for range 15 {
					assert.NoError(t, w.Overview(t.Context(), admin{}, "").ReadError)
					time.Sleep(2 * time.Second)
				}
			})
		}
		pages.Wait()
		require.LessOrEqual(t, w.db.reads.Load()-before, int64(3*10), "three reads in each of ten checks")
	})
}

func TestEveryWayOfDrawingIsCounted(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		w.draw("orders")
		_, err := w.batch(t.Context(), "orders", 20)
		require.NoError(t, err)
		_, err = w.Range(t.Context(), "orders", 300)
		require.NoError(t, err)
		_, err = w.Segment(t.Context(), "ORDERS", func(sequence.Row) error { return nil })
		require.NoError(t, err)
		row, err := w.Relay().Get(t.Context(), "orders")
		require.NoError(t, err)
		_, next := row.Take(50_000)
		_, err = w.Relay().Swap(t.Context(), row, next)
		require.NoError(t, err)
		_, err = w.Next(t.Context(), "unknown")
		require.Error(t, err)

		o := w.look("")
		require.Equal(t, []string{"orders"}, namesOf(o.Sequences))
		require.EqualValues(t, 51_321, o.Sequences[0].Numbers)
		require.Zero(t, o.Failures, "a wrong name is the client's mistake")
	})
}

func TestAFilterThatFoundNothingDoesNotMakeANewSequenceLookDropped(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		require.Empty(t, w.look("new").Sequences)
		w.put("new")
		w.draw("new")
		time.Sleep(time.Second)
		require.Equal(t, service.Working, w.Overview(t.Context(), admin{}, "new").Sequences[0].Condition)
	})
}

// admin may see every name.
type admin struct{}

func (admin) Covers(string) bool { return true }
func (admin) CoversAll() bool    { return true }
