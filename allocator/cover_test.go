package allocator_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/memstore"
)

func defaults(*sequence.Row) {}

// reserved returns how many numbers of a sequence that counts up from 1 anyone has reserved.
func (w *world) reserved(name string) (n int64) {
	synctest.Wait()
	w.Edit(func(s *memstore.State) { n = s.Rows[name].MaxID - 1 })
	return n
}

// load draws rate IDs each second for a time, and calls each, which may be nil, with those of one second.
func (w *world) load(seq *allocator.Sequence, rate int, span time.Duration, each func(ids []int64)) {
	w.t.Helper()
	ids := make([]int64, rate)
	for range int(span.Seconds()) {
		require.NoError(w.t, seq.Fill(w.t.Context(), ids))
		if each != nil {
			each(ids)
		}
		time.Sleep(time.Second)
	}
}

func TestAnUnusedSequenceHasNumbersWhenTheDatabaseStalls(t *testing.T) {
	for _, idle := range []time.Duration{0, 24 * time.Hour} {
		inWorld(t, func(t *testing.T, w *world) {
			w.latency = time.Second / 10
			w.define("old", defaults)
			ids := w.open()
			old := w.sequence(ids, "old")
			made, err := ids.Ensure(t.Context(), "new")
			require.NoError(t, err)
			require.NoError(t, ids.Wait(t.Context()))
			time.Sleep(idle)
			w.silent.Store(true)
			require.EqualValues(t, 1, w.draw(old, 1))
			require.EqualValues(t, 1, w.draw(made, 1))
			require.EqualValues(t, 1000, w.reserved("old"), "idleness adds nothing to the one step")
		})
	}
}

func TestWaitOutlastsAFirstReservationThatFails(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("s", defaults)
		ids := w.open()
		w.lockedRow.Store("s")
		w.sequence(ids, "s")
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.ErrorIs(t, ids.Wait(ctx), allocator.ErrUnavailable)
		w.lockedRow.Store("")
		require.NoError(t, ids.Wait(t.Context()))
		require.EqualValues(t, 1000, ids.Stats().Sequences[0].Buffered)
	})
}

func TestOpeningReservesNothingWhereThatWouldCost(t *testing.T) {
	for name, c := range map[string]struct {
		edit    func(*sequence.Row)
		options []allocator.Option
		want    int64
	}{
		"a million steps left": {edit: func(r *sequence.Row) { r.MaxValue = sequence.Int(1e9) }, want: 1000},
		"fewer":                {edit: func(r *sequence.Row) { r.MaxValue = sequence.Int(1e9 - 1) }},
		"a narrow column":      {edit: func(r *sequence.Row) { r.ColumnMin, r.ColumnMax = sequence.Int(0), sequence.Int(65535) }},
		"cover 0":              {edit: func(r *sequence.Row) { r.Cover = 0 }},
		"unbuffered":           {edit: stepOf(1)},
		"a cycle":              {edit: func(r *sequence.Row) { r.MaxValue, r.Cycle = sequence.Int(1e15), true }},
		"by time":              {edit: func(r *sequence.Row) { r.Kind = sequence.KindSnowflake }},
		"WithoutFallback":      {edit: defaults, options: []allocator.Option{allocator.WithoutFallback()}},
	} {
		inWorld(t, func(t *testing.T, w *world) {
			w.define("s", c.edit)
			ids := w.open(c.options...)
			w.sequence(ids, "s")
			require.NoError(t, ids.Wait(t.Context()))
			time.Sleep(time.Hour)
			require.Equal(t, c.want, w.reserved("s"), name)
		})
	}
}

func TestPreloadLeavesReservingToSequence(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("s", defaults)
		ids := w.open()
		_, err := ids.Preload(t.Context(), "")
		require.NoError(t, err)
		time.Sleep(time.Hour)
		require.Zero(t, w.reserved("s"))
		w.sequence(ids, "s")
		require.EqualValues(t, 1000, w.reserved("s"))
	})
}

func TestSteadyLoadHasFiftyMinutesOfNumbersFromItsThirdMinute(t *testing.T) {
	for _, rate := range []int{1, 10, 100, 1000, 10_000} {
		// The load begins at each phase of the upkeep, which comes every 55 s.
		for _, idle := range []time.Duration{0, 30 * time.Second, 54 * time.Second, time.Hour} {
			t.Run(fmt.Sprint(rate, " a second after ", idle), func(t *testing.T) {
				inWorld(t, func(t *testing.T, w *world) {
					w.define("s", defaults)
					ids := w.open()
					s := w.sequence(ids, "s")
					time.Sleep(idle)
					w.load(s, rate, 2*time.Minute, nil)
					w.load(s, rate, 15*time.Minute, func([]int64) {
						stats := ids.Stats().Sequences[0]
						require.GreaterOrEqual(t, stats.Buffered, int64(50*60*rate))
						require.LessOrEqual(t, stats.Buffered, int64(62*60*rate+1000))
						require.Empty(t, stats.BelowCover)
					})
					require.Less(t, ids.Stats().Database.Reservations, int64(15))
				})
			})
		}
	}
}

func TestABurstReservesAtMostSixtyTimesWhatItDrew(t *testing.T) {
	for _, life := range []time.Duration{0, time.Hour} {
		inWorld(t, func(t *testing.T, w *world) {
			w.define("s", defaults)
			w.draw(w.sequence(w.open(), "s"), 1000)
			time.Sleep(life)
			require.LessOrEqual(t, w.reserved("s"), int64(61*1000))
		})
	}
}

func TestRestartsOfABoundedSequenceReserveOnlyWhenItIsDrawnFrom(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("s", func(r *sequence.Row) { r.MaxValue = sequence.Int(9999) })
		for range 14 {
			ids := w.open()
			w.sequence(ids, "s")
			require.NoError(t, ids.Wait(t.Context()))
			require.NoError(t, ids.Close())
		}
		require.EqualValues(t, 1, w.draw(w.sequence(w.open(), "s"), 1))
	})
}

func TestAChangeOfCoverReachesARunningProcess(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("s", func(r *sequence.Row) { r.Cover = 0 })
		ids := w.open()
		s := w.sequence(ids, "s")
		w.load(s, 100, 5*time.Minute, func([]int64) { require.LessOrEqual(t, ids.Stats().Sequences[0].Buffered, int64(2000)) })
		w.define("s", func(r *sequence.Row) { r.Cover = 4 * 3600 })
		w.load(s, 100, 2*time.Minute, nil)
		stats := ids.Stats().Sequences[0]
		require.Equal(t, 4*time.Hour, stats.Cover)
		require.Greater(t, stats.BufferedFor, 3*time.Hour+30*time.Minute)
	})
}

func TestAProcessHoldsTwoOfItsLargestReservationsAndSaysWhatLimitsThem(t *testing.T) {
	for advice, edit := range map[string]func(*sequence.Row){
		"by max_step: raise max_step to 1000000,":                func(r *sequence.Row) { r.MaxStep = 5000 },
		"by the failover gap: raise failover_gap to 100000000,":  func(r *sequence.Row) { r.FailoverGap = sequence.Int(500_000) },
		"raise max_step to 1000000 and failover_gap to 10000000": func(r *sequence.Row) { r.MaxStep, r.FailoverGap = 5000, sequence.Int(500_000) },
		"too few numbers left":                                   func(r *sequence.Row) { r.MaxValue = sequence.Int(50_000_000) },
	} {
		inWorld(t, func(t *testing.T, w *world) {
			w.define("s", edit)
			ids := w.open()
			w.load(w.sequence(ids, "s"), 100, 10*time.Minute, func([]int64) {
				require.LessOrEqual(t, ids.Stats().Sequences[0].Buffered, int64(2*5000))
			})
			require.Contains(t, ids.Stats().Sequences[0].BelowCover, advice)
		})
	}
}

func TestASmallCycleIsNotReservedManyTimesOver(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("s", func(r *sequence.Row) { r.MaxValue, r.Cycle = sequence.Int(50), true })
		ids := w.open()
		w.load(w.sequence(ids, "s"), 10, 5*time.Minute, func([]int64) {
			require.LessOrEqual(t, ids.Stats().Sequences[0].Buffered, int64(2*50))
		})
	})
}

func TestABurstOfAMillionFallbackIDsIsExactInJavaScriptAndDoesNotWait(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("s", defaults)
		s := w.sequence(w.open(), "s")
		synctest.Wait()
		w.fail(errRefused)
		last := w.draw(s, 1001)
		require.True(t, allocator.IsFallback(last))

		began, burst := time.Now(), make([]int64, 1_000_000)
		require.NoError(t, s.Fill(t.Context(), burst))
		require.Zero(t, time.Since(began))
		for _, id := range burst {
			if id <= last || id >= 1<<53 {
				t.Fatalf("%d follows %d", id, last)
			}
			last = id
		}
	})
}

func TestAnInvalidRowHasItsOwnError(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("s", stepOf(1))
		s := w.sequence(w.open(), "s")
		w.define("s", func(r *sequence.Row) { r.Step = 0 })
		_, err := s.Next(t.Context())
		require.ErrorIs(t, err, allocator.ErrInvalid)
	})
}

func TestWaitReturnsIfTheRowHasGoneOverToTimeBeforeItsFirstReservation(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("s", func(*sequence.Row) {})
		ids := w.open()
		_, err := ids.Preload(t.Context(), "")
		require.NoError(t, err)
		w.define("s", func(r *sequence.Row) { r.Kind = sequence.KindSnowflake53 })
		w.sequence(ids, "s")
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.NoError(t, ids.Wait(ctx))
	})
}
