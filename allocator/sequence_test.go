package allocator_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/snowflake"
)

func TestLookup(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		ids := w.open()
		for _, name := range []string{"Orders", "", " orders", "a\nb", "\xff", strings.Repeat("x", 129)} {
			_, err := ids.Sequence(t.Context(), name)
			require.ErrorIs(t, err, allocator.ErrNotFound, name)
		}
		_, err := ids.Ensure(t.Context(), "")
		require.ErrorContains(t, err, "use 1 to 128")

		orders, err := ids.Ensure(t.Context(), "Orders")
		require.NoError(t, err)
		require.Same(t, orders, w.sequence(ids, "ORDERS"))
		require.Equal(t, "Orders", orders.Name())
		require.EqualValues(t, 1, w.draw(orders, 1))
	})
}

func TestAChangeReachesBufferedNumbersWithinAMinute(t *testing.T) {
	type outcome struct {
		id  int64
		err error
	}
	for name, c := range map[string]struct {
		change func(*sequence.Row)
		want   outcome
	}{
		"a new step keeps them":     {stepOf(50), outcome{id: 2}},
		"a far maximum keeps them":  {func(r *sequence.Row) { r.MaxValue = sequence.Int(500) }, outcome{id: 2}},
		"a near maximum ends them":  {func(r *sequence.Row) { r.MaxValue = sequence.Int(1) }, outcome{err: allocator.ErrExhausted}},
		"a raised minimum":          {func(r *sequence.Row) { r.MinValue = sequence.Int(700) }, outcome{id: 700}},
		"a new increment":           {func(r *sequence.Row) { r.IncrementBy = 2 }, outcome{id: 1001}},
		"NOCACHE":                   {stepOf(1), outcome{id: 1001}},
		"a discard":                 {func(r *sequence.Row) { r.Generation++ }, outcome{id: 1001}},
		"a restart":                 {func(r *sequence.Row) { *r = sequence.NewRow("s") }, outcome{id: 1}},
		"a row that became invalid": {func(r *sequence.Row) { r.Step = 0 }, outcome{err: sequence.ErrInvalid}},
	} {
		for _, idle := range []time.Duration{0, time.Hour} {
			t.Run(name+" after "+idle.String(), func(t *testing.T) {
				inWorld(t, func(t *testing.T, w *world) {
					w.define("s", stepOf(1000))
					s := w.sequence(w.open(), "s")
					w.draw(s, 1)
					time.Sleep(idle)
					w.define("s", c.change)
					time.Sleep(time.Minute)
					id, err := s.Next(t.Context())
					require.ErrorIs(t, err, c.want.err)
					require.Equal(t, c.want.id, id)
				})
			})
		}
	}
}

func TestADroppedSequenceDoesNotFallBack(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("s", stepOf(1000))
		s := w.sequence(w.open(), "s")
		w.draw(s, 1)
		w.Edit(func(state *memstore.State) { delete(state.Rows, "s") })
		time.Sleep(time.Minute)
		_, err := s.Next(t.Context())
		require.ErrorIs(t, err, allocator.ErrNotFound)
		w.fail(errRefused)
		_, err = s.Next(t.Context())
		require.ErrorIs(t, err, allocator.ErrUnavailable)

		w.fail(nil)
		w.define("s", stepOf(1000))
		time.Sleep(2 * time.Second)
		require.EqualValues(t, 1, w.draw(s, 1), "the handle serves the new row")
	})
}

func TestACounterThatWentBackIsSkippedFromTheOwnMark(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("s", func(r *sequence.Row) { r.Step, r.MaxStep, r.IncrementBy, r.FailoverGap = 1, 1, 2, sequence.Int(1000) })
		ids := w.open()
		s := w.sequence(ids, "s")
		require.EqualValues(t, 99, w.draw(s, 50))
		w.define("s", func(r *sequence.Row) { r.MaxID, r.HighWater = 11, sequence.Int(9) })
		id := w.draw(s, 1)
		require.InDelta(t, 101+3000, id, 1000)
		require.EqualValues(t, 1, id%2)
		require.EqualValues(t, 1, ids.Stats().Database.Fences)
	})
}

func TestClose(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("s", stepOf(1000))
		w.define("waiting", stepOf(1))
		ids := w.open()
		s, waiting := w.sequence(ids, "s"), w.sequence(ids, "waiting")
		w.draw(s, 1)
		worker := ids.Stats().Lease.Worker
		w.lockedRow.Store("waiting")
		interrupted := make(chan error)
		go func() {
			_, err := waiting.Next(t.Context())
			interrupted <- err
		}()
		synctest.Wait()

		require.NoError(t, ids.Close())
		require.ErrorIs(t, <-interrupted, allocator.ErrClosed)
		_, err := s.Next(t.Context())
		require.ErrorIs(t, err, allocator.ErrClosed)
		_, err = ids.Sequence(t.Context(), "s")
		require.ErrorIs(t, err, allocator.ErrClosed)
		_, err = ids.Snowflake(t.Context(), snowflake.Snowflake)
		require.ErrorIs(t, err, allocator.ErrClosed)
		row, now, err := w.Worker(t.Context(), worker)
		require.NoError(t, err)
		require.Zero(t, row.Token)
		require.LessOrEqual(t, row.Until, now.Unix())
	})
}
