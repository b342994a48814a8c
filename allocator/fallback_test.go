package allocator_test

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/snowflake"
)

func TestAnOutageIsRiddenOutAndRecorded(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("s", stepOf(10))
		ids := w.open()
		s := w.sequence(ids, "s")
		w.draw(s, 1)
		w.fail(errRefused)
		require.EqualValues(t, 20, w.draw(s, 19))
		first := w.draw(s, 1)
		requireSnowflake(t, first)

		time.Sleep(30 * time.Hour)
		last := w.draw(s, 1)
		require.Greater(t, last, first, "the lease outlasts its end by the clock")
		require.Equal(t, errRefused.Error(), ids.Stats().Database.Cause)

		w.fail(nil)
		time.Sleep(2 * time.Second)
		require.EqualValues(t, 21, w.draw(s, 1))
		require.Contains(t, w.logged(), fmt.Sprintf(`fallback_ids=2 first_id=%d last_id=%d cause="connection refused"`, first, last))
		require.Greater(t, ids.Stats().Lease.Remaining, 119*time.Minute)
	})
}

func TestSilenceIsWaitedForOnce(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		ids := w.open(settings.OpenEmpty)
		var sequences []*allocator.Sequence
		for i := range 100 {
			w.define(strconv.Itoa(i), stepOf(10))
			sequences = append(sequences, w.sequence(ids, strconv.Itoa(i)))
		}
		w.silent.Store(true)
		began := time.Now()
		var wg sync.WaitGroup
		for _, seq := range sequences[:50] {
			wg.Go(func() {
				id, err := seq.Next(t.Context())
				assert.NoError(t, err)
				assert.Greater(t, id, int64(sequence.FallbackFloor))
			})
		}
		wg.Wait()
		for _, seq := range sequences {
			requireSnowflake(t, w.draw(seq, 1))
		}
		require.Equal(t, 2*time.Second, time.Since(began))

		w.silent.Store(false)
		time.Sleep(3 * time.Second)
		for _, seq := range sequences {
			require.EqualValues(t, 1, w.draw(seq, 1))
		}
	})
}

func TestProbesAreASecondOrTwoApart(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("s", stepOf(10))
		s := w.sequence(w.open(), "s")
		w.fail(errRefused)
		w.draw(s, 1)
		before := w.checks.Load()
		for range 1000 {
			time.Sleep(100 * time.Millisecond)
			w.draw(s, 1)
		}
		require.InDelta(t, 75, w.checks.Load()-before, 26)
	})
}

func TestALongLineForTheDatabaseIsNoOutage(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.latency = 700 * time.Millisecond
		ids := w.open()
		var wg sync.WaitGroup
		for i := range 200 {
			w.define(strconv.Itoa(i), stepOf(1))
			seq := w.sequence(ids, strconv.Itoa(i))
			wg.Go(func() {
				id, err := seq.Next(t.Context())
				assert.NoError(t, err)
				assert.EqualValues(t, 1, id)
			})
		}
		wg.Wait()
		require.Zero(t, ids.Stats().Outages)
	})
}

func TestALockedRowFallsBackAlone(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("locked", stepOf(1))
		w.define("free", stepOf(1))
		ids := w.open()
		locked, free := w.sequence(ids, "locked"), w.sequence(ids, "free")
		w.lockedRow.Store("locked")
		requireSnowflake(t, w.draw(locked, 1))
		for want := range int64(20) {
			began := time.Now()
			require.Equal(t, want+1, w.draw(free, 1))
			requireSnowflake(t, w.draw(locked, 1))
			require.Zero(t, time.Since(began))
			time.Sleep(time.Second)
		}
		require.True(t, ids.Stats().Database.Up)

		w.lockedRow.Store("")
		time.Sleep(4 * time.Second)
		require.Less(t, w.draw(locked, 1), int64(10))
	})
}

func TestOnlyPlainSequencesFallBack(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("off", func(r *sequence.Row) { r.Fallback = sequence.FallbackNone })
		w.define("bounded", func(r *sequence.Row) { r.MaxValue = sequence.Int(1e9) })
		w.define("even", func(r *sequence.Row) { r.IncrementBy = 2 })
		w.define("js", func(r *sequence.Row) { r.Fallback = sequence.FallbackSnowflake53 })
		w.define("unopened", stepOf(10))
		ids := w.open(settings.OpenEmpty)
		refusing := []*allocator.Sequence{w.sequence(ids, "off"), w.sequence(ids, "bounded"), w.sequence(ids, "even")}
		js := w.sequence(ids, "js")
		w.fail(errRefused)
		for _, seq := range refusing {
			_, err := seq.Next(t.Context())
			require.ErrorIs(t, err, allocator.ErrUnavailable)
			require.ErrorIs(t, err, errRefused)
		}
		require.EqualValues(t, 1, w.draw(js, 1)/sequence.FallbackFloor)
		_, err := ids.Sequence(t.Context(), "unopened")
		require.ErrorIs(t, err, allocator.ErrUnavailable)
	})
}

func TestSnowflakeSharesTheFallbacksGenerator(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.define("s", stepOf(10))
		ids := w.open(allocator.WithForcedFallback())
		s := w.sequence(ids, "s")
		twin, err := snowflake.ParseLayout(snowflake.Snowflake53.String())
		require.NoError(t, err)
		first := w.draw(s, 1)
		second, err := ids.Snowflake(t.Context(), twin)
		require.NoError(t, err)
		require.Equal(t, first+1, second)

		narrow, err := snowflake.ParseLayout("epoch=2024-01-01,time:41,worker:4,sequence:12")
		require.NoError(t, err)
		_, err = ids.Snowflake(t.Context(), narrow)
		require.ErrorContains(t, err, "give its worker 10 bits")
	})
}

func TestDeferredConnect(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.fail(&store.SetupError{Err: errRefused})
		_, err := w.tryOpen(allocator.WithDeferredConnect())
		require.ErrorIs(t, err, errRefused, "waiting does not mend a wrong password")
		w.fail(errRefused)
		_, err = w.tryOpen()
		require.ErrorIs(t, err, allocator.ErrUnavailable)

		ids := w.open(allocator.WithDeferredConnect())
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.ErrorIs(t, ids.Wait(ctx), errRefused)
		w.fail(nil)
		require.NoError(t, ids.Wait(t.Context()))
		require.True(t, ids.Stats().Lease.Ready)
	})
}
