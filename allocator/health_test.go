package allocator_test

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/snowflake"
)

type writerFunc func()

func (f writerFunc) Write(line []byte) (int, error) {
	f()
	return len(line), nil
}

func TestALogHandlerHoldsUpNoID(t *testing.T) {
	for _, blocks := range []bool{false, true} {
		inWorld(t, func(t *testing.T, w *world) {
			w.define("s", stepOf(1))
			var opened atomic.Pointer[allocator.Allocator]
			var out io.Writer = writerFunc(func() {
				if ids := opened.Load(); blocks {
					<-t.Context().Done()
				} else if ids != nil {
					ids.Stats()
				}
			})
			ids, err := allocator.OpenConfig(t.Context(), nil, settings.WithStore(w), allocator.WithLogger(slog.New(slog.NewTextHandler(out, nil))))
			require.NoError(t, err)
			defer ids.Close()
			opened.Store(ids)
			s := w.sequence(ids, "s")
			w.fail(errRefused)
			requireSnowflake(t, w.draw(s, 3))
			w.fail(nil)
			time.Sleep(2 * time.Second)
			require.Less(t, w.draw(s, 1), int64(10))
		})
	}
}

func TestWaitWaitsForTheLease(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		var workers memstore.State
		w.Edit(func(s *memstore.State) {
			workers = s.Clone()
			for i := range s.Workers {
				s.Workers[i].Until = s.Now().AddDate(1, 0, 0).Unix()
			}
		})
		require.NoError(t, w.open(allocator.WithoutFallback()).Wait(t.Context()))
		ids := w.open()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.ErrorContains(t, ids.Wait(ctx), "every worker is reserved")
		require.True(t, ids.Stats().Database.Up)

		w.Edit(func(s *memstore.State) { s.Workers = workers.Workers })
		require.NoError(t, ids.Wait(t.Context()))
		require.True(t, ids.Stats().Lease.Ready)
	})
}

func TestWithoutFallbackTakesNoWorker(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("s", stepOf(1))
		ids := w.open(allocator.WithoutFallback())
		s := w.sequence(ids, "s")
		require.EqualValues(t, 1, w.draw(s, 1))
		time.Sleep(time.Hour)
		w.Edit(func(state *memstore.State) {
			for _, worker := range state.Workers {
				require.Zero(t, worker.Until)
			}
		})
		_, err := ids.Snowflake(t.Context(), snowflake.Snowflake)
		require.ErrorContains(t, err, "WithoutFallback")
		w.fail(errRefused)
		_, err = s.Next(t.Context())
		require.ErrorIs(t, err, allocator.ErrUnavailable)
		require.Equal(t, "none", ids.Stats().Sequences[0].Fallback)

		_, err = w.tryOpen(allocator.WithoutFallback(), allocator.WithForcedFallback())
		require.ErrorContains(t, err, "leave one out")
	})
}

func TestAnIdleSequenceWaitsLittleForASilentServer(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("s", stepOf(1000))
		s := w.sequence(w.open(), "s")
		w.draw(s, 1)
		time.Sleep(3 * time.Minute)
		w.silent.Store(true)
		began := time.Now()
		require.EqualValues(t, 900, w.draw(s, 899))
		require.Equal(t, 200*time.Millisecond, time.Since(began))
	})
}

func TestEnsureDoesNotBringBackADroppedSequence(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		ids := w.open()
		s, err := ids.Ensure(t.Context(), "s")
		require.NoError(t, err)
		w.draw(s, 1)
		w.Edit(func(state *memstore.State) { delete(state.Rows, "s") })
		time.Sleep(time.Minute)
		_, err = ids.Ensure(t.Context(), "S")
		require.ErrorIs(t, err, allocator.ErrNotFound)
		require.ErrorContains(t, err, "would repeat its IDs")
		w.Edit(func(state *memstore.State) { require.Empty(t, state.Rows) })

		w.define("s", func(r *sequence.Row) { r.MaxID = 5000 })
		s, err = ids.Ensure(t.Context(), "s")
		require.NoError(t, err)
		require.EqualValues(t, 5000, w.draw(s, 1))
	})
}

func TestDuringALongFenceOnlyACallerWhoHasWaitedOutTheTimeoutFallsBack(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("empty", stepOf(1))
		w.define("full", stepOf(1000))
		ids := w.open()
		empty, full := w.sequence(ids, "empty"), w.sequence(ids, "full")
		w.draw(full, 1)
		w.fenceTime = 5 * time.Second
		w.Edit(func(s *memstore.State) { s.Server.Answering = "promoted" })

		began := time.Now()
		for _, elapsed := range []time.Duration{2 * time.Second, 4 * time.Second} {
			requireSnowflake(t, w.draw(empty, 1))
			require.Less(t, w.draw(full, 200), int64(1000))
			require.Equal(t, elapsed, time.Since(began))
			require.True(t, ids.Stats().Database.Up)
		}
		require.InDelta(t, 1.5e11, w.draw(empty, 1), 0.51e11)
		require.EqualValues(t, 2, ids.Stats().RecentOutages[0].FallbackIDs)
		require.NotZero(t, ids.Stats().RecentOutages[0].End)
	})
}

func TestOneReservationServesAllWhoWaitOnAnUnbufferedSequence(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.latency = 10 * time.Millisecond
		w.define("s", stepOf(1))
		ids := w.open()
		s := w.sequence(ids, "s")
		var callers sync.WaitGroup
		for want := range int64(500) {
			callers.Go(func() {
				id, err := s.Next(t.Context())
				assert.NoError(t, err)
				assert.Equal(t, want+1, id, "in the order of their coming")
			})
			synctest.Wait()
		}
		callers.Wait()
		require.EqualValues(t, 2, ids.Stats().Database.Reservations, "one for the first caller, and one for those who came after it was sent")
	})
}

func TestASequenceByTime(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		dir := t.TempDir()
		setKind := func(kind sequence.Kind) { w.define("s", func(r *sequence.Row) { r.Kind = kind }) }
		setKind(sequence.KindSegments)
		ids := w.open(allocator.WithStateDir(dir))
		s := w.sequence(ids, "s")
		require.EqualValues(t, 1, w.draw(s, 1))

		setKind(sequence.KindSnowflake53)
		time.Sleep(time.Minute)
		first := w.draw(s, 1)
		require.EqualValues(t, 1, first/sequence.FallbackFloor)
		require.EqualValues(t, 1, w.draw(w.sequence(w.open(allocator.WithoutFallback()), "s"), 1)/sequence.FallbackFloor)
		require.Equal(t, [2]int64{2, 0}, [2]int64{ids.Stats().Sequences[0].Numbers, ids.Stats().Sequences[0].FallbackIDs})

		require.NoError(t, ids.Close())
		w.fail(errRefused)
		s = w.sequence(w.open(allocator.WithStateDir(dir)), "s")
		require.InDelta(t, first+1e9, w.draw(s, 1), 1e9-1, "a restart in an outage knows the kind, and goes on upwards")

		w.fail(nil)
		setKind(sequence.KindSegments)
		time.Sleep(time.Minute)
		require.EqualValues(t, 1001, w.draw(s, 1))
	})
}

func TestTheRateIsRightOrNotKnown(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("s", stepOf(1_000_000))
		ids := w.open()
		s := w.sequence(ids, "s")
		// Someone looks every 2 s, from the given second on.
		watch := func(perSecond, seconds, from int) (rates []float64) {
			for second := 1; second <= seconds; second++ {
				w.draw(s, perSecond)
				if time.Sleep(time.Second); second%2 == 0 {
					if rate := ids.Stats().Sequences[0].Rate; second >= from {
						rates = append(rates, rate)
					}
				}
			}
			return rates
		}
		time.Sleep(10 * time.Minute)
		require.Equal(t, []float64{50, 50, 50}, watch(50, 6, 0))
		require.Equal(t, []float64{200, 200}, watch(200, 12, 10))
		require.Equal(t, []float64{0, 0}, watch(0, 6, 4))
		require.Equal(t, []float64{0, 10, 10}, watch(10, 6, 0))
	})
}

func TestWritesThatMissFallBackOnlyAfterTheTimeout(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("s", stepOf(1))
		s := w.sequence(w.open(), "s")
		w.missing.Store(true)
		time.AfterFunc(1500*time.Millisecond, func() { w.missing.Store(false) })
		require.EqualValues(t, 1, w.draw(s, 1))

		w.missing.Store(true)
		began := time.Now()
		require.GreaterOrEqual(t, w.draw(s, 1), int64(sequence.FallbackFloor))
		require.GreaterOrEqual(t, time.Since(began), 2*time.Second)
	})
}
